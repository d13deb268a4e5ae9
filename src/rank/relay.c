#include "rank/relay.h"

enum { DISCARD_BYTES = 16 * 1024 };

/* An end that takes no more bytes may still have some to give, so only reading ends a relay. */
struct relay {
    struct yk_list_node in_relays;
    struct yk_link *near, *far;
    bool waits_for_far, waits_for_near; /* to take bytes */
    bool far_is_deaf, near_is_deaf;
    bool has_ended;
};

static struct relay *relay_of(struct yk_list_node *node)
{
    return YK_CONTAINER_OF(node, struct relay, in_relays);
}

void yk_relays_add(struct yk_list *relays, struct yk_link *near, struct yk_link *far)
{
    struct relay *relay = yk_alloc(sizeof *relay);
    relay->near = near;
    relay->far = far;
    yk_list_append(relays, &relay->in_relays);
}

static yk_status carry_out(struct relay *relay, bool *moved)
{
    struct yk_link *near = relay->near, *far = relay->far;
    uint8_t *bytes = NULL;
    size_t size = 0, done = 0;
    yk_status status = near->window->look(near, false, 0, &bytes, &size);
    if (status == YK_OK && size > 0 && !relay->far_is_deaf)
        relay->far_is_deaf = far->borrower->move(far, true, bytes, size, &done) != YK_OK;
    if (relay->far_is_deaf)
        done = size;
    if (done > 0)
        near->window->advance(near, false, done);
    relay->waits_for_far = done < size;
    *moved |= done > 0;
    return status;
}

/* The ring is not lent, since it has no room for several pieces to be under way. */
static yk_status carry_in(struct relay *relay, bool *moved)
{
    static uint8_t discarded[DISCARD_BYTES];
    struct yk_link *near = relay->near, *far = relay->far;
    uint8_t *room = NULL;
    size_t size = 0, done = 0;
    if (!relay->near_is_deaf)
        relay->near_is_deaf = near->window->look(near, true, 0, &room, &size) != YK_OK;
    if (relay->near_is_deaf) {
        room = discarded;
        size = sizeof discarded;
    }
    yk_status status = size > 0 ? far->ops->read(far, room, size, &done) : YK_OK;
    if (done > 0 && !relay->near_is_deaf)
        near->window->advance(near, true, done);
    relay->waits_for_near = size == 0;
    *moved |= done > 0;
    return status;
}

bool yk_relays_step(struct yk_list *relays)
{
    bool moved = false;
    for (struct yk_list_node *node = relays->first, *next; node; node = next) {
        struct relay *relay = relay_of(node);
        next = node->next;
        /* Inwards first, so that a node's last words reach the program. */
        relay->has_ended = relay->has_ended || carry_in(relay, &moved) != YK_OK ||
                           carry_out(relay, &moved) != YK_OK;
        if (!relay->has_ended || !relay->far->borrower->recall(relay->far))
            continue;
        relay->far->ops->close(relay->far);
        relay->near->ops->close(relay->near);
        yk_list_remove(relays, node);
        free(relay);
        moved = true;
    }
    return moved;
}

/* A dead link that is armed for nothing would forbid every sleep. */
static bool arm(struct yk_sleep *sleep, struct yk_link *link, bool reads, bool writes)
{
    short wishes = (short)((reads ? POLLIN : 0) | (writes ? POLLOUT : 0));
    return !wishes || yk_sleep_add_link(sleep, link, wishes);
}

bool yk_relays_join_sleep(struct yk_list *relays, struct yk_sleep *sleep)
{
    bool may_sleep = true;
    YK_LIST_EACH (node, relays) {
        const struct relay *relay = relay_of(node);
        if (relay->has_ended)
            continue;
        may_sleep &= arm(sleep, relay->near, !relay->waits_for_far, relay->waits_for_near);
        may_sleep &= arm(sleep, relay->far, !relay->waits_for_near, relay->waits_for_far);
    }
    return may_sleep;
}
