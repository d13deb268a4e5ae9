#include "cli/watch.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "base/thread.h"
#include "net/connect.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    ANSWER_MS = 2000,
    WELCOME_MS = 8000, /* a worker loads its drivers first */
    LOOK_UP_MS = 2000, /* beyond the time for a dial */
    READ_BYTES = 16 * 1024,
    MILLISECOND = 1000000,
};

struct node {
    struct yk_watch *watch;
    struct yk_address address;
    struct yk_greeting greeting;
    enum yk_device_kind devices;
    bool has_thread;
    _Atomic uint64_t dialling_since; /* or 0 */

    /* Its thread's. */
    struct yk_link *link;
    struct yk_bytes input, output;
    struct yk_arena arena;
    struct yk_sample draft;

    /* Under the lock. */
    struct yk_sample latest;
    uint64_t round; /* that `latest` answers */
};

struct yk_watch {
    struct node *nodes;
    size_t count;
    struct yk_span *addresses;
    struct yk_key key;
    struct yk_sample *samples;
    bool tries_seats;
    _Atomic uint64_t welcomed_at; /* by any node */

    pthread_mutex_t lock;
    pthread_cond_t asked, answered;
    uint64_t round;
};

/* ---- One node's thread ---- */

static yk_status dial(struct node *node, enum yk_channel channel, struct yk_link **link,
                      struct yk_error *error)
{
    node->greeting.channel = channel;
    node->dialling_since = yk_clock_now();
    const struct yk_key *key = node->address.is_local ? NULL : &node->watch->key;
    yk_status status = yk_link_dial(&node->address, key, &node->greeting, ANSWER_MS, link, error);
    node->dialling_since = 0;
    return status;
}

/* Moves what it can each way, or else sleeps until it could, for at most `timeout_ms`. */
static yk_status turn_link(struct node *node, int timeout_ms)
{
    struct yk_link *link = node->link;
    size_t taken = 0, given = 0, left = yk_bytes_size(&node->output);
    bool drained = true;
    yk_status status =
        left ? link->ops->write(link, yk_bytes_data(&node->output), left, &taken) : YK_OK;
    if (status == YK_OK)
        status = link->ops->flush(link, &drained);
    if (status == YK_OK)
        status =
            link->ops->read(link, yk_bytes_reserve(&node->input, READ_BYTES), READ_BYTES, &given);
    if (status != YK_OK)
        return status;
    yk_bytes_consume(&node->output, taken);
    node->input.end += given;
    if (taken == 0 && given == 0) {
        struct pollfd entry;
        if (link->ops->arm(link, left || !drained ? POLLIN | POLLOUT : POLLIN, &entry))
            (void)poll(&entry, 1, timeout_ms);
        link->ops->disarm(link, &entry);
    }
    return YK_OK;
}

/* Nodes that share a machine load their drivers in turn, so each welcome renews the patience. */
static uint64_t deadline_of(const struct node *node, enum yk_message_type awaited, uint64_t start)
{
    if (awaited != YK_MESSAGE_WELCOME)
        return start + (uint64_t)ANSWER_MS * MILLISECOND;
    uint64_t welcomed_at = node->watch->welcomed_at;
    return YK_MAX(start, welcomed_at) + (uint64_t)WELCOME_MS * MILLISECOND;
}

