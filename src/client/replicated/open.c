/* A copy's links, to its own node and to its neighbours in the tree, and its beginning and end. */
#include "client/replicated/replicated.h"

#include "base/tally.h"

#include <dlfcn.h>
#include <stdio.h>
#include <sys/random.h>

enum {
    DIAL_TIMEOUT_MS = 30 * 1000, /* a rank is never down, but all of a machine's start at once */
    TREE_PIECE_BYTES = 1 << 20,
    EXIT_PATIENCE_S = 2,
};

/* Enough for a node that a round takes a small share of its time; in common, as many as take 50 MB;
 * and in all, a trail of 4 MiB. */
static const struct yk_ledger_limits LIMITS = {
    .for_node = 2048, .in_common = 32 * 1024, .in_all = 512 * 1024};

/* For the exit handler, which takes no argument. */
static struct yk_client *the_copy;

static void find_preloaded(const char *name, void *function)
{
    void *address = dlsym(RTLD_DEFAULT, name);
    memcpy(function, &address, sizeof address);
}

void yk_replicated_adopt(struct yk_client *client)
{
    struct yk_copy_identity identity = {.copies = {1, 1, 1}};
    bool is_dry = client->options.dry_run_nodes > 0;
    if (!is_dry && !(client->options.replicates && yk_copy_identify(&identity)))
        return;
    struct yk_replicated *self = client->replicated = yk_alloc(sizeof *self);
    self->identity = identity;
    self->slicer = (struct yk_slicer){identity.copies, TREE_PIECE_BYTES, yk_jobs_deliver, client};
    self->thread = pthread_self();
    if (is_dry) {
        self->dry_run = yk_dry_run_create();
        client->node_count = (uint32_t)client->options.dry_run_nodes;
    } else {
        find_preloaded(YK_SYMBOL_MEET, &self->meet);
        find_preloaded(YK_SYMBOL_STALL, &self->stall);
    }
    yk_ledger_init(&self->ledger, &client->log, identity.copies.self, client->node_count, LIMITS);
}

static bool choose_session(struct yk_client *client, struct yk_greeting *greeting)
{
    void (*take_key)(uint8_t * key) = NULL;
    if (client->replicated->dry_run)
        return getentropy(greeting->session, sizeof greeting->session) == 0;
    find_preloaded(YK_SYMBOL_SESSION_KEY, &take_key);
    if (take_key)
        take_key(greeting->session);
    return take_key;
}

/* Peer n of the exchange is copy n; but for the copy's own number, its node. */
static bool link_up(struct yk_client *client, struct yk_greeting greeting, uint32_t peer)
{
    const struct yk_replicated *self = client->replicated;
    bool is_node = peer == self->identity.copies.self;
    struct yk_address door = {.is_local = true};
    struct yk_error error;
    yk_copy_door_name(&self->identity, door.host, YK_ADDRESS_MAX_LOCAL_NAME + 1);
    yk_status status =
        self->dry_run ? yk_address_parse(client->options.nodes[0], &door, &error) : YK_OK;
    greeting.from = is_node ? YK_HOST : self->identity.copies.self;
    greeting.to = peer;
    for (unsigned channel = YK_CHANNEL_CONTROL; status == YK_OK && channel <= YK_CHANNEL_BULK;
         channel++) {
        struct yk_link *link;
        greeting.channel = is_node ? channel : YK_CHANNEL_COPY_CONTROL + channel;
        status = yk_link_dial(&door, NULL, &greeting, DIAL_TIMEOUT_MS, &link, &error);
        if (status == YK_OK)
            yk_exchange_attach(client->exchange, peer, channel, link);
    }
    if (status != YK_OK)
        yk_verdict_stop(client, "the copy of the program on %s cannot reach its node: %s",
                        yk_verdict_place_of(client, self->identity.copies.self), error.text);
    yk_exchange_expect(client->exchange, peer, 1);
    return status == YK_OK;
}

static bool link_all(struct yk_client *client)
{
    struct yk_replicated *self = client->replicated;
    const struct yk_copies *copies = &self->identity.copies;
    struct yk_greeting greeting = {.transport = YK_TRANSPORT_SHM};
    if (!choose_session(client, &greeting)) {
        yk_verdict_stop(client, "the program runs without Yoke's preloaded library, which "
                                "--replicate needs; leave LD_PRELOAD as it is set");
        return false;
    }
    bool is_linked = copies->self > client->node_count || link_up(client, greeting, copies->self);
    uint32_t neighbours[YK_MAX_NEIGHBOURS];
    self->neighbour_count = yk_copies_neighbours(copies, neighbours);
    for (uint32_t i = 0; is_linked && i < self->neighbour_count; i++) {
        self->neighbours[i].copy = neighbours[i];
        is_linked = link_up(client, greeting, neighbours[i]);
    }
    return is_linked;
}

