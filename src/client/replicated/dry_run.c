/* A dry run has one real node, which answers for all. It makes each distinct build once. */
#include "client/replicated/replicated.h"

enum { REAL_NODE = 1 };

struct asker {
    uint32_t node;
    uint64_t build;
};

struct real_build {
    uint64_t id;
    struct yk_arena arena;
    struct yk_message answer; /* its frame is empty until that has come */
    struct asker *askers;
    size_t asker_count, asker_capacity;
};

struct yk_dry_run {
    struct yk_table by_request, by_id; /* of struct real_build; both are kept for good */
    uint32_t asked_node;
};

struct yk_dry_run *yk_dry_run_create(void)
{
    return yk_alloc(sizeof(struct yk_dry_run));
}

static void post_for_real(struct yk_client *client, struct yk_message *message)
{
    client->replicated->answers_due++;
    yk_exchange_post(client->exchange, REAL_NODE, message);
}

static uint64_t real_id_of(const struct yk_dry_run *self, uint64_t id)
{
    const struct real_build *real = yk_table_find(&self->by_id, id);
    return real ? real->id : id;
}

static void answer_askers(struct yk_client *client, struct real_build *real)
{
    for (size_t i = 0; i < real->asker_count; i++) {
        real->answer.built.build = real->askers[i].build;
        yk_news_add(client, real->askers[i].node, &real->answer);
    }
    real->asker_count = 0;
}

/* The real node's own builds are always made, since its launches name them. */
static void build(struct yk_client *client, uint32_t node, struct yk_message message)
{
    struct yk_dry_run *self = client->replicated->dry_run;
    struct yk_build_request *request = &message.build;
    request->inputs = yk_duplicate(request->inputs, request->input_count * sizeof(uint64_t));
    for (uint32_t i = 0; i < request->input_count; i++)
        request->inputs[i] = real_id_of(self, request->inputs[i]);
    uint64_t key = yk_replicated_mix_build(request);
    struct real_build *alike = yk_table_find(&self->by_request, key), *real = alike;
    if (!alike || node == REAL_NODE) {
        real = yk_alloc(sizeof *real);
        real->id = request->build;
        post_for_real(client, &message);
    }
    if (!alike)
        yk_table_insert(&self->by_request, key, real);
    free(request->inputs);
    yk_table_insert(&self->by_id, request->build, real);
    real->askers =
        yk_grow(real->askers, &real->asker_capacity, real->asker_count + 1, sizeof *real->askers);
    real->askers[real->asker_count++] = (struct asker){node, request->build};
    if (real->answer.frame.size > 0)
        answer_askers(client, real);
}

void yk_dry_run_post(struct yk_client *client, uint32_t node, struct yk_message *message)
{
    struct yk_dry_run *self = client->replicated->dry_run;
    if (message->type == YK_MESSAGE_BUILD) {
        build(client, node, *message);
    } else if (message->type == YK_MESSAGE_QUESTION) {
        self->asked_node = node;
        message->question.build = real_id_of(self, message->question.build);
        post_for_real(client, message);
    } else if (message->type == YK_MESSAGE_HELLO) {
        post_for_real(client, message);
    }
}

void yk_dry_run_hear(struct yk_client *client, const struct yk_message *answer)
{
    struct yk_dry_run *self = client->replicated->dry_run;
    if (answer->type == YK_MESSAGE_RESPONSE)
        yk_news_add(client, self->asked_node, answer);
    for (uint32_t node = 1; answer->type == YK_MESSAGE_WELCOME && node <= client->node_count;
         node++) {
        struct yk_message welcome = *answer;
        welcome.welcome.identity = yk_span_of_text(client->nodes[node].name);
        if (node != REAL_NODE)
            welcome.welcome.problem.size = 0;
        yk_news_add(client, node, &welcome);
    }
    struct real_build *real =
        answer->type == YK_MESSAGE_BUILT ? yk_table_find(&self->by_id, answer->built.build) : NULL;
    if (!real)
        return;
    yk_message_keep(answer, &real->arena, &real->answer);
    answer_askers(client, real);
}
