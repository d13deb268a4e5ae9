/* Who moves the traffic, and when.
 *
 * A thread of the program that waits becomes the driver: it polls the links itself, since being
 * woken would cost more than most commands take, and sleeps only after a while. Other waiting
 * threads follow, on a condition variable.
 *
 * The helper thread stands in when nobody drives. While the program keeps calling, the helper stays
 * off the links, where every reply would wake it for nothing, and only looks in at each tick to
 * send what the program left unflushed. When the program falls quiet, or something needs prompt
 * attention, the helper sleeps on the links instead, and uses no time until they stir. */
#include "client/state.h"

#include "base/clock.h"
#include "base/thread.h"

#include <sched.h>
#include <sys/eventfd.h>

enum {
    SPIN_NS = 300 * 1000,
    YIELD_PERIOD_NS = 3000,
    TICK_MS = 1,
    ROUND_TICK_MS = 250, /* a copy that waits in a round has to notice that it is stalled */
    DEATH_WATCH_NS = 100 * 1000 * 1000,
    BATCH_NS = 40 * 1000, /* how long commands gather while the program keeps adding them */
    /* A yield that takes this long let another thread run, quite likely a node's or a kernel's.
     * Spinning on such a core slows down the very work that is waited for. */
    DISPLACED_NS = 4000,
    MAX_DISPLACEMENTS = 3,
    /* A queue with this many commands open has work in hand, so its flushes may be batched too. */
    DEEP_QUEUE = 16,
};

void yk_client_lock(struct yk_client *client)
{
    struct yk_progress *progress = &client->progress;
    if (pthread_mutex_trylock(&progress->mutex) == 0)
        return;
    progress->contenders++;
    pthread_mutex_lock(&progress->mutex);
    progress->contenders--;
}

void yk_client_unlock(struct yk_client *client)
{
    pthread_mutex_unlock(&client->progress.mutex);
}

/* A mutex is not fair, so a thread that polls must step aside on purpose. */
static void step_aside(struct yk_client *client)
{
    yk_client_unlock(client);
    sched_yield();
    yk_client_lock(client);
}

static void wake_sleeper(struct yk_progress *progress)
{
    if (progress->sleeper == YK_SLEEPER_NONE || progress->sleeper_is_woken)
        return;
    progress->sleeper_is_woken = true;
    eventfd_write(progress->waker, 1);
}

static void spread_news(struct yk_progress *progress)
{
    if (!progress->has_news)
        return;
    progress->has_news = false;
    if (progress->followers > 0)
        pthread_cond_broadcast(&progress->news);
    if (progress->sleeper == YK_SLEEPER_PROGRAM)
        wake_sleeper(progress);
}

static bool send_all(struct yk_client *client)
{
    bool moved = yk_jobs_advance(client);
    client->progress.unsent_since = 0;
    yk_exchange_push_all(client->exchange);
    moved |= yk_exchange_flush(client->exchange);
    /* A failed write loses a node, which ends commands and so may start others. */
    moved |= yk_jobs_advance(client);
    spread_news(&client->progress);
    return moved;
}

/* A link in shared memory shows the death of its other end only when it is armed. */
static void look_for_deaths(struct yk_client *client, uint64_t now)
{
    struct yk_progress *progress = &client->progress;
    if (now - progress->looked_at < DEATH_WATCH_NS || progress->sleeper != YK_SLEEPER_NONE)
        return;
    progress->looked_at = now;
    yk_exchange_arm(client->exchange, NULL, 0);
    yk_exchange_sleep(client->exchange, 0);
    yk_exchange_disarm(client->exchange);
}

static bool pump(struct yk_client *client, uint64_t now)
{
    look_for_deaths(client, now);
    bool moved = yk_exchange_poll(client->exchange);
    return send_all(client) || moved;
}

/* Threads that a condition variable woke are after the lock too, though they are not counted. */
static bool others_want_lock(const struct yk_client *client)
{
    return client->progress.contenders > 0 || client->progress.followers > 0 ||
           client->callbacks.deferred.first;
}

