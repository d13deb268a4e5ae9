/* Questions to the nodes' drivers, from the client's side. */
#include "client/state.h"

struct open_question {
    struct yk_list_node in_client;
    uint32_t node;
    struct yk_arena *arena;
    struct yk_response *response;
    bool is_settled;
};

static struct open_question *question_of(struct yk_list_node *node)
{
    return YK_CONTAINER_OF(node, struct open_question, in_client);
}

static bool is_settled(const void *question)
{
    return ((const struct open_question *)question)->is_settled;
}

yk_status yk_client_ask(struct yk_client *client, const struct yk_client_device *device,
                        struct yk_question question, struct yk_arena *arena,
                        struct yk_response *response)
{
    struct open_question open = {.node = device->memory.node, .arena = arena, .response = response};
    question.id = yk_client_new_id(client);
    question.device = device->memory.device;
    *response = (struct yk_response){.id = question.id, .status = YK_ERR_LINK};
    if (client->is_cut_off || yk_session_has_lost(client, open.node))
        return YK_ERR_LINK;
    yk_list_append(&client->questions, &open.in_client);
    yk_session_expect(client, open.node, 1);
    yk_session_post(client, open.node,
                    &(struct yk_message){.type = YK_MESSAGE_QUESTION, .question = question});
    yk_waits_for_answer(client, is_settled, &open);
    yk_session_expect(client, open.node, -1);
    yk_list_remove(&client->questions, &open.in_client);
    return response->status;
}

yk_status yk_questions_hear(struct yk_client *client, uint32_t node,
                            const struct yk_message *message)
{
    YK_LIST_EACH (item, &client->questions) {
        struct open_question *open = question_of(item);
        if (open->node != node || open->response->id != message->response.id || open->is_settled)
            continue;
        struct yk_message kept;
        yk_message_keep(message, open->arena, &kept);
        *open->response = kept.response;
        open->is_settled = client->progress.has_news = true;
        return YK_OK;
    }
    return YK_ERR_PROTOCOL;
}

void yk_questions_fail_on_node(struct yk_client *client, uint32_t node)
{
    YK_LIST_EACH (item, &client->questions)
        question_of(item)->is_settled |= question_of(item)->node == node;
}
