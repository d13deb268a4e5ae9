/* Counts the bytes that a client holds on this node's devices, and keeps them within its limit. */
#include "node/session.h"

#include "model/room.h"

static struct yk_session *session_of(struct yk_allowance *allowance)
{
    return YK_CONTAINER_OF(allowance, struct yk_session, allowance);
}

/* Only once, since a program may well try again and again until there is room. */
static void explain_refusal(struct yk_session *session, uint64_t size)
{
    if (session->has_met_limit)
        return;
    session->has_met_limit = true;
    uint64_t limit = session->allowance.limit;
    char *text = yk_room_explain((struct yk_room){limit, session->buffer_bytes}, size,
                                 limit == session->worker->config->memory_limit);
    yk_session_tell(
        session, &(struct yk_message){.type = YK_MESSAGE_WARNING, .text = yk_span_of_text(text)});
    free(text);
}

static void count(struct yk_session *session, uint64_t change)
{
    session->buffer_bytes += change;
    yk_seat_add(&session->worker->seat->buffer_bytes, change);
}

static bool take(struct yk_allowance *allowance, uint64_t size)
{
    struct yk_session *session = session_of(allowance);
    bool fits = size <= allowance->limit - session->buffer_bytes;
    if (fits)
        count(session, size);
    else if (allowance->limit != UINT64_MAX)
        explain_refusal(session, size);
    return fits;
}

static void give_back(struct yk_allowance *allowance, uint64_t size)
{
    count(session_of(allowance), -size);
}

void yk_allowance_open(struct yk_session *session, uint64_t clients_limit)
{
    uint64_t nodes_limit = session->worker->config->memory_limit;
    session->allowance = (struct yk_allowance){
        YK_MIN(clients_limit ? clients_limit : UINT64_MAX, nodes_limit ? nodes_limit : UINT64_MAX),
        take, give_back};
}

bool yk_allowance_could_hold(struct yk_session *session, uint64_t size)
{
    if (size > session->allowance.limit)
        explain_refusal(session, size);
    return size <= session->allowance.limit;
}
