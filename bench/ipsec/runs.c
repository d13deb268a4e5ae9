#include "runs.h"

#include "ports/ethernet.h"

#include <math.h>

enum {
    CLOCK_PERIOD = 32,
    BIN_NS = 10 * 1000,
    BINS = 10000,
    PACKETS_AHEAD = 4,
    CHECKED_PERIOD = 61
};

/* Each side keeps to its cache lines.
 */
struct memory_port { // NOLINT(clang-analyzer-optin.performance.Padding)
    struct port port;
    struct pool *pool;
    struct load load;
    uint64_t start, end;
    double interval;

    _Alignas(128) uint64_t given, given_at;
    size_t next;

    _Alignas(128) uint64_t taken, taken_at;
    size_t due;
    double latency_sum;
    uint32_t bins[BINS + 1];
};

static bool is_copied(const struct memory_port *self, size_t index)
{
    return self->load.copies || index % CHECKED_PERIOD == 0;
}

static enum supply give(struct port *port, struct arrival *arrival)
{
    struct memory_port *self = (struct memory_port *)port;
    uint64_t due = self->start + (uint64_t)(self->interval * (double)self->given);
    if (self->given % CLOCK_PERIOD == 0 || due > self->given_at)
        self->given_at = gateway_clock();
    if (self->given_at > self->end && self->given > 0)
        return ENDED;
    if (due > self->given_at)
        return DRY;
    const struct pool *pool = self->pool;
    const struct entry *entry = &pool->entries[self->next];
    if (self->next + PACKETS_AHEAD < pool->count)
        lines_fetch(pool->packets + entry[PACKETS_AHEAD].offset,
                    self->load.copies ? entry[PACKETS_AHEAD].size : LINE_BYTES);
    arrival_take(arrival, pool->packets + entry->offset,
                 is_copied(self, self->next) ? entry->size : LINE_BYTES);
    arrival->size = entry->size;
    arrival->side = pool->traffic.is_inbound ? OUTSIDE : INSIDE;
    arrival->stamp = self->interval > 0 ? due : self->given_at;
    self->next = self->next + 1 == pool->count ? 0 : self->next + 1;
    self->given++;
    return ARRIVED;
}

static void keep_asking(struct port *port, uint64_t nanoseconds)
{
    (void)port;
    (void)nanoseconds;
}

/* The packet's place shows that the order is kept. Its size is noted only in the first round, or
 * the two sides would write and read the same entries. */
static bool take(struct port *port, const struct departure *departure)
{
    struct memory_port *self = (struct memory_port *)port;
    struct pool *pool = self->pool;
    struct entry *entry = &pool->entries[self->due];
    if (self->load.copies)
        departure_fetch_next(departure);
    if (is_copied(self, self->due)) {
        lines_write(pool->results + entry->offset, departure->bytes, departure->size);
        if (self->taken < pool->count)
            entry->result_size = (uint16_t)departure->size;
    }
    self->due = self->due + 1 == pool->count ? 0 : self->due + 1;
    if (self->taken++ % CLOCK_PERIOD != 0)
        return true;
    self->taken_at = gateway_clock();
    uint64_t latency = self->taken_at - departure->stamp;
    self->latency_sum += (double)latency;
    self->bins[latency / BIN_NS < BINS ? latency / BIN_NS : BINS]++;
    return true;
}

static void publish(struct port *port, uint64_t lost[2])
{
    (void)port;
    (void)lost;
    lines_publish();
}

static double take_kernel_seconds(struct gateway *gateway)
{
    double seconds = 0;
    for (int i = 0; i < BATCHES; i++) {
        seconds += gateway->carriers[i].kernel_seconds;
        gateway->carriers[i].kernel_seconds = 0;
    }
    return seconds;
}

struct figures run_gateway(struct gateway *gateway, struct pool *pool, struct load load)
{
    static struct memory_port self;
    self = (struct memory_port){
        .port = {.receive = give, .wait = keep_asking, .send = take, .flush = publish},
        .pool = pool,
        .load = load,
        .start = gateway_clock(),
        .interval = load.rate > 0 ? 8 * pool->mean_plain_size / load.rate : 0};
    self.end = self.start + (uint64_t)(load.seconds * 1e9);
    gateway_run(gateway, &self.port);
    double bits = 8 * pool->mean_plain_size * (double)self.taken;
    double rate = bits / (double)(gateway_clock() - self.start);
    if (self.taken != self.given) {
        counts_say(&gateway->counts);
        errx(EXIT_FAILURE, "packets were dropped");
    }
    pool_check(pool);
    uint64_t samples = (self.taken + CLOCK_PERIOD - 1) / CLOCK_PERIOD, bin = 0;
    for (uint64_t seen = self.bins[0]; 100 * seen < 99 * samples;)
        seen += self.bins[++bin];
    double kernel_seconds = take_kernel_seconds(gateway);
    return (struct figures){
        {[RATE] = rate,
         [MEAN_LATENCY] = 1e-6 * self.latency_sum / (double)samples,
         [TAIL_LATENCY] = bin == BINS ? INFINITY : 1e-6 * BIN_NS * (double)(bin + 1),
         [KERNEL_RATE] = kernel_seconds > 0 ? 1e-9 * bits / kernel_seconds : 0}};
}

struct worker {
    pthread_t thread;
    struct pool *pool;
    struct peer *peers;
    size_t first, end;
    uint64_t until, done;
};

static void *work(void *argument)
{
    struct worker *self = argument;
    const struct pool *pool = self->pool;
    uint64_t done = 0;
    for (size_t i = self->first; done == 0 || done % CLOCK_PERIOD || gateway_clock() < self->until;
         done++, i = i + 1 == self->end ? self->first : i + 1) {
        struct entry *it = &pool->entries[i];
        const uint8_t *packet = pool->packets + it->offset;
        struct peer *peer = &self->peers[it->tunnel];
        it->result_size =
            (uint16_t)(pool->traffic.is_inbound
                           ? peer_open(peer, packet, it->size, pool->results + it->offset)
                           : peer_seal(peer, (uint32_t)done, packet, it->size,
                                       pool->results + it->offset));
        if (it->result_size == 0)
            errx(EXIT_FAILURE, "OpenSSL has refused packet %zu", i);
    }
    self->done = done;
    return NULL;
}

struct figures run_openssl(struct pool *pool, double seconds, unsigned threads)
{
    struct worker *workers = zeroed(threads, sizeof *workers);
    for (unsigned i = 0; i < threads; i++)
        workers[i] = (struct worker){.pool = pool,
                                     .peers = peers_create(pool->tunnels, pool->traffic.first_suite,
                                                           pool->traffic.suite_count),
                                     .first = pool->count * i / threads,
                                     .end = pool->count * (i + 1) / threads};
    uint64_t start = gateway_clock(), done = 0;
    for (unsigned i = 0; i < threads; i++) {
        workers[i].until = start + (uint64_t)(seconds * 1e9);
        if (pthread_create(&workers[i].thread, NULL, work, &workers[i]) != 0)
            errx(EXIT_FAILURE, "cannot start a thread; lower --cores");
    }
    for (unsigned i = 0; i < threads; i++) {
        pthread_join(workers[i].thread, NULL);
        done += workers[i].done;
    }
    double rate = 8 * pool->mean_plain_size * (double)done / (double)(gateway_clock() - start);
    for (unsigned i = 0; i < threads; i++)
        peers_destroy(workers[i].peers, pool->tunnels);
    free(workers);
    pool_check(pool);
    return (struct figures){{[RATE] = rate}};
}
