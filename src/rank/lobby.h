/* Links that wait for another to come, oldest first. Nobody reads them meanwhile, which holds their
 * writers back. A lobby is a list, and all zeros is an empty one. */
#ifndef YK_RANK_LOBBY_H
#define YK_RANK_LOBBY_H

#include "base/list.h"
#include "net/connect.h"

void yk_lobby_add(struct yk_list *lobby, const struct yk_greeting *greeting, struct yk_link *link);

/* Takes out the first link whose greeting `fits` this one, and leaves its greeting in `found`; or
 * returns NULL. */
struct yk_link *yk_lobby_take(struct yk_list *lobby, const struct yk_greeting *greeting,
                              bool (*fits)(const struct yk_greeting *, const struct yk_greeting *),
                              struct yk_greeting *found);

#endif
