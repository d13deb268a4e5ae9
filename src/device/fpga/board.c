#include "device/fpga/board.h"

#include "base/alloc.h"

#include <string.h>

enum {
    BEAT = YK_PINS_BEAT_BYTES,
    PAGE = 4096,
    /* Before each buffer. A read there gives zeros, as one a little out of bounds does no harm on
     * other devices either. */
    GAP = 1 << 20,
    ROOM = 2048, /* beats in each direction */
    MOST_BURST = 16,
    SLAVE_ERROR = 2,
    RESET_CYCLES = 3,
};
_Static_assert((int)BEAT == (int)YK_CIRCUIT_BUS_BYTES, "the device's circuits have these pins");

struct beat {
    uint64_t due, strobes;
    uint32_t address;
    bool is_last, is_done;
    uint8_t response;
    uint8_t bytes[BEAT];
};

struct board {
    const struct yk_board_run *run;
    struct yk_pins pins;
    uint64_t now, dice;
    uint32_t calm; /* a channel stalls in one cycle of so many; 0 for never */
    uint64_t frozen_until;
    const char *fault;
    size_t region_count;
    struct region {
        uint8_t *bytes;
        uint32_t address, size;
    } regions[YK_CIRCUIT_MOST_PARAMETERS];
    struct beat reads[ROOM], writes[ROOM];
    uint32_t reads_asked, reads_given, addresses, data, writes_answered;
    struct {
        bool read, write, data;
    } is_refused; /* in the cycle before */
    uint32_t refused_read, refused_write;
};

static int compare_windows(const void *a, const void *b)
{
    uintptr_t first = (uintptr_t)((const struct yk_board_window *)a)->bytes,
              second = (uintptr_t)((const struct yk_board_window *)b)->bytes;
    return (first > second) - (first < second);
}

static bool map_windows(struct board *self)
{
    const struct yk_board_run *run = self->run;
    struct region *last = NULL;
    qsort(run->windows, run->window_count, sizeof *run->windows, compare_windows);
    for (const struct yk_board_window *it = run->windows; it < run->windows + run->window_count;
         it++) {
        if (!last || (uintptr_t)it->bytes >= (uintptr_t)last->bytes + last->size) {
            uint64_t address =
                (last ? (uint64_t)last->address + last->size : 0) / GAP * GAP + 2 * GAP;
            if (address > UINT32_MAX)
                return false;
            last = &self->regions[self->region_count++];
            *last = (struct region){it->bytes, (uint32_t)address, 0};
        }
        uint64_t offset = (uintptr_t)it->bytes - (uintptr_t)last->bytes;
        if (last->address + offset + it->size > UINT32_MAX - GAP)
            return false;
        last->size = YK_MAX(last->size, (uint32_t)(offset + it->size));
        *it->address = last->address + (uint32_t)offset;
    }
    return true;
}

/* The rest of a buffer's last page takes writes, and forgets them. */
static bool find_bytes(const struct board *self, uint32_t address, uint8_t **bytes, size_t *size)
{
    *size = 0;
    for (const struct region *it = self->regions; it < self->regions + self->region_count; it++) {
        uint32_t offset = address - it->address;
        if (offset > it->size + PAGE - it->size % PAGE - 1)
            continue;
        *bytes = it->bytes + YK_MIN(offset, it->size);
        *size = YK_MIN(it->size - YK_MIN(offset, it->size), BEAT);
        return true;
    }
    return false;
}

static void do_read(const struct board *self, struct beat *beat)
{
    uint8_t *bytes;
    size_t size;
    if (beat->is_done)
        return;
    beat->is_done = true;
    memset(beat->bytes, 0, BEAT);
    if (find_bytes(self, beat->address, &bytes, &size))
        memcpy(beat->bytes, bytes, size);
}

static void do_write(const struct board *self, struct beat *beat)
{
    uint8_t *bytes;
    size_t size;
    if (beat->is_done)
        return;
    beat->is_done = true;
    beat->response = find_bytes(self, beat->address, &bytes, &size) ? 0 : SLAVE_ERROR;
    for (size_t i = 0; i < size; i++)
        if (beat->strobes >> i & 1)
            bytes[i] = beat->bytes[i];
}

static uint32_t roll(struct board *self, uint32_t sides)
{
    self->dice = self->dice * 6364136223846793005 + 1442695040888963407;
    return (uint32_t)(self->dice >> 33) % sides;
}

static bool flows(struct board *self)
{
    return self->calm == 0 || (self->now >= self->frozen_until && roll(self, self->calm) != 0);
}

static bool is_early(struct board *self)
{
    return self->calm != 0 && roll(self, 2) == 0;
}

static uint64_t due_time(struct board *self)
{
    return self->now + (self->calm ? 1 + roll(self, 2 * self->run->latency) : self->run->latency);
}

/* What is offered stays until it is taken. */
static void offer(struct board *self)
{
    struct yk_pins *pins = &self->pins;
    struct beat *read = &self->reads[self->reads_given % ROOM],
                *write = &self->writes[self->writes_answered % ROOM];
    if (self->calm != 0 && roll(self, 1024) == 0) {
        self->calm = 2 + roll(self, 8);
        self->frozen_until = self->now + roll(self, 400);
    }
    pins->arready = self->reads_asked - self->reads_given <= ROOM - MOST_BURST && flows(self);
    pins->awready = self->addresses - self->writes_answered < ROOM && flows(self);
    pins->wready = self->data - self->writes_answered < ROOM && flows(self);
    if (!pins->rvalid && self->reads_given != self->reads_asked && read->due <= self->now &&
        flows(self)) {
        do_read(self, read);
        memcpy(pins->rdata, read->bytes, BEAT);
        pins->rlast = read->is_last;
        pins->rvalid = true;
    }
    if (!pins->bvalid && self->writes_answered != self->addresses &&
        self->writes_answered != self->data && write->due <= self->now && flows(self)) {
        do_write(self, write);
        pins->bresp = write->response;
        pins->bvalid = true;
    }
}

