#include "mirror/leader.h"

#include "mirror/lines.h"
#include "mirror/process.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "base/thread.h"

#include <pthread.h>
#include <string.h>

enum {
    BURST_NS = 200 * 1000,
    /* Nobody waits for a meeting unless the copies have diverged. */
    MEETING_NS = 100 * 1000 * 1000,
    /* The thread must not keep alive a process whose own threads have all ended. */
    IDLE_NS = 500 * 1000 * 1000,
    /* So most of a script's commands need no thread. */
    SENDS_BEFORE_THREAD = 16,
};

static struct outbox {
    pthread_mutex_t lock;
    pthread_cond_t due_sooner;
    size_t size;
    uint64_t sends, last_send, due;
    bool has_thread, is_awaited;
} outbox = {.lock = PTHREAD_MUTEX_INITIALIZER, .due_sooner = PTHREAD_COND_INITIALIZER};

static char unsent[48 * 1024];

static void send_all(void)
{
    if (outbox.size == 0)
        return;
    yk_mirror_lines_send(unsent, outbox.size);
    outbox.size = 0;
    outbox.is_awaited = false;
    outbox.sends++;
    outbox.last_send = yk_clock_now();
}

static void *send_when_due(void *unused)
{
    pthread_mutex_lock(&outbox.lock);
    for (;;) {
        uint64_t until = outbox.size > 0 ? outbox.due : outbox.last_send + IDLE_NS;
        struct timespec deadline = {(time_t)(until / 1000000000), (long)(until % 1000000000)};
        if (yk_clock_now() < until)
            pthread_cond_clockwait(&outbox.due_sooner, &outbox.lock, CLOCK_MONOTONIC, &deadline);
        else if (outbox.size > 0)
            send_all();
        else
            break;
    }
    outbox.has_thread = false;
    pthread_mutex_unlock(&outbox.lock);
    return unused;
}

static void send_by(uint64_t due)
{
    if (!outbox.has_thread && outbox.sends >= SENDS_BEFORE_THREAD)
        outbox.has_thread = yk_thread_start(send_when_due, NULL, "yoke-mirror");
    outbox.due = due;
    if (outbox.has_thread)
        pthread_cond_signal(&outbox.due_sooner);
    else
        send_all();
}

static void append(const void *bytes, size_t size)
{
    if (size > sizeof unsent - outbox.size)
        send_all();
    if (size > sizeof unsent) {
        /* In pieces, so that both subtrees get on at once. */
        for (size_t sent = 0; sent < size; sent += sizeof unsent)
            yk_mirror_lines_send((const char *)bytes + sent, YK_MIN(size - sent, sizeof unsent));
    } else if (size > 0) {
        memcpy(unsent + outbox.size, bytes, size);
        outbox.size += size;
    }
}

static void schedule(const struct yk_mirror_record *record)
{
    if (record->kind == YK_MIRROR_MEETING) {
        if (outbox.is_awaited)
            send_all();
        else if (outbox.size == yk_mirror_record_size(record))
            send_by(yk_clock_now() + MEETING_NS);
    } else if (!outbox.is_awaited && outbox.size > 0) {
        outbox.is_awaited = true;
        if (yk_clock_now() - outbox.last_send >= BURST_NS)
            send_all();
        else
            send_by(outbox.last_send + BURST_NS);
    }
}

void yk_mirror_leader_record(const struct yk_mirror_record *record, const struct iovec *parts)
{
    if (yk_mirror_process.identity.copies.count == 1)
        return;
    pthread_mutex_lock(&outbox.lock);
    append(record, yk_mirror_record_size(record));
    for (size_t left = record->payload_size; left > 0; parts++) {
        size_t size = YK_MIN(left, parts->iov_len);
        append(parts->iov_base, size);
        left -= size;
    }
    schedule(record);
    pthread_mutex_unlock(&outbox.lock);
}

void yk_mirror_leader_flush(void)
{
    yk_mirror_thread.is_busy = true;
    pthread_mutex_lock(&outbox.lock);
    send_all();
    pthread_mutex_unlock(&outbox.lock);
    yk_mirror_thread.is_busy = false;
}

void yk_mirror_leader_forget(void)
{
    outbox =
        (struct outbox){.lock = PTHREAD_MUTEX_INITIALIZER, .due_sooner = PTHREAD_COND_INITIALIZER};
}
