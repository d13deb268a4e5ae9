/* A round is how the copies learn anything. All hold it at the same point of the program. Each
 * waits until its own node has done its share of the goal, and then votes travel up the tree, and
 * the result comes down: how far all have come, the leader's clock, and everybody's news.
 *
 * A vote shows its copy's trail, so a round ends only if the copies are still alike. But those that
 * differ may wait for each other's nodes, and never vote. So a copy that has waited long shows its
 * trail to its neighbours in an audit. */
#include "client/replicated/replicated.h"

#include "base/clock.h"

#include <sched.h>

enum { STALL_NS = 1000 * 1000 * 1000 };

struct waiting {
    struct yk_client *client;
    struct yk_goal goal;
    bool has_voted, has_audited;
    uint64_t stalls_at;
};

static uint32_t first_child(const struct yk_replicated *self)
{
    return yk_replicated_leads(self) ? 0 : 1;
}

static void tell(struct yk_client *client, uint32_t copy, struct yk_message message)
{
    client->replicated->messages++;
    yk_exchange_tell(client->exchange, copy, &message);
}

static void send_ballot(struct yk_client *client, uint32_t copy, struct yk_ballot ballot)
{
    enum { MOST = YK_WIRE_MAX_NEWS_BYTES };
    while (ballot.news.size > MOST) {
        tell(client, copy,
             (struct yk_message){.type = YK_MESSAGE_NEWS, .text = {ballot.news.data, MOST}});
        ballot.news = (struct yk_span){ballot.news.data + MOST, ballot.news.size - MOST};
    }
    tell(client, copy, (struct yk_message){.type = YK_MESSAGE_BALLOT, .ballot = ballot});
}

/* The other is in the same round, and cannot leave it, so its steps start where these do. */
static void compare(struct yk_client *client, uint32_t copy, const struct yk_ballot *ballot)
{
    struct yk_replicated *self = client->replicated;
    if (!self->is_in_round || self->has_diverged || ballot->round != self->round ||
        ballot->trail_hash == self->trail.hash ||
        (self->is_leaving && ballot->kind != YK_BALLOT_FAREWELL))
        return;
    struct yk_span steps = yk_bytes_span(&self->trail.steps);
    steps.size = YK_MIN(steps.size, YK_WIRE_MAX_TEXT_BYTES);
    self->has_diverged = true;
    tell(client, copy, (struct yk_message){.type = YK_MESSAGE_TRAIL, .text = steps});
}

static void take_news(struct yk_bytes *all, struct yk_bytes *some)
{
    yk_bytes_append(all, yk_bytes_data(some), yk_bytes_size(some));
    yk_bytes_free(some);
}

static yk_status hear_ballot(struct yk_client *client, struct yk_neighbour *from,
                             const struct yk_ballot *ballot)
{
    struct yk_replicated *self = client->replicated;
    bool is_parent = from < self->neighbours + first_child(self);
    if (ballot->kind == YK_BALLOT_AUDIT) {
        from->audit = *ballot;
    } else if (from->has_ballot || (ballot->kind == YK_BALLOT_RESULT) != is_parent) {
        return YK_ERR_PROTOCOL;
    } else if (ballot->kind == YK_BALLOT_FAREWELL) {
        from->farewell = *ballot;
        take_news(&self->news, &from->news);
        yk_bytes_append(&self->news, ballot->news.data, ballot->news.size);
    } else {
        from->has_ballot = true;
        from->ballot = *ballot;
        yk_bytes_append(&from->news, ballot->news.data, ballot->news.size);
    }
    compare(client, from->copy, ballot);
    return YK_OK;
}

yk_status yk_round_hear(struct yk_client *client, uint32_t copy, const struct yk_message *message)
{
    struct yk_replicated *self = client->replicated;
    struct yk_neighbour *from = self->neighbours;
    while (from < self->neighbours + self->neighbour_count && from->copy != copy)
        from++;
    self->messages++;
    if (from == self->neighbours + self->neighbour_count)
        return YK_ERR_PROTOCOL;
    if (message->type == YK_MESSAGE_BALLOT)
        return hear_ballot(client, from, &message->ballot);
    if (message->type == YK_MESSAGE_TRAIL)
        yk_verdict_on_difference(client, copy, message->text);
    else if (message->type == YK_MESSAGE_NEWS && !from->has_ballot)
        yk_bytes_append(&from->news, message->text.data, message->text.size);
    else
        return YK_ERR_PROTOCOL;
    return YK_OK;
}

