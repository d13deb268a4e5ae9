/* The figures of a node that `yoke status` shows. They lie in memory that the node's processes
 * share, and each worker writes to a seat of its own. */
#ifndef YK_NODE_BOARD_H
#define YK_NODE_BOARD_H

#include "wire/message.h"

#include <stdatomic.h>

struct yk_board;

struct yk_seat {
    _Alignas(64) _Atomic uint64_t clients; /* a cache line for each worker */
    _Atomic uint64_t buffer_bytes;
    /* These stay when the seat is given back, and its next worker counts on. */
    _Atomic uint64_t clients_served, launches, bytes_sent, bytes_received;
    atomic_bool has_heard_hello;
    bool is_taken;
};

/* Lasts as long as the process, and is shared with its later children. NULL for lack of memory. */
struct yk_board *yk_board_open(void);

/* Only the process that opened the board calls these two. NULL when every seat is taken. */
struct yk_seat *yk_board_take_seat(struct yk_board *board);
void yk_board_give_seat(struct yk_seat *seat);

struct yk_census yk_board_census(const struct yk_board *board);

/* A figure has one writer, so this needs no locked instruction. Negative amounts wrap round. */
static inline void yk_seat_add(_Atomic uint64_t *figure, uint64_t amount)
{
    atomic_store_explicit(figure, atomic_load_explicit(figure, memory_order_relaxed) + amount,
                          memory_order_relaxed);
}

#endif
