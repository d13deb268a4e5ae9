#include "rank/lobby.h"

struct guest {
    struct yk_list_node in_lobby;
    struct yk_greeting greeting;
    struct yk_link *link;
};

void yk_lobby_add(struct yk_list *lobby, const struct yk_greeting *greeting, struct yk_link *link)
{
    struct guest *guest = yk_alloc(sizeof *guest);
    guest->greeting = *greeting;
    guest->link = link;
    yk_list_append(lobby, &guest->in_lobby);
}

struct yk_link *yk_lobby_take(struct yk_list *lobby, const struct yk_greeting *greeting,
                              bool (*fits)(const struct yk_greeting *, const struct yk_greeting *),
                              struct yk_greeting *found)
{
    YK_LIST_EACH (node, lobby) {
        struct guest *guest = YK_CONTAINER_OF(node, struct guest, in_lobby);
        if (!fits(&guest->greeting, greeting))
            continue;
        struct yk_link *link = guest->link;
        *found = guest->greeting;
        yk_list_remove(lobby, node);
        free(guest);
        return link;
    }
    return NULL;
}