static bool needs_attention(const struct yk_client *client)
{
    return client->progress.listeners > 0 ||
           (client->log.gate.released_count > 0 && !client->replicated) ||
           yk_exchange_is_busy(client->exchange);
}

static void sleep_on_links(struct yk_client *client, enum yk_sleeper who, bool ticks)
{
    struct yk_progress *progress = &client->progress;
    progress->sleeper = who;
    progress->sleeper_ticks = ticks;
    int patience_ms = client->replicated && who == YK_SLEEPER_PROGRAM ? ROUND_TICK_MS : -1;
    if (yk_exchange_arm(client->exchange, &progress->waker, 1)) {
        yk_client_unlock(client);
        yk_exchange_sleep(client->exchange, ticks ? TICK_MS : patience_ms);
        yk_client_lock(client);
    }
    yk_exchange_disarm(client->exchange);
    eventfd_t rings;
    if (progress->sleeper_is_woken)
        eventfd_read(progress->waker, &rings);
    progress->sleeper = YK_SLEEPER_NONE;
    progress->sleeper_is_woken = false;
}

/* Makes sure that somebody attends to what this thread leaves behind. */
static void hand_over(struct yk_client *client)
{
    struct yk_progress *progress = &client->progress;
    progress->activity++;
    if (progress->sleeper != YK_SLEEPER_NONE) {
        /* The helper must start ticking, now that the program is active again. */
        if (yk_exchange_needs_rearming(client->exchange) ||
            (progress->sleeper == YK_SLEEPER_HELPER && !progress->sleeper_ticks))
            wake_sleeper(progress);
    } else if (!progress->has_driver && progress->helper_rests &&
               (progress->helper_is_parked || needs_attention(client))) {
        progress->helper_rests = false;
        eventfd_write(progress->helper_bell, 1);
    }
}

void yk_client_flush(struct yk_client *client)
{
    if (client->is_cut_off)
        return;
    if (send_all(client))
        client->progress.flushed_at = yk_clock_now();
    hand_over(client);
}

void yk_progress_poll(struct yk_client *client)
{
    if (!client->is_cut_off && client->progress.sleeper == YK_SLEEPER_NONE)
        pump(client, yk_clock_now());
    yk_client_flush(client);
}

void yk_progress_note_work(struct yk_client *client)
{
    struct yk_progress *progress = &client->progress;
    uint64_t now = yk_clock_now();
    if (progress->unsent_since == 0)
        progress->unsent_since = now;
    bool nobody_looks_in = progress->sleeper != YK_SLEEPER_NONE && !progress->sleeper_is_woken &&
                           !progress->sleeper_ticks;
    if (nobody_looks_in || now - progress->unsent_since > BATCH_NS) {
        yk_client_flush(client);
        return;
    }
    progress->activity++;
    spread_news(progress);
}

void yk_client_flush_queue(struct yk_client *client, const struct yk_order *order)
{
    if (order->open.last && yk_order_last(order)->is_ghost)
        return;
    if (client->progress.unsent_since != 0 && yk_order_span(order) >= DEEP_QUEUE &&
        yk_clock_now() - client->progress.flushed_at < BATCH_NS)
        return;
    yk_client_flush(client);
}

void yk_client_count_listeners(struct yk_client *client, int change)
{
    client->progress.listeners += (unsigned)change;
}

/* All that a copy waits for comes through its rank, which may have no other core. So it yields at
 * every look, and remembers from one wait to the next that it was in the way. */
static void drive(struct yk_client *client, bool (*condition)(const void *), const void *subject)
{
    struct yk_progress *progress = &client->progress;
    uint64_t idle_since = 0, yielded_at = 0;
    uint64_t yield_period = client->replicated ? 0 : YIELD_PERIOD_NS;
    unsigned displaced = client->replicated ? progress->displaced : 0;
    progress->has_driver = true;
    wake_sleeper(progress);
    while (!condition(subject)) {
        uint64_t now = yk_clock_now();
        if (pump(client, now)) {
            idle_since = 0;
            if (others_want_lock(client) && !condition(subject))
                step_aside(client);
            continue;
        }
        if (idle_since == 0)
            idle_since = yielded_at = now;
        if ((now - idle_since >= SPIN_NS || displaced >= MAX_DISPLACEMENTS) &&
            progress->sleeper == YK_SLEEPER_NONE) {
            sleep_on_links(client, YK_SLEEPER_PROGRAM, false);
            displaced -= displaced > 0;
        } else if (now - yielded_at >= yield_period || progress->contenders > 0) {
            step_aside(client);
            yielded_at = yk_clock_now();
            displaced += yielded_at - now > DISPLACED_NS;
        }
    }
    progress->displaced = displaced;
    progress->has_driver = false;
    if (progress->followers > 0)
        pthread_cond_broadcast(&progress->news);
}