static void check_protocol(struct board *self)
{
    const struct yk_pins *pins = &self->pins;
    if ((self->is_refused.read && (!pins->arvalid || pins->araddr != self->refused_read)) ||
        (self->is_refused.write && (!pins->awvalid || pins->awaddr != self->refused_write)) ||
        (self->is_refused.data && !pins->wvalid) ||
        (pins->arvalid &&
         (pins->arlen >= MOST_BURST || pins->araddr % PAGE + (pins->arlen + 1U) * BEAT > PAGE)))
        self->fault = "has broken a rule of AXI; please report this fault of Yoke's";
    self->is_refused.read = pins->arvalid && !pins->arready;
    self->is_refused.write = pins->awvalid && !pins->awready;
    self->is_refused.data = pins->wvalid && !pins->wready;
    self->refused_read = pins->araddr;
    self->refused_write = pins->awaddr;
}

static void take_write(struct board *self)
{
    const struct yk_pins *pins = &self->pins;
    bool has_address = pins->awvalid && pins->awready, has_data = pins->wvalid && pins->wready;
    if (has_address)
        self->writes[self->addresses++ % ROOM].address = pins->awaddr;
    if (has_data) {
        struct beat *beat = &self->writes[self->data++ % ROOM];
        beat->strobes = pins->wstrb;
        memcpy(beat->bytes, pins->wdata, BEAT);
    }
    if ((has_address || has_data) && self->addresses == self->data) {
        struct beat *beat = &self->writes[(self->data - 1) % ROOM];
        beat->due = due_time(self);
        beat->is_done = false;
        if (is_early(self))
            for (uint32_t i = self->writes_answered; i != self->data; i++)
                do_write(self, &self->writes[i % ROOM]);
    }
}

static void tick(struct board *self)
{
    struct yk_pins *pins = &self->pins;
    offer(self);
    self->run->model->cycle(self->run->instance, pins);
    check_protocol(self);
    for (uint32_t i = 0; pins->arvalid && pins->arready && !self->fault && i <= pins->arlen; i++) {
        struct beat *beat = &self->reads[self->reads_asked++ % ROOM];
        *beat = (struct beat){
            .due = due_time(self), .address = pins->araddr + i * BEAT, .is_last = i == pins->arlen};
        if (is_early(self))
            do_read(self, beat);
    }
    take_write(self);
    self->reads_given += pins->rvalid && pins->rready;
    pins->rvalid = pins->rvalid && !pins->rready;
    self->writes_answered += pins->bvalid && pins->bready;
    pins->bvalid = pins->bvalid && !pins->bready;
    self->now++;
}

static void write_register(struct board *self, uint32_t address, uint32_t value)
{
    self->pins.lite_address = (uint16_t)address;
    self->pins.lite_wdata = value;
    self->pins.lite_writes = true;
    do
        tick(self);
    while (!self->pins.lite_awready);
    self->pins.lite_writes = false;
}

static uint32_t read_register(struct board *self, uint32_t address)
{
    self->pins.lite_address = (uint16_t)address;
    self->pins.lite_reads = true;
    do
        tick(self);
    while (!self->pins.lite_arready);
    self->pins.lite_reads = false;
    do
        tick(self);
    while (!self->pins.lite_rvalid);
    return self->pins.lite_rdata;
}

static const char *launch(struct board *self, uint64_t *cycles)
{
    const struct yk_board_run *run = self->run;
    if (!map_windows(self))
        return "has buffers of more than 4 GiB in all; give it smaller ones";
    for (int i = 0; i < RESET_CYCLES; i++)
        run->model->cycle(run->instance, &self->pins);
    self->pins.resetn = true;
    for (uint32_t i = 0; i < run->word_count; i++)
        write_register(self, YK_REGISTER_SETTINGS + 4 * i, run->settings[i]);
    write_register(self, YK_REGISTER_STATUS, YK_STATUS_BUSY);
    do
        tick(self);
    while (!self->pins.done && !self->fault);
    if (self->reads_asked != self->reads_given || self->writes_answered != self->addresses)
        return self->fault ? self->fault
                           : "has ended before its accesses; please report this fault of Yoke's";
    *cycles = read_register(self, YK_REGISTER_CYCLES);
    *cycles |= (uint64_t)read_register(self, YK_REGISTER_CYCLES + 4) << 32;
    return read_register(self, YK_REGISTER_STATUS) & YK_STATUS_FAULT
               ? "wrote outside its buffers; check its indices"
               : self->fault;
}

const char *yk_board_launch(const struct yk_board_run *run, uint64_t *cycles)
{
    struct board *self = yk_alloc(sizeof *self);
    self->run = run;
    self->dice = run->stall_seed;
    self->calm = run->stall_seed ? 2 + roll(self, 8) : 0;
    const char *fault = launch(self, cycles);
    free(self);
    return fault;
}
