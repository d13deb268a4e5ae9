/* One connection at a door, from accept to answer. Nothing here blocks. */
#ifndef YK_NET_CALLER_H
#define YK_NET_CALLER_H

#include "net/greeting.h"
#include "net/socket.h"

struct yk_door_rules {
    bool is_local;
    bool encrypted_only;
    struct yk_key key;
    bool (*has_room)(void *owner, const struct yk_greeting *greeting); /* or NULL */
    void *owner;
};

/* Start with `socket` and `since`, and zeros elsewhere. */
struct yk_caller {
    int socket;
    uint64_t since;
    struct yk_tls *tls; /* made when a remote caller first speaks */
    struct yk_descriptors descriptors;
    uint8_t heard[YK_GREETING_SIZE];
    size_t heard_size, answered_size;
    bool is_judged;
    enum yk_verdict verdict;
    struct yk_greeting greeting;
};

enum yk_caller_outcome { YK_CALLER_PENDING, YK_CALLER_ARRIVED, YK_CALLER_DISMISSED };

/* What to poll its socket for. */
short yk_caller_events(const struct yk_caller *caller);

/* Goes as far as the socket allows. Unless it is still pending, the caller is then to be closed. */
enum yk_caller_outcome yk_caller_serve(struct yk_caller *caller, const struct yk_door_rules *rules,
                                       struct yk_arrival *arrival);

/* Sends nothing. */
void yk_caller_close(struct yk_caller *caller);

#endif
