#include "rank/lodge.h"

#include "base/table.h"
#include "rank/calls.h"
#include "rank/courier.h"
#include "rank/entrance.h"
#include "rank/lobby.h"
#include "rank/relay.h"

#include <errno.h>
#include <string.h>

struct yk_lodge {
    const struct yk_rank_config *config;
    struct yk_fabric *fabric;
    struct yk_worker *worker;
    struct yk_list *relays;
    struct yk_entrance entrance;
    struct yk_panel panel;
    struct yk_calls calls;
    struct yk_courier courier;
    struct yk_list near_ends, far_ends; /* lobbies of links between copies */
    struct yk_list early_peers;         /* a lobby of links for sessions that have yet to begin */
    struct yk_table begun;              /* hashes of the others */
    bool has_passed_verdict;
};

yk_status yk_lodge_open(const struct yk_rank_config *config, struct yk_fabric *fabric,
                        struct yk_worker *worker, struct yk_list *relays, struct yk_lodge **lodge,
                        struct yk_error *error)
{
    static struct yk_lodge only;
    only =
        (struct yk_lodge){.config = config, .fabric = fabric, .worker = worker, .relays = relays};
    yk_courier_open(&only.courier, config, fabric);
    if (!yk_panel_open(&only.panel) ||
        (config->rank != 0 &&
         !(only.courier.partner = yk_panel_plug(&only.panel, config->minder.socket))))
        return YK_FAIL(error, YK_ERR_SYSTEM, "rank %u cannot start: %s; check 'ulimit -a' there",
                       config->rank, strerror(errno));
    char name[YK_ADDRESS_MAX_LOCAL_NAME + 1];
    yk_copy_door_name(&config->copy, name, sizeof name);
    yk_status status = yk_entrance_open(&only.entrance, name, error);
    if (status == YK_OK)
        status = yk_calls_open(&only.calls, &config->copy, &only.panel, error);
    if (status == YK_OK)
        *lodge = &only;
    return status;
}

void yk_lodge_close(struct yk_lodge *lodge)
{
    yk_courier_close(&lodge->courier);
}

/* ---- Links between copies ---- */

static bool joins_copies(const struct yk_greeting *greeting)
{
    return greeting->channel >= YK_CHANNEL_COPY_CONTROL;
}

static bool is_other_end(const struct yk_greeting *a, const struct yk_greeting *b)
{
    return a->from == b->to && a->to == b->from && a->channel == b->channel &&
           memcmp(a->session, b->session, sizeof a->session) == 0;
}

/* The rank of the lower copy dials at once, and the other waits until it has both ends. */
static void join_near_end(struct yk_lodge *self, const struct yk_greeting *greeting,
                          struct yk_link *near)
{
    const struct yk_copies *copies = &self->config->copy.copies;
    uint32_t other = greeting->to;
    if (greeting->from != copies->self || other == copies->self || other < 1 ||
        other > copies->count) {
        near->ops->close(near);
        return;
    }
    struct yk_greeting found;
    struct yk_link *far =
        copies->self < other
            ? yk_fabric_dial(self->fabric, (int)yk_rank_of(self->config, other), greeting)
            : yk_lobby_take(&self->far_ends, greeting, is_other_end, &found);
    if (far)
        yk_relays_add(self->relays, near, far);
    else
        yk_lobby_add(&self->near_ends, greeting, near);
}

static void join_far_end(struct yk_lodge *self, const struct yk_greeting *greeting,
                         struct yk_link *far)
{
    struct yk_greeting found;
    struct yk_link *near = yk_lobby_take(&self->near_ends, greeting, is_other_end, &found);
    if (near)
        yk_relays_add(self->relays, near, far);
    else
        yk_lobby_add(&self->far_ends, greeting, far);
}

/* ---- Links for the node ---- */

static uint64_t hash_of_session(const struct yk_greeting *greeting)
{
    uint64_t halves[2];
    memcpy(halves, greeting->session, sizeof halves);
    return halves[0] * UINT64_C(0x9e3779b97f4a7c15) + halves[1];
}

/* Another copy may be so far ahead that its node dials this one before this copy has. */
void yk_lodge_admit(struct yk_lodge *lodge, const struct yk_greeting *greeting,
                    struct yk_link *link)
{
    if (joins_copies(greeting)) {
        join_far_end(lodge, greeting, link);
        return;
    }
    bool has_begun = yk_table_find(&lodge->begun, hash_of_session(greeting));
    if (!has_begun && greeting->from != 0) {
        yk_lobby_add(&lodge->early_peers, greeting, link);
        return;
    }
    yk_worker_admit(lodge->worker, greeting, link);
    if (has_begun || !yk_greeting_begins_session(greeting))
        return;
    yk_table_insert(&lodge->begun, hash_of_session(greeting), lodge);
    struct yk_greeting found;
    while ((link = yk_lobby_take(&lodge->early_peers, greeting, yk_greeting_same_session, &found)))
        yk_worker_admit(lodge->worker, &found, link);
}

struct yk_link *yk_lodge_accept(struct yk_lodge *lodge, struct yk_greeting *greeting)
{
    yk_panel_look(&lodge->panel);
    struct yk_link *link;
    while ((link = yk_entrance_accept(&lodge->entrance, greeting)) && joins_copies(greeting))
        join_near_end(lodge, greeting, link);
    return link;
}

/* ---- Calls ---- */

/* The plug stays open, because its caller waits on it to be killed. */
static void pass_verdict(struct yk_lodge *self, const struct yk_heard_call *heard)
{
    struct yk_news news = {.kind = YK_NEWS_VERDICT};
    memcpy(news.text, heard->verdict, sizeof news.text);
    if (!self->has_passed_verdict)
        yk_courier_send(&self->courier, news);
    self->has_passed_verdict = true;
}

static void put_through(struct yk_lodge *self, const struct yk_heard_call *heard)
{
    struct yk_greeting greeting = {.from = self->config->copy.copies.self,
                                   .to = heard->call.other,
                                   .channel = YK_CHANNEL_COPY_LINE,
                                   .transport = YK_TRANSPORT_SHM};
    memcpy(greeting.session, heard->call.key, sizeof greeting.session);
    join_near_end(self, &greeting, heard->plug);
}

bool yk_lodge_step(struct yk_lodge *lodge)
{
    yk_panel_glance(&lodge->panel);
    bool moved = false;
    struct yk_heard_call heard;
    for (; yk_calls_take(&lodge->calls, &heard); moved = true) {
        if (heard.call.kind == YK_CALL_LINE)
            put_through(lodge, &heard);
        else if (heard.call.kind == YK_CALL_VERDICT)
            pass_verdict(lodge, &heard);
        else
            yk_courier_meet(&lodge->courier, heard.plug);
    }
    return yk_courier_step(&lodge->courier) || moved;
}

bool yk_lodge_join_sleep(struct yk_lodge *lodge, struct yk_sleep *sleep)
{
    yk_entrance_join_sleep(&lodge->entrance, sleep);
    yk_panel_join_sleep(&lodge->panel, sleep);
    return yk_courier_join_sleep(&lodge->courier, sleep);
}
