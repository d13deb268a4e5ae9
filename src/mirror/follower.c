#include "mirror/follower.h"

#include "mirror/lines.h"
#include "mirror/process.h"

#include "base/thread.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>

enum { FULL_BYTES = 4 << 20, MOST_STALLS = 10 };

static struct follower {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    struct yk_mirror_inbox inbox;
    bool has_thread, is_full, is_cut;
    unsigned stalls_while_full;
} follower = {.lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};

static void tell(const struct yk_mirror_record *record, char *text, size_t size)
{
    if (record->kind == YK_MIRROR_MEETING)
        snprintf(text, size, "waited in an OpenCL call");
    else
        snprintf(text, size, "called %.*s", record->label_size, record->label);
}

static _Noreturn void diverge(const struct yk_mirror_record *own,
                              const struct yk_mirror_record *leaders)
{
    char here[YK_MIRROR_MAX_LABEL + 16], there[sizeof here];
    tell(own, here, sizeof here);
    tell(leaders, there, sizeof there);
    struct yk_mirror_record alike = *own;
    alike.hash = leaders->hash;
    yk_mirror_stop("the copies of %s have diverged: copy %u %s where the leader %s%s; let no call "
                   "depend on a process id, an address, a signal or another thread, or run "
                   "without --replicate",
                   program_invocation_short_name, yk_mirror_process.identity.copies.self, here,
                   there, yk_mirror_record_matches(&alike, leaders) ? " with other arguments" : "");
}

static _Noreturn void give_up(const char *what_this_did)
{
    yk_mirror_stop("the copies of %s have diverged: for %d seconds another thread than the main "
                   "one has waited in an OpenCL call, while copy %u %s; let no call depend on a "
                   "process id, an address, a signal or another thread, or run without --replicate",
                   program_invocation_short_name, MOST_STALLS,
                   yk_mirror_process.identity.copies.self, what_this_did);
}

static _Noreturn void reject(void)
{
    yk_mirror_stop("copy %u cannot read the leader's records; install the same Yoke on all hosts",
                   yk_mirror_process.identity.copies.self);
}

static void make_room(void)
{
    follower.stalls_while_full = 0;
    if (follower.is_full && yk_bytes_size(&follower.inbox.bytes) < FULL_BYTES / 2) {
        follower.is_full = false;
        pthread_cond_broadcast(&follower.changed);
    }
}

static bool peek(struct yk_mirror_record *record)
{
    enum yk_mirror_finding finding = yk_mirror_inbox_peek(&follower.inbox, record);
    if (finding == YK_MIRROR_NO_MEETING)
        diverge(&(struct yk_mirror_record){.kind = YK_MIRROR_MEETING}, record);
    if (finding == YK_MIRROR_GARBLED)
        reject();
    make_room();
    return finding == YK_MIRROR_FOUND;
}

static void *pump(void *unused)
{
    static char piece[64 * 1024];
    for (size_t size = 1; size > 0;) {
        size = yk_mirror_lines_receive(piece, sizeof piece);
        /* First, so that the program can end as soon as it has seen the leader's end. */
        yk_mirror_lines_send(piece, size);
        pthread_mutex_lock(&follower.lock);
        yk_bytes_append(&follower.inbox.bytes, piece, size);
        struct yk_mirror_record record;
        peek(&record);
        follower.is_cut = size == 0;
        follower.is_full = yk_bytes_size(&follower.inbox.bytes) >= FULL_BYTES;
        pthread_cond_broadcast(&follower.changed);
        while (follower.is_full && !follower.is_cut)
            pthread_cond_wait(&follower.changed, &follower.lock);
        pthread_mutex_unlock(&follower.lock);
    }
    return unused;
}

static void enter(void)
{
    if (!follower.has_thread) {
        follower.has_thread = yk_thread_start(pump, NULL, "yoke-mirror");
        if (!follower.has_thread)
            yk_mirror_stop("copy %u cannot start a thread; raise the limits of its host",
                           yk_mirror_process.identity.copies.self);
    }
    pthread_mutex_lock(&follower.lock);
}

static bool wait_for_more(void)
{
    return !follower.is_cut && pthread_cond_wait(&follower.changed, &follower.lock) == 0;
}

static bool await_record(struct yk_mirror_record *record)
{
    struct yk_mirror_inbox *inbox = &follower.inbox;
    for (inbox->stalls = 0; !peek(record);) {
        if (inbox->stalls >= MOST_STALLS &&
            yk_mirror_process.stray_meetings < inbox->stalled_meeting)
            give_up("made a call of libc that the leader did not");
        if (!wait_for_more())
            return false;
    }
    return true;
}

static bool await_payload(const struct iovec *parts, int count)
{
    for (int i = 0; i < count; i++) {
        for (size_t done = 0; done < parts[i].iov_len && follower.inbox.payload_left > 0;) {
            size_t more = yk_mirror_inbox_read(&follower.inbox, (char *)parts[i].iov_base + done,
                                               parts[i].iov_len - done);
            make_room();
            if (more == 0 && !wait_for_more())
                return false;
            done += more;
        }
    }
    if (follower.inbox.payload_left > 0)
        reject();
    return true;
}

bool yk_mirror_follower_take(struct yk_mirror_record *record, const struct iovec *parts, int count)
{
    enter();
    struct yk_mirror_record leaders;
    bool has_come;
    while ((has_come = await_record(&leaders)) && leaders.kind == YK_MIRROR_WRITE)
        yk_mirror_inbox_take(&follower.inbox, &leaders);
    if (has_come) {
        if (!yk_mirror_record_matches(record, &leaders))
            diverge(record, &leaders);
        yk_mirror_inbox_take(&follower.inbox, &leaders);
        has_come = await_payload(parts, count);
        *record = leaders;
    }
    pthread_mutex_unlock(&follower.lock);
    return has_come;
}

bool yk_mirror_follower_take_write(struct yk_mirror_record *record)
{
    enter();
    struct yk_mirror_record leaders;
    bool has_come = await_record(&leaders);
    if (has_come && leaders.kind == YK_MIRROR_WRITE) {
        yk_mirror_inbox_take(&follower.inbox, &leaders);
        if (yk_mirror_record_matches(record, &leaders))
            *record = leaders;
    }
    pthread_mutex_unlock(&follower.lock);
    return has_come;
}

void yk_mirror_follower_pass(enum yk_mirror_kind kind)
{
    enter();
    yk_mirror_inbox_owe(&follower.inbox, kind);
    struct yk_mirror_record record;
    peek(&record);
    pthread_mutex_unlock(&follower.lock);
}

void yk_mirror_follower_note_stall(void)
{
    pthread_mutex_lock(&follower.lock);
    if (follower.is_full && ++follower.stalls_while_full >= MOST_STALLS)
        give_up("did not make the leader's calls of libc");
    pthread_mutex_unlock(&follower.lock);
}

/* The inbox's memory is not freed, since the thread may have been moving it. */
void yk_mirror_follower_forget(void)
{
    follower =
        (struct follower){.lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};
}
