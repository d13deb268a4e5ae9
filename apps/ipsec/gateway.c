#include "gateway.h"

#include "scheduler.h"

#include <time.h>

enum {
    PACKETS_BETWEEN_CHECKS = 32,
    /* While packets wait, the device may become free; otherwise only a signal may be missed. */
    SHORT_WAIT_NS = 50 * 1000,
    LONG_WAIT_NS = 100 * 1000 * 1000,
    /* Each thread finds its bytes in memory, or in the cache of another core. */
    PACKETS_AHEAD = 8,
};

uint64_t gateway_clock(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

void gateway_open(struct gateway *gateway, const struct device *device, struct tunnels *tunnels,
                  struct gateway_settings settings)
{
    *gateway = (struct gateway){.settings = settings, .tunnels = tunnels};
    pthread_mutex_init(&gateway->lock, NULL);
    for (int stage = 0; stage < STAGE_COUNT; stage++)
        pthread_cond_init(&gateway->changes[stage], NULL);
    for (int i = 0; i < BATCHES; i++)
        carrier_open(&gateway->carriers[i], device, settings.batch_bytes, settings.times_kernels);
}

void gateway_close(struct gateway *gateway)
{
    for (int i = 0; i < BATCHES; i++)
        carrier_close(&gateway->carriers[i]);
    for (int stage = 0; stage < STAGE_COUNT; stage++)
        pthread_cond_destroy(&gateway->changes[stage]);
    pthread_mutex_destroy(&gateway->lock);
}

/* The stage's next carrier, once the stage before is done with it; or NULL if none will come. */
static struct carrier *take_turn(struct gateway *gateway, enum stage stage)
{
    enum stage before = (stage + STAGE_COUNT - 1) % STAGE_COUNT;
    uint64_t lead = stage == FILLED ? BATCHES : 0;
    pthread_mutex_lock(&gateway->lock);
    uint64_t number = gateway->batches[stage];
    while (gateway->batches[before] + lead == number && !gateway->has_ended[before])
        pthread_cond_wait(&gateway->changes[before], &gateway->lock);
    bool is_there = gateway->batches[before] + lead > number;
    pthread_mutex_unlock(&gateway->lock);
    return is_there ? &gateway->carriers[number % BATCHES] : NULL;
}

/* `counts` may be NULL. */
static void end_turn(struct gateway *gateway, enum stage stage, bool has_batch, bool is_last,
                     const struct counts *counts)
{
    pthread_mutex_lock(&gateway->lock);
    gateway->batches[stage] += has_batch;
    gateway->has_ended[stage] = is_last;
    for (int fate = 0; counts && fate < FATE_COUNT; fate++)
        gateway->counts.packets[fate] += counts->packets[fate];
    pthread_mutex_unlock(&gateway->lock);
    pthread_cond_signal(&gateway->changes[stage]);
}

static bool is_idle(struct gateway *gateway)
{
    pthread_mutex_lock(&gateway->lock);
    bool is_it = gateway->batches[RELEASED] == gateway->batches[FILLED];
    pthread_mutex_unlock(&gateway->lock);
    return is_it;
}

static enum supply receive(struct gateway *gateway, struct batch *batch, struct counts *counts)
{
    struct arrival arrival = {
        .bytes = batch_landing(batch), .link = &batch->links[batch->landed], .flaw = ON_ITS_WAY};
    enum supply supply = gateway->port->receive(gateway->port, &arrival);
    if (supply != ARRIVED)
        return supply;
    if (arrival.flaw != ON_ITS_WAY)
        counts->packets[arrival.flaw]++;
    else if (arrival.size > MOST_PACKET_BYTES)
        counts->packets[OVERSIZED]++;
    else
        batch_land(batch, arrival.size, arrival.side, arrival.stamp);
    return ARRIVED;
}

/* Until the batch is full or due, or waiting would leave the device idle. Returns false if the port
 * has ended. */
static bool fill(struct gateway *gateway, struct batch *batch, struct counts *counts)
{
    uint64_t due = UINT64_MAX;
    batch->used = batch->landed = 0;
    for (unsigned round = 1; !batch_is_full(batch); round++) {
        enum supply supply = receive(gateway, batch, counts);
        if (batch->landed > 0 && due == UINT64_MAX)
            due = gateway_clock() + gateway->settings.deadline_ns;
        if (supply == ENDED)
            return false;
        if (supply == ARRIVED && round % PACKETS_BETWEEN_CHECKS != 0)
            continue;
        uint64_t now = gateway_clock();
        if (now >= due || gateway->is_to_stop || gateway->is_to_report ||
            (supply == DRY && batch->landed > 0 && is_idle(gateway)))
            break;
        if (supply == DRY)
            gateway->port->wait(gateway->port, batch->landed == 0          ? LONG_WAIT_NS
                                               : due - now < SHORT_WAIT_NS ? due - now
                                                                           : SHORT_WAIT_NS);
    }
    return true;
}

static void admit(struct gateway *gateway, struct batch *batch, struct counts *counts)
{
    batch->count = 0;
    for (uint32_t i = 0; i < batch->landed; i++) {
        if (i + PACKETS_AHEAD < batch->landed) {
            const struct landing *later = &batch->landings[i + PACKETS_AHEAD];
            const uint8_t *bytes = batch->memory + later->offset;
            __builtin_prefetch(bytes);
            if (later->side != OUTSIDE) {
                __builtin_prefetch(bytes - 1, 1);
                __builtin_prefetch(bytes + later->size, 1);
            }
        }
        enum fate fate = esp_admit(gateway->tunnels, batch, i, gateway->settings.mtu);
        if (fate != ON_ITS_WAY)
            counts->packets[fate]++;
    }
}

static void *send_batches(void *argument)
{
    struct gateway *gateway = argument;
    for (struct carrier *carrier; (carrier = take_turn(gateway, SENT));) {
        struct counts counts = {0};
        admit(gateway, &carrier->batch, &counts);
        scheduler_arrange(&carrier->batch, !gateway->settings.keeps_arrival_order);
        carrier_send(carrier);
        end_turn(gateway, SENT, true, false, &counts);
    }
    end_turn(gateway, SENT, false, true, NULL);
    return NULL;
}

static void release(struct gateway *gateway, struct batch *batch, struct counts *counts)
{
    struct port *port = gateway->port;
    for (uint32_t i = 0; i < batch->count; i++) {
        const struct job *later =
            &batch->packets[i + PACKETS_AHEAD < batch->count ? i + PACKETS_AHEAD : i].job;
        if (later->opens) {
            __builtin_prefetch(batch->memory + later->offset);
            __builtin_prefetch(batch->memory + later->offset + LINE_BYTES);
            __builtin_prefetch(batch->memory + later->offset + later->length + CBC_IV_BYTES);
        }
        struct departure departure;
        enum fate fate = esp_release(gateway->tunnels, batch, i, &departure);
        if (fate < FIRST_DROP && !port->send(port, &departure))
            fate = UNSENT;
        counts->packets[fate]++;
    }
    uint64_t lost[2] = {0};
    if (port->flush)
        port->flush(port, lost);
    counts->packets[ENCRYPTED] -= lost[false];
    counts->packets[DECRYPTED] -= lost[true];
    counts->packets[UNSENT] += lost[false] + lost[true];
}

static void *release_batches(void *argument)
{
    struct gateway *gateway = argument;
    for (struct carrier *carrier; (carrier = take_turn(gateway, RELEASED));) {
        struct counts counts = {0};
        carrier_await(carrier);
        release(gateway, &carrier->batch, &counts);
        end_turn(gateway, RELEASED, true, false, &counts);
    }
    return NULL;
}

static void report(struct gateway *gateway)
{
    pthread_mutex_lock(&gateway->lock);
    struct counts counts = gateway->counts;
    pthread_mutex_unlock(&gateway->lock);
    counts_say(&counts);
}

void gateway_run(struct gateway *gateway, struct port *port)
{
    gateway->port = port;
    memset(gateway->has_ended, 0, sizeof gateway->has_ended);
    pthread_t sender, releaser;
    if (pthread_create(&sender, NULL, send_batches, gateway) != 0 ||
        pthread_create(&releaser, NULL, release_batches, gateway) != 0)
        errx(EXIT_FAILURE, "cannot start a thread; raise the limit on processes");
    for (bool goes_on = true; goes_on;) {
        struct batch *batch = &take_turn(gateway, FILLED)->batch;
        struct counts counts = {0};
        goes_on = fill(gateway, batch, &counts) && !gateway->is_to_stop;
        lines_publish();
        end_turn(gateway, FILLED, batch->landed > 0, !goes_on, &counts);
        if (atomic_exchange(&gateway->is_to_report, false))
            report(gateway);
    }
    pthread_join(sender, NULL);
    pthread_join(releaser, NULL);
}
