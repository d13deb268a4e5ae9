/* Where a node listens: HOST:PORT, [IPV6]:PORT, or @NAME for a local socket. The nodes of a
 * job are all reached through one local socket, and tell each other apart as TITLE@NAME. */
#ifndef YK_NET_ADDRESS_H
#define YK_NET_ADDRESS_H

#include "base/status.h"

#include <stdbool.h>

enum { YK_ADDRESS_TEXT_SIZE = 272, YK_ADDRESS_MAX_LOCAL_NAME = 107 };

struct yk_address {
    bool is_local;  /* an abstract Unix socket, whose links are shared memory */
    char host[256]; /* without the @ or the brackets */
    uint16_t port;
};

yk_status yk_address_parse(const char *text, struct yk_address *address, struct yk_error *error);
void yk_address_format(const struct yk_address *address, char text[YK_ADDRESS_TEXT_SIZE]);

/* What to call the node in messages: its title, or else the whole text. Free the result. */
char *yk_address_title(const char *text);

#endif
