/* The copies of a program under --replicate, and the one tree that joins them. Copy n runs beside
 * node n. If the launching host is none of the nodes, its copy comes last and has no node. */
#ifndef YK_BASE_COPIES_H
#define YK_BASE_COPIES_H

#include <stdbool.h>
#include <stdint.h>

enum { YK_MAX_NEIGHBOURS = 3 };

struct yk_copies {
    uint32_t self, count; /* copies are numbered from 1 */
    uint32_t leader;      /* the launching host's: the root, and the one that the user sees */
};

/* Places count from the root. The children of place p are 2p + 1 and 2p + 2. */
static inline uint32_t yk_copies_place(const struct yk_copies *copies, uint32_t copy)
{
    return (copy + copies->count - copies->leader) % copies->count;
}

/* 0 if the tree has no such place. */
static inline uint32_t yk_copies_at(const struct yk_copies *copies, uint32_t place)
{
    return place < copies->count ? (place + copies->leader - 1) % copies->count + 1 : 0;
}

/* 0 for the leader. */
static inline uint32_t yk_copies_parent(const struct yk_copies *copies)
{
    uint32_t place = yk_copies_place(copies, copies->self);
    return place ? yk_copies_at(copies, (place - 1) / 2) : 0;
}

/* Fills in the parent, if there is one, and then the children. Returns how many that is. */
static inline uint32_t yk_copies_neighbours(const struct yk_copies *copies,
                                            uint32_t neighbours[YK_MAX_NEIGHBOURS])
{
    uint32_t place = yk_copies_place(copies, copies->self), count = 0;
    if (place > 0)
        neighbours[count++] = yk_copies_parent(copies);
    for (uint32_t child = 2 * place + 1; child <= 2 * place + 2 && child < copies->count; child++)
        neighbours[count++] = yk_copies_at(copies, child);
    return count;
}

/* The neighbour on the way to another copy; or this copy, if it is that one. */
static inline uint32_t yk_copies_towards(const struct yk_copies *copies, uint32_t other)
{
    uint32_t own = yk_copies_place(copies, copies->self), place = yk_copies_place(copies, other);
    if (place == own)
        return other;
    while (place > 2 * own + 2)
        place = (place - 1) / 2;
    return place > 2 * own ? yk_copies_at(copies, place) : yk_copies_parent(copies);
}

#endif
