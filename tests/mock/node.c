/* The linker's --wrap sends the worker's dealings with time and with its threads here. */
#include "mock/node.h"

#include "base/thread.h"
#include "device/fpga/fpga.h"
#include "mock/require.h"
#include "node/session.h"

#include <ftw.h>
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>
#include <sys/eventfd.h>

enum {
    TICK_NS = 100 * 1000,
    /* No input has work for this many turns, so by then the worker is going round in circles. */
    MAX_TURNS = 1000 * 1000,
    /* A worker also naps where nothing would wake it, as while a link lets go of a loan. */
    NAPS_TO_SETTLE = 3,
};

struct thread {
    struct yk_list_node in_held;
    void *(*run)(void *);
    void *argument;
};

struct mock_world mock_world;

static struct yk_worker *worker;
static struct mock_end ends[MOCK_SESSION_COUNT][MOCK_PEER_COUNT][MOCK_CHANNEL_COUNT];
static struct yk_list held_builds, held_threads;
static char *folder;
static uint64_t now = 1;

/* yk_worker_run returns only for good, so it is left by a jump from between two turns. */
static jmp_buf way_out;
static unsigned turns_left, naps;

int __wrap_clock_gettime(clockid_t clock, struct timespec *time);
int __wrap_sched_yield(void);
void __wrap_yk_sleep_wait(struct yk_sleep *sleep, int timeout_ms);
void __wrap_yk_warn(const char *format, ...);
__typeof__(yk_fpga_find) __wrap_yk_fpga_find;
__typeof__(yk_thread_start) __wrap_yk_thread_start;
__typeof__(yk_builder_add) __wrap_yk_builder_add, __real_yk_builder_add;
__typeof__(yk_exchange_create) __wrap_yk_exchange_create, __real_yk_exchange_create;

int __wrap_clock_gettime(clockid_t clock, struct timespec *time)
{
    (void)clock;
    now += TICK_NS;
    *time = (struct timespec){(time_t)(now / 1000000000), (long)(now % 1000000000)};
    return 0;
}

void mock_node_pass_time(uint64_t nanoseconds)
{
    now += nanoseconds;
}

int __wrap_sched_yield(void)
{
    return 0;
}

void __wrap_yk_sleep_wait(struct yk_sleep *sleep, int timeout_ms)
{
    (void)sleep, (void)timeout_ms;
    naps++;
}

/* The mock stands in for the loader too, and dispatches to no other driver. */
yk_status __wrap_yk_fpga_find(cl_platform_id *platform, cl_device_id *device,
                              struct yk_error *error)
{
    (void)platform;
    (void)device;
    return YK_FAIL(error, YK_ERR_SYSTEM, "the mock has no simulated FPGA");
}

void __wrap_yk_warn(const char *format, ...)
{
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
}

struct yk_exchange *__wrap_yk_exchange_create(uint32_t self, uint32_t node_count,
                                              struct yk_exchange_sizes sizes,
                                              const struct yk_exchange_hooks *hooks, void *owner)
{
    return __real_yk_exchange_create(
        self, node_count, mock_world.sizes.piece ? mock_world.sizes : sizes, hooks, owner);
}

yk_status __wrap_yk_builder_add(struct yk_builder *builder, struct yk_build_job *job)
{
    (void)builder;
    yk_list_append(&held_builds, &job->in_builder);
    return YK_OK;
}

bool mock_node_build_one(void)
{
    struct yk_list_node *node = yk_list_pop(&held_builds);
    if (!node)
        return false;
    size_t finished = worker->builder.finished_count;
    REQUIRE(__real_yk_builder_add(&worker->builder,
                                  YK_CONTAINER_OF(node, struct yk_build_job, in_builder)) == YK_OK);
    for (eventfd_t rings; worker->builder.finished_count == finished;
         eventfd_read(worker->waker, &rings))
        poll(&(struct pollfd){.fd = worker->waker, .events = POLLIN}, 1, -1);
    return true;
}