/* Sends `message`, and replaces it with the answer, which lasts until the next call. */
static yk_status ask(struct node *node, struct yk_message *message, enum yk_message_type awaited,
                     struct yk_error *error)
{
    const char *name = node->draft.name;
    bool is_first = awaited == YK_MESSAGE_WELCOME;
    yk_message_encode(message, &node->output);
    for (uint64_t start = yk_clock_now();;) {
        yk_arena_reset(&node->arena);
        struct yk_message answer;
        if (yk_message_decode(yk_bytes_span(&node->input), &node->arena, &answer) != YK_OK ||
            (answer.frame.size > 0 && answer.type != awaited))
            return YK_FAIL(error, YK_ERR_PROTOCOL,
                           "node %s sent a malformed answer; run one version of Yoke everywhere",
                           name);
        if (answer.frame.size > 0) {
            yk_message_keep(&answer, &node->arena, message);
            yk_bytes_consume(&node->input, answer.frame.size);
            return YK_OK;
        }
        uint64_t now = yk_clock_now(), deadline = deadline_of(node, awaited, start);
        if (now >= deadline)
            return YK_FAIL(error, YK_ERR_LINK, "node %s %s; %s", name,
                           is_first ? "did not list its devices in time" : "stopped answering",
                           is_first ? "run 'yoke doctor' there to check its drivers"
                                    : "check its machine and the network");
        if (turn_link(node, (int)((deadline - now) / MILLISECOND) + 1) != YK_OK)
            return YK_FAIL(error, YK_ERR_LINK, "node %s closed the link; see its own messages%s",
                           name, is_first ? ", and run 'yoke doctor' there" : "");
    }
}

static yk_status meet(struct node *node, struct yk_error *error)
{
    struct yk_watch *watch = node->watch;
    if (getentropy(node->greeting.session, sizeof node->greeting.session) != 0)
        return YK_FAIL(error, YK_ERR_SYSTEM, "the system gives no random bytes; allow getrandom");
    yk_status status = dial(node, YK_CHANNEL_CONTROL, &node->link, error);
    struct yk_message message = {.type = YK_MESSAGE_HELLO,
                                 .hello = {.devices = node->devices,
                                           .node_count = (uint32_t)watch->count,
                                           .addresses = watch->addresses,
                                           .only_watches = true}};
    if (status == YK_OK)
        status = ask(node, &message, YK_MESSAGE_WELCOME, error);
    if (status != YK_OK)
        return status;
    watch->welcomed_at = yk_clock_now();
    yk_sample_take_welcome(&node->draft, &message.welcome);
    return YK_OK;
}

static bool is_full(struct node *node)
{
    node->greeting.only_watches = false;
    yk_status status = dial(node, YK_CHANNEL_PROBE, NULL, NULL);
    node->greeting.only_watches = true;
    return status == YK_ERR_RESOURCES;
}

static void renew_draft(struct node *node)
{
    struct yk_error error;
    struct yk_message message = {.type = YK_MESSAGE_CENSUS, .census = {0}};
    /* Our worker would go on answering for a node that admits nobody, so the door is tried too. */
    yk_status status = node->link ? dial(node, YK_CHANNEL_PROBE, NULL, &error) : meet(node, &error);
    if (status == YK_OK)
        status = ask(node, &message, YK_MESSAGE_CENSUS, &error);
    if (status == YK_OK) {
        yk_sample_take_census(&node->draft, &message.census);
        node->draft.is_full = node->watch->tries_seats && is_full(node);
        return;
    }
    yk_sample_take_failure(&node->draft, &error);
    if (node->link)
        node->link->ops->close(node->link);
    node->link = NULL;
    yk_bytes_free(&node->input);
    yk_bytes_free(&node->output);
}

static void *follow(void *argument)
{
    struct node *node = argument;
    struct yk_watch *watch = node->watch;
    pthread_mutex_lock(&watch->lock);
    for (;;) {
        while (node->round == watch->round)
            pthread_cond_wait(&watch->asked, &watch->lock);
        uint64_t round = watch->round;
        pthread_mutex_unlock(&watch->lock);
        renew_draft(node);
        pthread_mutex_lock(&watch->lock);
        yk_sample_copy(&node->latest, &node->draft);
        node->round = round;
        pthread_cond_signal(&watch->answered);
    }
    return NULL;
}

/* ---- The whole watch ---- */

/* Checks all that can be wrong with the options, so that nothing has to be undone later. */
static yk_status load_key(const struct yk_options *options, struct yk_key *key,
                          struct yk_error *error)
{
    bool is_needed = false;
    for (size_t i = 0; i < options->node_count; i++) {
        struct yk_address address;
        yk_status status = yk_address_parse(options->nodes[i], &address, error);
        if (status != YK_OK)
            return status;
        is_needed |= !address.is_local;
    }
    return is_needed ? yk_key_load(options->key, key, error) : YK_OK;
}

