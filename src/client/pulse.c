#include "client/pulse.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "base/thread.h"
#include "net/knock.h"
#include "net/socket.h"

#include <pthread.h>

enum {
    BEATS_PER_TIMEOUT = 40,
    LOOKS_PER_BEAT = 4, /* while a node is late */
    SHORTEST_BEAT_MS = 8,
    SHORTEST_START_MS = 60 * 1000,
};

enum knocking { NOT_KNOCKING, KNOCKED_ONCE, KNOCKED_IN_VAIN, KNOCK_ANSWERED };

struct pulse {
    struct yk_link *link;
    bool is_awaited;
    uint64_t silence, knock_age;
    enum knocking knocking;
    int knock;
};

struct yk_pulses {
    const struct yk_pulse_hooks *hooks;
    void *owner;
    pthread_mutex_t mutex;
    uint64_t timeout, beat; /* in nanoseconds, as all times here */
    uint32_t node_count;
    struct pulse nodes[]; /* from 1 */
};

struct yk_pulses *yk_pulses_create(uint32_t node_count, uint32_t timeout_ms,
                                   const struct yk_pulse_hooks *hooks, void *owner)
{
    struct yk_pulses *pulses =
        yk_alloc(sizeof *pulses + ((size_t)node_count + 1) * sizeof *pulses->nodes);
    pulses->hooks = hooks;
    pulses->owner = owner;
    pulses->timeout = timeout_ms * UINT64_C(1000000);
    pulses->beat =
        YK_MAX(pulses->timeout / BEATS_PER_TIMEOUT, SHORTEST_BEAT_MS * UINT64_C(1000000));
    pulses->node_count = node_count;
    pthread_mutex_init(&pulses->mutex, NULL);
    return pulses;
}

void yk_pulses_add(struct yk_pulses *pulses, uint32_t node, struct yk_link *link)
{
    pulses->nodes[node] = (struct pulse){.link = link, .knock = -1};
}

static void end_knock(struct pulse *pulse, enum knocking next)
{
    yk_socket_close(pulse->knock);
    pulse->knock = -1;
    pulse->knock_age = 0;
    pulse->knocking = next;
}

static void close_pulse(struct pulse *pulse)
{
    if (!pulse->link)
        return;
    end_knock(pulse, NOT_KNOCKING);
    pulse->link->ops->close(pulse->link);
    pulse->link = NULL;
}

/* A network that has come back gets the whole time again, for TCP to try again. A frozen node's
 * machine answers the first knock, and so gains nothing. */
static void keep_knocking(const struct yk_pulses *pulses, struct pulse *pulse, uint64_t elapsed)
{
    if (pulse->knocking == KNOCK_ANSWERED || !pulse->link->socket)
        return;
    if (yk_knock_is_answered(pulse->knock)) {
        if (pulse->knocking == KNOCKED_IN_VAIN)
            pulse->silence = 0;
        end_knock(pulse, KNOCK_ANSWERED);
    } else if (pulse->knocking == NOT_KNOCKING || (pulse->knock_age += elapsed) >= pulses->beat) {
        end_knock(pulse, pulse->knocking == NOT_KNOCKING ? KNOCKED_ONCE : KNOCKED_IN_VAIN);
        pulse->knock = yk_knock_begin(pulse->link);
    }
}

static yk_status listen_and_beat(struct pulse *pulse)
{
    struct yk_link *link = pulse->link;
    uint8_t bytes[16] = {0};
    size_t count = 0;
    bool drained;
    yk_status status = link->ops->read(link, bytes, sizeof bytes, &count);
    if (status == YK_OK && count > 0) {
        pulse->is_awaited = false;
        pulse->silence = 0;
        end_knock(pulse, NOT_KNOCKING);
    }
    if (status == YK_OK && !pulse->is_awaited) {
        status = link->ops->write(link, bytes, 1, &count);
        pulse->is_awaited = count > 0;
    }
    return status == YK_OK ? link->ops->flush(link, &drained) : status;
}

static yk_status feel(const struct yk_pulses *pulses, struct pulse *pulse, uint64_t elapsed)
{
    pulse->silence += elapsed;
    if (listen_and_beat(pulse) != YK_OK)
        return YK_ERR_LINK;
    if (pulse->silence >= pulses->timeout / 4)
        keep_knocking(pulses, pulse, elapsed);
    /* The node may have stopped a beat before the one that it left unanswered. */
    return pulse->silence + pulses->beat * 3 / 2 < pulses->timeout ? YK_OK : YK_ERR_SILENT;
}

/* Returns whether a node is late. */
static bool feel_all(struct yk_pulses *pulses, uint64_t elapsed)
{
    bool one_is_late = false;
    for (uint32_t node = 1; node <= pulses->node_count; node++) {
        struct pulse *pulse = &pulses->nodes[node];
        pthread_mutex_lock(&pulses->mutex);
        yk_status status = pulse->link ? feel(pulses, pulse, elapsed) : YK_OK;
        if (status != YK_OK)
            close_pulse(pulse);
        one_is_late |= pulse->link && pulse->silence > pulses->beat;
        pthread_mutex_unlock(&pulses->mutex);
        if (status != YK_OK)
            pulses->hooks->stopped(pulses->owner, node, status);
    }
    return one_is_late;
}

/* Time counts only while this thread runs, so a program that was stopped blames nobody. */
static void *watch(void *argument)
{
    struct yk_pulses *pulses = argument;
    uint64_t start_limit = YK_MAX(pulses->timeout, SHORTEST_START_MS * UINT64_C(1000000));
    uint64_t looked_at = yk_clock_now(), elapsed = 0;
    for (uint64_t age = 0;; age += elapsed) {
        uint64_t nap = pulses->beat / (feel_all(pulses, elapsed) ? LOOKS_PER_BEAT : 1);
        if (age >= start_limit && age - elapsed < start_limit)
            pulses->hooks->start_is_overdue(pulses->owner);
        nanosleep(&(struct timespec){(time_t)(nap / 1000000000), (long)(nap % 1000000000)}, NULL);
        uint64_t now = yk_clock_now();
        elapsed = YK_MIN(now - looked_at, 2 * pulses->beat);
        looked_at = now;
    }
    return NULL;
}

bool yk_pulses_start(struct yk_pulses *pulses)
{
    return pulses->timeout == 0 || yk_thread_start(watch, pulses, "yoke-pulse");
}

void yk_pulses_drop(struct yk_pulses *pulses, uint32_t node)
{
    pthread_mutex_lock(&pulses->mutex);
    close_pulse(&pulses->nodes[node]);
    pthread_mutex_unlock(&pulses->mutex);
}

void yk_pulses_before_fork(struct yk_pulses *pulses)
{
    pthread_mutex_lock(&pulses->mutex);
}

void yk_pulses_after_fork(struct yk_pulses *pulses, bool in_child)
{
    for (uint32_t node = 1; in_child && node <= pulses->node_count; node++)
        close_pulse(&pulses->nodes[node]);
    pthread_mutex_unlock(&pulses->mutex);
}