static bool may_go_on(const struct waiting *waiting)
{
    const struct yk_replicated *self = waiting->client->replicated;
    if (self->has_diverged)
        return false;
    if (waiting->has_voted)
        return self->neighbours[0].has_ballot;
    for (uint32_t i = first_child(self); i < self->neighbour_count; i++)
        if (!self->neighbours[i].has_ballot)
            return false;
    return yk_ledger_reach(&self->ledger) >= waiting->goal.number &&
           (!waiting->goal.needs_answers || self->answers_due == 0);
}

static bool stops_waiting(const void *subject)
{
    const struct waiting *waiting = subject;
    return may_go_on(waiting) || waiting->client->is_cut_off ||
           yk_clock_now() >= waiting->stalls_at;
}

/* No copy can have ended by rights, since each needs this round. */
static void look_into_stall(struct waiting *waiting)
{
    struct yk_client *client = waiting->client;
    const struct yk_replicated *self = client->replicated;
    uint32_t own = self->identity.copies.self;
    struct yk_ballot audit = {
        .kind = YK_BALLOT_AUDIT, .round = self->round, .trail_hash = self->trail.hash};
    for (uint32_t i = 0; i < self->neighbour_count && !client->is_cut_off; i++) {
        uint32_t copy = self->neighbours[i].copy;
        if (!waiting->has_audited)
            send_ballot(client, copy, audit);
        else if (yk_exchange_is_lost(client->exchange, copy))
            yk_verdict_stop(client,
                            "the copy of the program on %s has ended, and that on %s waits for it; "
                            "run it without --replicate to see why",
                            yk_verdict_place_of(client, copy), yk_verdict_place_of(client, own));
    }
    if (waiting->has_audited && yk_exchange_is_lost(client->exchange, own) && !client->is_cut_off)
        yk_verdict_stop(client, "lost %s; see that node's own messages",
                        yk_verdict_place_of(client, own));
    waiting->has_audited = true;
    if (self->stall)
        self->stall();
}

static bool wait_to_go_on(struct waiting *waiting)
{
    while (!waiting->client->is_cut_off) {
        waiting->stalls_at = yk_clock_now() + STALL_NS;
        yk_progress_wait(waiting->client, stops_waiting, waiting);
        if (may_go_on(waiting))
            return true;
        look_into_stall(waiting);
    }
    return false;
}

static struct yk_ballot count_votes(struct yk_client *client, struct yk_bytes *news)
{
    struct yk_replicated *self = client->replicated;
    struct yk_ballot vote = {.round = self->round,
                             .trail_hash = self->trail.hash,
                             .reach = yk_ledger_reach(&self->ledger),
                             .callbacks_run = client->callbacks.ran_count};
    take_news(news, &self->news);
    for (uint32_t i = first_child(self); i < self->neighbour_count; i++) {
        struct yk_neighbour *child = &self->neighbours[i];
        vote.reach = YK_MIN(vote.reach, child->ballot.reach);
        vote.callbacks_run = YK_MIN(vote.callbacks_run, child->ballot.callbacks_run);
        take_news(news, &child->news);
        child->has_ballot = false;
    }
    vote.news = yk_bytes_span(news);
    return vote;
}

/* Replaces the subtree's ballot and news by those of all. */
static bool learn_result(struct waiting *waiting, struct yk_ballot *ballot, struct yk_bytes *news)
{
    struct yk_replicated *self = waiting->client->replicated;
    struct yk_neighbour *parent = self->neighbours;
    self->leaders_clock.asked_at = yk_clock_now();
    if (yk_replicated_leads(self)) {
        ballot->kind = YK_BALLOT_RESULT;
        ballot->clock = self->leaders_clock.asked_at;
    } else {
        send_ballot(waiting->client, parent->copy, *ballot);
        waiting->has_voted = true;
        if (!wait_to_go_on(waiting))
            return false;
        *ballot = parent->ballot;
        parent->has_ballot = false;
        yk_bytes_free(news);
        take_news(news, &parent->news);
    }
    yk_node_clock_hear(&self->leaders_clock, ballot->clock, yk_clock_now());
    return true;
}

static void pass_down(struct yk_client *client, struct yk_ballot result, struct yk_span news)
{
    struct yk_replicated *self = client->replicated;
    struct yk_bytes for_all = {0};
    if (first_child(self) == self->neighbour_count)
        return;
    yk_news_divide(news, &for_all, NULL);
    result.news = yk_bytes_span(&for_all);
    for (uint32_t i = first_child(self); i < self->neighbour_count; i++)
        send_ballot(client, self->neighbours[i].copy, result);
    yk_exchange_flush(client->exchange);
    yk_bytes_free(&for_all);
    /* This copy's rank carries the result on, and may have no other core to do that. */
    sched_yield();
}

