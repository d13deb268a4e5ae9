/* The `xfrm state add` and `xfrm policy add` lines of `ip -batch`. */
#ifndef IPSEC_CONFIG_CONFIG_H
#define IPSEC_CONFIG_CONFIG_H

#include "tunnels.h"

enum { MOST_CONFIG_BYTES = 64 << 20 };

/* With `is_mirrored`, the text is the peer's, and its directions are swapped. The caller frees the
 * tunnels in any case. On failure, `error` has the line and the cause, and nothing of the text. */
bool config_parse(const char *text, size_t size, bool is_mirrored, struct tunnels *tunnels,
                  char *error);

#endif
