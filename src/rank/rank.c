#include "rank/rank.h"

#include "net/mpi/sentry.h"
#include "node/worker.h"
#include "rank/gateway.h"
#include "rank/lodge.h"
#include "rank/relay.h"

#include <errno.h>
#include <string.h>

struct rank {
    const struct yk_rank_config *config;
    struct yk_fabric *fabric;
    struct yk_worker *worker;
    struct yk_gateway *gateway; /* or NULL */
    struct yk_lodge *lodge;     /* or NULL */
    struct yk_list relays;
};

static void admit(struct rank *self, const struct yk_greeting *greeting, struct yk_link *link)
{
    if (self->lodge)
        yk_lodge_admit(self->lodge, greeting, link);
    else
        yk_worker_admit(self->worker, greeting, link);
}

static bool step(void *owner, bool awaits_link)
{
    (void)awaits_link;
    struct rank *self = owner;
    bool moved = self->lodge && yk_lodge_step(self->lodge);
    moved |= yk_relays_step(&self->relays);
    struct yk_greeting greeting;
    for (struct yk_link *link; (link = yk_fabric_accept(self->fabric, &greeting)); moved = true)
        admit(self, &greeting, link);
    if (yk_fabric_is_stopped(self->fabric))
        yk_worker_stop(self->worker);
    return yk_fabric_take_news(self->fabric) || moved;
}

static bool arm(void *owner, struct yk_sleep *sleep)
{
    struct rank *self = owner;
    if (self->gateway)
        yk_gateway_join_sleep(self->gateway, sleep);
    bool may_sleep = yk_fabric_join_sleep(self->fabric, sleep);
    if (self->lodge)
        may_sleep &= yk_lodge_join_sleep(self->lodge, sleep);
    return yk_relays_join_sleep(&self->relays, sleep) && may_sleep;
}

static bool is_in_job(const struct yk_rank_config *config, uint32_t node)
{
    return node >= 1 && node <= config->node_count;
}

static yk_status dial(void *owner, const struct yk_address *address,
                      const struct yk_greeting *greeting, struct yk_link **link,
                      struct yk_error *error)
{
    (void)address;
    const struct rank *self = owner;
    if (!is_in_job(self->config, greeting->to))
        return YK_FAIL(error, YK_ERR_LINK, "it is not in this job; leave YOKE_NODES as it is set");
    *link = yk_fabric_dial(self->fabric, (int)yk_rank_of(self->config, greeting->to), greeting);
    return YK_OK;
}

static void let_in(struct rank *self, const struct yk_greeting *greeting, struct yk_link *link)
{
    struct yk_link *far;
    const struct yk_rank_config *config = self->config;
    bool is_for_node =
        greeting->channel < YK_CHANNEL_COPY_CONTROL && is_in_job(config, greeting->to);
    if (is_for_node && yk_rank_of(config, greeting->to) == config->rank)
        admit(self, greeting, link);
    else if (is_for_node && dial(self, NULL, greeting, &far, NULL) == YK_OK)
        yk_relays_add(&self->relays, link, far);
    else
        link->ops->close(link);
}

static void woke(void *owner)
{
    struct rank *self = owner;
    yk_fabric_woke(self->fabric);
    struct yk_greeting greeting;
    for (struct yk_link *link; self->lodge && (link = yk_lodge_accept(self->lodge, &greeting));)
        let_in(self, &greeting, link);
    if (!self->gateway)
        return;
    for (struct yk_link *link; (link = yk_gateway_accept(self->gateway, &greeting));)
        let_in(self, &greeting, link);
    if (yk_gateway_hears_stop(self->gateway))
        yk_fabric_stop_all(self->fabric);
}

static void ended(void *owner, yk_status cause)
{
    if (cause == YK_ERR_PROTOCOL)
        yk_warn("rank %u got a malformed message; run the same version of Yoke everywhere",
                ((struct rank *)owner)->config->rank);
}

static void report(void *owner, struct yk_silence silence)
{
    const struct rank *self = owner;
    silence.silent = yk_rank_place(self->config, silence.silent);
    silence.asker = yk_rank_place(self->config, silence.asker);
    yk_gateway_report(self->gateway, &silence);
}

static yk_status post_sentry(struct rank *self, struct yk_error *error)
{
    const struct yk_rank_config *config = self->config;
    struct yk_sentry_orders orders = {config->timeout_ms * UINT64_C(1000000), report,
                                      config->end_cut_off, self};
    if (config->timeout_ms == 0 || yk_sentry_start(self->fabric, &orders))
        return YK_OK;
    return YK_FAIL(error, YK_ERR_SYSTEM, "rank %u cannot start a thread; raise 'ulimit -u' there",
                   config->rank);
}

yk_status yk_rank_run(const struct yk_rank_config *config, struct yk_error *error)
{
    static struct yk_porter porter = {
        .step = step, .arm = arm, .woke = woke, .dial = dial, .ended = ended};
    static struct rank self;
    /* Rings that nobody takes count against their sender's socket, and would silence it. */
    porter.needs_looks = config->rank == 0 || config->layout.is_one_machine || config->replicates;
    porter.shares_cores = config->replicates;
    self.config = config;
    self.fabric = yk_fabric_open(&config->layout);
    struct yk_board *board = self.fabric ? yk_board_open() : NULL;
    if (board)
        self.worker =
            yk_worker_open(&config->node, board, yk_board_take_seat(board), &porter, &self);
    if (!self.worker)
        return YK_FAIL(error, YK_ERR_SYSTEM, "rank %u cannot start: %s; check 'ulimit -a' there",
                       config->rank, strerror(errno));
    yk_status status = YK_OK;
    if (config->replicates)
        status = yk_lodge_open(config, self.fabric, self.worker, &self.relays, &self.lodge, error);
    if (status == YK_OK && config->rank == 0)
        status = yk_gateway_open(config->layout.job, &self.gateway, error);
    if (status == YK_OK)
        status = post_sentry(&self, error);
    if (status != YK_OK)
        return status;
    yk_worker_run(self.worker);
    if (self.lodge)
        yk_lodge_close(self.lodge);
    yk_sentry_leave_mpi();
    yk_fabric_close(self.fabric);
    return YK_OK;
}