static void apply(struct yk_client *client, const struct yk_ballot *result, struct yk_span news)
{
    struct yk_replicated *self = client->replicated;
    self->now = result->clock;
    yk_trail_forget(&self->trail);
    if (yk_news_apply(client, news) != YK_OK || result->reach < self->ledger.agreed ||
        result->reach > yk_ledger_reach(&self->ledger))
        yk_verdict_stop(client, "a node or a copy of the program sent a malformed message; run the "
                                "same version of Yoke everywhere");
    if (client->is_cut_off)
        return;
    yk_news_print(client, result->reach);
    yk_ledger_settle(&self->ledger, result->reach);
    yk_host_memory_settle(self);
    yk_replicated_act_on_postponed(client, result->callbacks_run);
}

static bool enter(struct yk_client *client, struct yk_goal goal)
{
    struct yk_replicated *self = client->replicated;
    struct yk_label label = {.call = (uint16_t)goal.call};
    if (!yk_replicated_admits(client, label))
        return false;
    yk_replicated_plan(client);
    yk_trail_add(&self->trail, label, yk_mix(goal.number, goal.needs_answers));
    self->round++;
    self->is_in_round = true;
    self->is_leaving = goal.call == YK_CALL_EXIT;
    for (uint32_t i = 0; i < self->neighbour_count; i++) {
        compare(client, self->neighbours[i].copy, &self->neighbours[i].audit);
        compare(client, self->neighbours[i].copy, &self->neighbours[i].ballot);
        compare(client, self->neighbours[i].copy, &self->neighbours[i].farewell);
    }
    return true;
}

bool yk_round_hold(struct yk_client *client, struct yk_goal goal)
{
    struct yk_replicated *self = client->replicated;
    if (!enter(client, goal))
        return false;
    if (self->meet)
        self->meet();

    struct waiting waiting = {.client = client, .goal = goal};
    struct yk_bytes news = {0};
    if (wait_to_go_on(&waiting)) {
        struct yk_ballot ballot = count_votes(client, &news);
        if (learn_result(&waiting, &ballot, &news)) {
            pass_down(client, ballot, yk_bytes_span(&news));
            apply(client, &ballot, yk_bytes_span(&news));
        }
    }
    yk_bytes_free(&news);
    self->is_in_round = false;
    yk_replicated_plan(client);
    yk_client_flush(client);
    return !client->is_cut_off;
}

static bool may_leave(const void *subject)
{
    const struct waiting *waiting = subject;
    const struct yk_replicated *self = waiting->client->replicated;
    for (uint32_t i = first_child(self); i < self->neighbour_count; i++)
        if (!self->neighbours[i].has_ballot && self->neighbours[i].farewell.round == 0)
            return waiting->client->is_cut_off || yk_clock_now() >= waiting->stalls_at;
    return true;
}

/* A signal may make the leader exit alone. So this waits only briefly for children that are
 * elsewhere, and leaves them to the preloaded library and to `yoke run`, which knows of signals.
 * It changes nothing that the program can see, since its libraries may yet call. */
void yk_round_take_leave(struct yk_client *client)
{
    struct yk_replicated *self = client->replicated;
    struct waiting waiting = {
        .client = client, .goal.call = YK_CALL_EXIT, .stalls_at = yk_clock_now() + STALL_NS};
    if (!enter(client, waiting.goal))
        return;
    yk_progress_wait(client, may_leave, &waiting);
    if (self->has_diverged) /* the child gives the verdict */
        wait_to_go_on(&waiting);

    uint32_t copy = self->identity.copies.self;
    struct yk_message traffic = {.type = YK_MESSAGE_TRAFFIC,
                                 .number = self->messages + !yk_replicated_leads(self)};
    yk_news_add(client, copy <= client->node_count ? copy : YK_HOST, &traffic);
    struct yk_bytes for_all = {0}, for_leader = {0};
    yk_news_divide(yk_bytes_span(&self->news), &for_all, &for_leader);
    yk_bytes_free(&self->news);
    self->news = for_all;
    struct yk_ballot farewell = {.kind = YK_BALLOT_FAREWELL,
                                 .round = self->round,
                                 .trail_hash = self->trail.hash,
                                 .news = yk_bytes_span(&for_leader)};
    if (yk_replicated_leads(self))
        yk_news_apply(client, farewell.news);
    else
        send_ballot(client, self->neighbours[0].copy, farewell);
    yk_news_print(client, UINT64_MAX);
    yk_bytes_free(&for_leader);
    self->is_in_round = false;
}