void yk_replicated_connect(struct yk_client *client)
{
    struct yk_replicated *self = client->replicated;
    struct yk_goal start = {.call = YK_CALL_START, .needs_answers = true};
    if (!link_all(client))
        return;
    yk_session_say_hello(client, self->identity.copies.self);
    while (yk_round_hold(client, start) && !yk_node_clock_is_known(&self->leaders_clock))
        continue;
    struct yk_arena arena = {0};
    struct yk_span mark = {(const uint8_t *)"times", client->keeps_times};
    client->keeps_times = yk_client_share(client, mark, &arena).size > 0;
    yk_arena_free(&arena);
    /* The leader names what each node did from its own log. */
    self->may_drop = client->options.span == YK_SPAN_OFF && !client->keeps_times;
    the_copy = client;
}

void yk_replicated_post(struct yk_client *client, uint32_t node, struct yk_message *message)
{
    struct yk_replicated *self = client->replicated;
    if (message->type == YK_MESSAGE_BUILD)
        yk_trail_add(&self->trail, (struct yk_label){.call = YK_CALL_BUILD},
                     yk_mix(yk_replicated_mix_build(&message->build), node));
    if (message->type == YK_MESSAGE_QUESTION)
        yk_trail_add(&self->trail, (struct yk_label){.call = YK_CALL_ASK},
                     yk_mix_bytes(yk_mix(node, message->question.kind),
                                  (struct yk_span){(const uint8_t *)message->question.numbers,
                                                   message->question.count * sizeof(uint64_t)}));
    if (self->dry_run) {
        yk_dry_run_post(client, node, message);
    } else if (node == self->identity.copies.self) {
        self->answers_due += message->type != YK_MESSAGE_DROP_BUILD;
        yk_exchange_post(client->exchange, node, message);
    }
}

static yk_status hear_own_node(struct yk_client *client, uint32_t node,
                               const struct yk_message *message)
{
    struct yk_replicated *self = client->replicated;
    switch (message->type) {
    case YK_MESSAGE_REPORT:
        return yk_news_add_report(client, node, message->report);
    case YK_MESSAGE_SPAN:
        yk_news_add_span(client, node, message->span);
        return YK_OK;
    case YK_MESSAGE_OUTPUT:
        yk_news_add_output(client, node, message->text);
        return YK_OK;
    case YK_MESSAGE_WARNING:
        yk_news_add(client, node, message);
        return YK_OK;
    case YK_MESSAGE_WELCOME:
    case YK_MESSAGE_BUILT:
    case YK_MESSAGE_RESPONSE:
        if (self->answers_due == 0)
            return YK_ERR_PROTOCOL;
        self->answers_due--;
        if (self->dry_run)
            yk_dry_run_hear(client, message);
        else
            yk_news_add(client, node, message);
        return YK_OK;
    case YK_MESSAGE_NODE_LOST: /* another copy has ended, which only a round can judge */
        return YK_OK;
    default:
        return YK_ERR_PROTOCOL;
    }
}

yk_status yk_replicated_hear(void *owner, uint32_t peer, const struct yk_message *message)
{
    struct yk_client *client = owner;
    client->progress.has_news |= client->replicated->is_in_round;
    return peer == client->replicated->identity.copies.self ? hear_own_node(client, peer, message)
                                                            : yk_round_hear(client, peer, message);
}

static bool has_sent_all(const void *client)
{
    return !yk_exchange_has_unsent(((const struct yk_client *)client)->exchange);
}

/* A copy that ends early must not pass for one that agrees. This runs after the program's own exit
 * handlers. A program that exits from a signal handler may hold the lock itself. */
__attribute__((destructor)) static void take_leave(void)
{
    struct yk_client *client = the_copy;
    struct timespec deadline;
    if (!client || client->is_cut_off || clock_gettime(CLOCK_REALTIME, &deadline) != 0)
        return;
    deadline.tv_sec += EXIT_PATIENCE_S;
    if (pthread_mutex_timedlock(&client->progress.mutex, &deadline) != 0)
        return;
    struct yk_replicated *self = client->replicated;
    if (!self->is_in_round && !yk_callbacks_are_calling(client)) {
        yk_round_take_leave(client);
        yk_progress_wait(client, has_sent_all, client);
    }
    yk_client_unlock(client);
}