bool yk_progress_wait(struct yk_client *client, bool (*condition)(const void *),
                      const void *subject)
{
    struct yk_progress *progress = &client->progress;
    if (client->is_cut_off)
        return condition(subject);
    send_all(client);
    atomic_fetch_add_explicit(&progress->waits, 1, memory_order_relaxed); /* only a hint */
    uint64_t since = client->keeps_times && !condition(subject) ? yk_clock_now() : 0;
    while (!condition(subject)) {
        if (!progress->has_driver) {
            drive(client, condition, subject);
            break;
        }
        hand_over(client);
        progress->followers++;
        pthread_cond_wait(&progress->news, &progress->mutex);
        progress->followers--;
    }
    if (since)
        yk_timeline_note_wait(client, since);
    hand_over(client);
    return true;
}

/* A program that keeps waiting sends its own commands, so those ticks pass without the lock, which
 * its driver would have to hand over. `timeout_ms` is -1 to rest until the bell rings. */
static void rest(struct yk_client *client, int timeout_ms)
{
    struct yk_progress *progress = &client->progress;
    struct pollfd bell = {.fd = progress->helper_bell, .events = POLLIN};
    progress->helper_rests = true;
    progress->helper_is_parked = timeout_ms < 0;
    yk_client_unlock(client);
    for (unsigned waits = progress->waits;
         poll(&bell, 1, timeout_ms) == 0 && waits != progress->waits;)
        waits = progress->waits;
    yk_client_lock(client);
    eventfd_t rings;
    if (!progress->helper_rests)
        eventfd_read(progress->helper_bell, &rings);
    progress->helper_rests = progress->helper_is_parked = false;
}

/* Only a transfer under way is worth spinning for, when nobody waits. */
static void watch_links(struct yk_client *client, bool program_is_active, uint64_t *idle_since)
{
    uint64_t now = yk_clock_now();
    if (pump(client, now)) {
        *idle_since = now;
        if (others_want_lock(client))
            step_aside(client);
    } else if (now - *idle_since < SPIN_NS && yk_exchange_is_busy(client->exchange)) {
        step_aside(client);
    } else {
        sleep_on_links(client, YK_SLEEPER_HELPER, program_is_active);
    }
}

static void *help(void *argument)
{
    struct yk_client *client = argument;
    struct yk_progress *progress = &client->progress;
    uint64_t seen = 0, idle_since = 0, active_at = 0;
    yk_client_lock(client);
    for (;;) {
        uint64_t now = yk_clock_now();
        if (progress->activity != seen)
            active_at = now;
        seen = progress->activity;
        bool program_is_active = now - active_at < TICK_MS * 1000 * 1000;
        if (progress->has_driver) {
            rest(client, program_is_active ? TICK_MS : -1);
        } else if (program_is_active && !needs_attention(client)) {
            pump(client, now);
            if (!needs_attention(client))
                rest(client, TICK_MS);
        } else {
            watch_links(client, program_is_active, &idle_since);
        }
    }
    return NULL;
}

yk_status yk_progress_start(struct yk_client *client)
{
    struct yk_progress *progress = &client->progress;
    pthread_cond_init(&progress->news, NULL);
    pthread_mutex_init(&progress->mutex, NULL);
    progress->waker = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    progress->helper_bell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    return progress->waker >= 0 && progress->helper_bell >= 0 &&
                   yk_thread_start(help, client, "yoke-progress")
               ? YK_OK
               : YK_ERR_SYSTEM;
}
