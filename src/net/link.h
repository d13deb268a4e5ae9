/* A link: a reliable, ordered stream of bytes in each direction, which never blocks.
 * One thread at a time may use a link. After a failure every call fails. No call raises a signal.
 */
#ifndef YK_NET_LINK_H
#define YK_NET_LINK_H

#include "base/status.h"

#include <poll.h>
#include <stdbool.h>
#include <stddef.h>

struct yk_link;

struct yk_link_ops {
    /* Takes as many bytes as fit, perhaps none. A caller that was refused some offers the same
     * bytes again, though perhaps from another address and with more after them. */
    yk_status (*write)(struct yk_link *link, const void *bytes, size_t size, size_t *taken);

    /* Gives the bytes that have arrived, perhaps none. The end of the stream is YK_ERR_LINK, and
     * comes after every byte that was sent before it. */
    yk_status (*read)(struct yk_link *link, void *bytes, size_t size, size_t *given);

    /* Pushes on what the link has taken but still holds; `drained` says that nothing is left.
     * Until it does, the caller keeps calling this, and sleeps with POLLOUT among its wishes. */
    yk_status (*flush)(struct yk_link *link, bool *drained);

    /* Gets ready for a sleep until the link can be read (POLLIN), written (POLLOUT) or has failed,
     * and fills `entry` for poll(2). Returns false if there is no need to sleep. Either way disarm
     * follows, with the entry as poll left it. Another thread may read and write in between,
     * but may not arm: a link wakes one sleeper. A link that is never armed may not notice that
     * the other end has died. */
    bool (*arm)(struct yk_link *link, short wishes, struct pollfd *entry);
    void (*disarm)(struct yk_link *link, const struct pollfd *entry);

    /* Frees this process's end and sends nothing, so a forked child may close what it inherited.
     * An MPI link, which no child can inherit, tells the other end. */
    void (*close)(struct yk_link *link);
};

/* A link whose bytes lie in memory can lend that memory, so that a device copies straight to or
 * from it. `writing` chooses the direction. */
struct yk_link_window {
    uint8_t *(*memory)(struct yk_link *link, bool writing, size_t *size);

    /* The run of room, or of arrived bytes, that begins `skip` bytes on; perhaps an empty one.
     * When no more room can come because the other end is gone, its last bytes can still be read.
     */
    yk_status (*look)(struct yk_link *link, bool writing, size_t skip, uint8_t **bytes,
                      size_t *size);

    /* As if `size` bytes had been written or read. */
    void (*advance)(struct yk_link *link, bool writing, size_t size);

    /* Asks for as much memory as keeps an accelerator's copies going. It has no effect once either
     * end has tried to write. May be NULL. */
    void (*widen)(struct yk_link *link);
};

/* A link that would have to copy its bytes can borrow the caller's memory instead. */
struct yk_link_borrower {
    /* As a write or a read, but the link may go on using the bytes that it has not yet counted in
     * `done`. So the caller keeps them as they are, and offers them again at the same address,
     * perhaps with more after them, until all are counted. */
    yk_status (*move)(struct yk_link *link, bool writing, uint8_t *bytes, size_t size,
                      size_t *done);

    /* Breaks the link off, and returns whether it has let go of all that it borrowed. Until it has,
     * it must not be closed. */
    bool (*recall)(struct yk_link *link);
};

struct yk_link {
    const struct yk_link_ops *ops;
    const struct yk_link_window *window;     /* or NULL */
    const struct yk_link_borrower *borrower; /* or NULL */
    const int *socket;                       /* if it runs over TCP; else NULL */
};

/* A link within this process that reads back what was written to it, holding `capacity` bytes. */
struct yk_link *yk_link_loopback(size_t capacity);

#endif