static void start_node(struct yk_watch *watch, const struct yk_options *options, size_t index)
{
    struct node *node = &watch->nodes[index];
    node->watch = watch;
    yk_address_parse(options->nodes[index], &node->address, NULL);
    node->greeting.to = (uint32_t)index + 1;
    node->greeting.only_watches = true;
    node->greeting.transport = yk_options_transport_of(options, index);
    node->devices = yk_options_devices_of(options, index);
    node->draft.name = node->latest.name = yk_address_title(options->nodes[index]);
    watch->addresses[index] = yk_span_of_text(yk_duplicate_text(options->nodes[index]));
    node->has_thread = yk_thread_start(follow, node, "yoke-watch");
    if (!node->has_thread)
        yk_error_set(&node->latest.problem, "cannot start a thread for node %s; raise 'ulimit -u'",
                     node->latest.name);
}

yk_status yk_watch_start(const struct yk_options *options, struct yk_watch **watch,
                         struct yk_error *error)
{
    struct yk_watch *made = yk_alloc(sizeof *made);
    yk_status status = load_key(options, &made->key, error);
    if (status != YK_OK) {
        free(made);
        return status;
    }
    /* A link to each of many nodes outgrows the usual soft limit. */
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = files.rlim_max;
        setrlimit(RLIMIT_NOFILE, &files);
    }
    made->count = options->node_count;
    made->nodes = yk_alloc_array(made->count, sizeof *made->nodes);
    made->addresses = yk_alloc_array(made->count, sizeof *made->addresses);
    made->samples = yk_alloc_array(made->count, sizeof *made->samples);
    pthread_mutex_init(&made->lock, NULL);
    pthread_cond_init(&made->asked, NULL);
    pthread_cond_init(&made->answered, NULL);
    for (size_t i = 0; i < made->count; i++)
        start_node(made, options, i);
    *watch = made;
    return YK_OK;
}

void yk_watch_try_seats(struct yk_watch *watch)
{
    watch->tries_seats = true;
}

/* A thread keeps its own deadlines, except while the system looks up a name. */
static void await_node(struct yk_watch *watch, struct node *node, uint64_t retry_deadline)
{
    while (node->has_thread && node->round != watch->round) {
        uint64_t since = node->dialling_since, now = yk_clock_now();
        bool is_retry = watch->round > 1 && !node->latest.has_answered;
        if (is_retry && now >= retry_deadline)
            return;
        if (since && now - since > (uint64_t)(ANSWER_MS + LOOK_UP_MS) * MILLISECOND) {
            struct yk_error error;
            yk_error_set(&error,
                         "the name of node %s was not looked up in time; check the name servers, "
                         "or give its IP address",
                         node->latest.name);
            yk_sample_take_failure(&node->latest, &error);
            return;
        }
        uint64_t next = now + (uint64_t)100 * MILLISECOND;
        if (is_retry)
            next = YK_MIN(next, retry_deadline);
        struct timespec time = {(time_t)(next / 1000000000), (long)(next % 1000000000)};
        pthread_cond_clockwait(&watch->answered, &watch->lock, CLOCK_MONOTONIC, &time);
    }
}

const struct yk_sample *yk_watch_sample(struct yk_watch *watch, unsigned retry_ms)
{
    uint64_t retry_deadline = yk_clock_now() + (uint64_t)retry_ms * MILLISECOND;
    pthread_mutex_lock(&watch->lock);
    watch->round++;
    pthread_cond_broadcast(&watch->asked);
    for (size_t i = 0; i < watch->count; i++)
        await_node(watch, &watch->nodes[i], retry_deadline);
    for (size_t i = 0; i < watch->count; i++)
        yk_sample_copy(&watch->samples[i], &watch->nodes[i].latest);
    pthread_mutex_unlock(&watch->lock);
    return watch->samples;
}