bool __wrap_yk_thread_start(void *(*run)(void *), void *argument, const char *name)
{
    (void)name;
    struct thread *thread = yk_alloc(sizeof *thread);
    *thread = (struct thread){.run = run, .argument = argument};
    yk_list_append(&held_threads, &thread->in_held);
    return true;
}

bool mock_node_dial_one(void)
{
    struct yk_list_node *node = yk_list_pop(&held_threads);
    if (!node)
        return false;
    struct thread *thread = YK_CONTAINER_OF(node, struct thread, in_held);
    thread->run(thread->argument);
    free(thread);
    return true;
}

struct mock_end *mock_node_end(unsigned session, uint32_t peer, enum yk_channel channel)
{
    return &ends[session][peer][channel];
}

/* It takes a few in a row, since one alone may be part of a number. */
static void require_no_old_bytes(struct yk_span sent)
{
    static const uint8_t OLD[] = {MOCK_OLD_BYTE, MOCK_OLD_BYTE, MOCK_OLD_BYTE, MOCK_OLD_BYTE};
    REQUIRE(!sent.data || !memmem(sent.data, sent.size, OLD, sizeof OLD));
}

/* All that the node writes to a control link must be frames. */
static void listen_to(unsigned session, uint32_t peer)
{
    struct yk_bytes *said = &ends[session][peer][YK_CHANNEL_CONTROL].from_node;
    struct yk_arena arena = {0};
    for (struct yk_message message; yk_bytes_size(said) > 0;
         yk_bytes_consume(said, message.frame.size)) {
        REQUIRE(yk_message_decode(yk_bytes_span(said), &arena, &message) == YK_OK);
        if (message.frame.size == 0)
            break;
        if (message.type == YK_MESSAGE_PARCEL)
            require_no_old_bytes(message.parcel.bytes);
        if (mock_world.hear)
            mock_world.hear(session, peer, &message);
    }
    yk_arena_free(&arena);
}

static void take_what_was_sent(void)
{
    for (unsigned session = 0; session < MOCK_SESSION_COUNT; session++) {
        for (uint32_t peer = 0; peer < MOCK_PEER_COUNT; peer++) {
            listen_to(session, peer);
            struct yk_bytes *streamed = &ends[session][peer][YK_CHANNEL_BULK].from_node;
            require_no_old_bytes(yk_bytes_span(streamed));
            yk_bytes_free(streamed);
        }
    }
}

static bool step(void *owner, bool awaits_link)
{
    (void)owner, (void)awaits_link;
    if (--turns_left == 0 || naps >= NAPS_TO_SETTLE)
        longjmp(way_out, 1);
    return false;
}

static bool arm(void *owner, struct yk_sleep *sleep)
{
    (void)owner, (void)sleep;
    return true;
}

static void woke(void *owner)
{
    (void)owner;
}

static yk_status dial(void *owner, const struct yk_address *address,
                      const struct yk_greeting *greeting, struct yk_link **link,
                      struct yk_error *error)
{
    (void)owner;
    char text[YK_ADDRESS_TEXT_SIZE];
    yk_address_format(address, text);
    if (mock_world.fails_dials || greeting->to >= MOCK_PEER_COUNT ||
        ends[greeting->session[0]][greeting->to][greeting->channel].link)
        return YK_FAIL(error, YK_ERR_LINK, "nobody is at %s", text);
    *link = mock_link_open(&ends[greeting->session[0]][greeting->to][greeting->channel],
                           mock_world.link_kind);
    return YK_OK;
}

static void ended(void *owner, yk_status cause)
{
    (void)owner;
    REQUIRE(cause != YK_OK);
}

static int remove_entry(const char *path, const struct stat *facts, int type, struct FTW *place)
{
    (void)facts, (void)type, (void)place;
    return remove(path);
}

