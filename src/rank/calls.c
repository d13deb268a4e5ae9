#include "rank/calls.h"

#include "net/listener.h"
#include "net/socket.h"

struct caller {
    struct yk_list_node in_callers;
    struct yk_heard_call heard;
    size_t call_size, verdict_size;
};

enum outcome { PENDING, COMPLETE, MALFORMED };

yk_status yk_calls_open(struct yk_calls *self, const struct yk_copy_identity *identity,
                        struct yk_panel *panel, struct yk_error *error)
{
    struct yk_address address = {.is_local = true};
    yk_switchboard_name(identity, address.host, YK_ADDRESS_MAX_LOCAL_NAME + 1);
    int listener;
    yk_status status = yk_listener_open(&address, &listener, error);
    if (status != YK_OK)
        return status;
    *self = (struct yk_calls){identity->copies, panel, yk_panel_plug(panel, listener), {0}};
    if (!self->listener)
        return YK_FAIL(error, YK_ERR_SYSTEM,
                       "cannot wait for a copy's calls; raise fs.epoll.max_user_watches");
    return YK_OK;
}

static void admit_callers(struct yk_calls *self)
{
    for (int socket; (socket = yk_plug_accept(self->listener)) >= 0;) {
        if (!yk_socket_peer_is_this_user(socket)) {
            yk_socket_close(socket);
            continue;
        }
        struct yk_link *plug = yk_panel_plug(self->panel, socket);
        if (!plug)
            continue;
        struct caller *caller = yk_alloc(sizeof *caller);
        caller->heard.plug = plug;
        yk_list_append(&self->callers, &caller->in_callers);
    }
}

/* Reads until `*filled` is `size`, or nothing more has come. */
static yk_status fill(struct yk_link *plug, void *bytes, size_t size, size_t *filled)
{
    for (size_t given = 1; given > 0 && *filled < size; *filled += given) {
        yk_status status = plug->ops->read(plug, (char *)bytes + *filled, size - *filled, &given);
        if (status != YK_OK)
            return status;
    }
    return YK_OK;
}

static enum outcome hear(const struct yk_copies *copies, struct caller *caller)
{
    struct yk_heard_call *heard = &caller->heard;
    const struct yk_switchboard_call *call = &heard->call;
    if (fill(heard->plug, &heard->call, sizeof *call, &caller->call_size) != YK_OK)
        return MALFORMED;
    if (caller->call_size < sizeof *call)
        return PENDING;
    switch (call->kind) {
    case YK_CALL_LINE:
        return call->other >= 1 && call->other <= copies->count && call->other != copies->self
                   ? COMPLETE
                   : MALFORMED;
    case YK_CALL_OVERSIGHT:
        return copies->self == copies->leader ? COMPLETE : MALFORMED;
    case YK_CALL_VERDICT:
        if (fill(heard->plug, heard->verdict, sizeof heard->verdict, &caller->verdict_size) ==
                YK_OK &&
            caller->verdict_size < sizeof heard->verdict)
            return PENDING;
        return heard->verdict[0] ? COMPLETE : MALFORMED;
    default:
        return MALFORMED;
    }
}

bool yk_calls_take(struct yk_calls *self, struct yk_heard_call *heard)
{
    admit_callers(self);
    for (struct yk_list_node *node = self->callers.first, *next; node; node = next) {
        struct caller *caller = YK_CONTAINER_OF(node, struct caller, in_callers);
        next = node->next;
        enum outcome outcome = hear(&self->copies, caller);
        if (outcome == PENDING)
            continue;
        if (outcome == COMPLETE)
            *heard = caller->heard;
        else
            caller->heard.plug->ops->close(caller->heard.plug);
        yk_list_remove(&self->callers, node);
        free(caller);
        if (outcome == COMPLETE)
            return true;
    }
    return false;
}