static void remove_folder(void)
{
    nftw(folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

static struct yk_porter porter = {
    .step = step, .arm = arm, .woke = woke, .dial = dial, .ended = ended};

static void open_worker(void)
{
    static const struct yk_node_config CONFIG = {.sibling_count = 2,
                                                 .memory_limit = MOCK_MEMORY_LIMIT};
    const char *temporary = getenv("TMPDIR");
    folder = yk_format("%s/yoke-mock-XXXXXX", temporary && *temporary == '/' ? temporary : "/tmp");
    REQUIRE(mkdtemp(folder));
    atexit(remove_folder);
    setenv("TMPDIR", folder, 1);
    setenv("POCL_CACHE_DIR", folder, 1);
    struct yk_board *board = yk_board_open();
    REQUIRE(board);
    worker = yk_worker_open(&CONFIG, board, yk_board_take_seat(board), &porter, NULL);
    REQUIRE(worker);
}

void mock_node_admit(unsigned session, uint32_t peer, enum yk_channel channel, bool breaks)
{
    static struct mock_end duplicate;
    struct yk_greeting greeting = {.session = {(uint8_t)session},
                                   .from = peer,
                                   .to = MOCK_SELF,
                                   .channel = channel,
                                   .transport = YK_TRANSPORT_TCP};
    struct mock_end *end = &ends[session][peer][channel];
    if (!worker)
        open_worker();
    yk_worker_admit(worker, &greeting,
                    breaks ? NULL
                           : mock_link_open(end->link ? &duplicate : end, mock_world.link_kind));
    REQUIRE(!duplicate.link);
}

void mock_node_connect(unsigned session)
{
    for (uint32_t peer = YK_HOST; peer <= MOCK_LOWER_NODE; peer++) {
        mock_node_admit(session, peer, YK_CHANNEL_CONTROL, false);
        mock_node_admit(session, peer, YK_CHANNEL_BULK, false);
    }
}

struct yk_message mock_hello(bool is_job)
{
    static struct yk_span addresses[MOCK_PEER_COUNT - 1];
    porter.dials_doors = !is_job;
    for (size_t i = 0; i < YK_COUNT_OF(addresses); i++)
        addresses[i] = yk_span_of_text(is_job ? "@mock" : "mock.invalid:1");
    return (struct yk_message){
        .type = YK_MESSAGE_HELLO,
        .hello = {.node_count = YK_COUNT_OF(addresses), .addresses = addresses}};
}

void mock_node_turn(unsigned count)
{
    turns_left = count;
    naps = 0;
    if (count > 0 && setjmp(way_out) == 0)
        yk_worker_run(worker);
    take_what_was_sent();
}

static bool let_others_work(void)
{
    bool moved = false;
    while (!mock_world.holds_builds && mock_node_build_one())
        moved = true;
    while (!mock_world.holds_dials && mock_node_dial_one())
        moved = true;
    while (!mock_world.holds_driver && mock_driver_run_one(0))
        moved = true;
    return moved;
}

void mock_node_settle(void)
{
    do {
        mock_node_turn(MAX_TURNS);
        REQUIRE(turns_left > 0);
    } while (let_others_work());
}

uint64_t mock_node_buffer_bytes(void)
{
    return worker->seat->buffer_bytes;
}

static void end_link(struct mock_end *end)
{
    end->has_gone = true;
}

static void visit_ends(void (*visit)(struct mock_end *end))
{
    for (unsigned session = 0; session < MOCK_SESSION_COUNT; session++)
        for (uint32_t peer = 0; peer < MOCK_PEER_COUNT; peer++)
            for (unsigned channel = 0; channel < MOCK_CHANNEL_COUNT; channel++)
                visit(&ends[session][peer][channel]);
}

/* Only the clients go, and while work is still held, since that is the harder case. */
void mock_node_reset(void)
{
    if (!worker)
        open_worker();
    for (unsigned session = 0; session < MOCK_SESSION_COUNT; session++)
        end_link(&ends[session][YK_HOST][YK_CHANNEL_CONTROL]);
    mock_node_settle();
    mock_world = (struct mock_world){0};
    mock_node_settle();
    REQUIRE(!worker->sessions.first);
    REQUIRE(worker->seat->clients == 0 && worker->seat->buffer_bytes == 0);
    REQUIRE(worker->output.holds == 0 && !worker->output.next_holder);
    REQUIRE(mock_driver_live_objects() == 0);
    visit_ends(mock_end_free);
    mock_driver_heal();
}
