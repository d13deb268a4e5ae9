/* The directory: for each root buffer and each memory that has a replica of it, which bytes are
 * current there, who wrote them last and who has read them since. It records planned copies, not
 * arrivals. Writers and readers are instructions of the replica's own node. */
#ifndef YK_PLAN_DIRECTORY_H
#define YK_PLAN_DIRECTORY_H

#include "base/list.h"
#include "model/intervals.h"
#include "plan/emitter.h"

struct yk_replica {
    struct yk_list_node in_buffer;
    struct yk_memory memory;
    struct yk_intervals bytes;
    size_t prune_at; /* the number of intervals at which history is folded */
};

struct yk_buffer_entry {
    uint64_t id, size;
    bool host_is_seed;
    struct yk_list replicas;
};

/* Bytes of a buffer that one replica can supply; no replica, if nobody ever wrote them. */
struct yk_supply {
    struct yk_replica *replica;
    struct yk_region region;
};

struct yk_supplies {
    struct yk_supply *items;
    size_t count, capacity;
};

struct yk_buffer_entry *yk_directory_create(uint64_t id, uint64_t size);
void yk_directory_destroy(struct yk_buffer_entry *buffer);

struct yk_replica *yk_directory_find_replica(const struct yk_buffer_entry *buffer,
                                             struct yk_memory memory);

/* A replica with no current bytes, whose every use will follow instruction `allocation`. */
struct yk_replica *yk_directory_add_replica(struct yk_buffer_entry *buffer, struct yk_memory memory,
                                            uint64_t allocation);

/* Every region below must be tracked row by row: see yk_region_tracked. */

/* Says where `node` best gets the bytes of `region`, leaving out those that `holder` has, if there
 * is one. Rows that lie evenly and come from one replica are one supply. */
void yk_directory_locate(const struct yk_buffer_entry *buffer, const struct yk_region *region,
                         uint32_t node, const struct yk_replica *holder,
                         struct yk_supplies *supplies);

bool yk_directory_holds(const struct yk_replica *replica, const struct yk_region *region);
bool yk_directory_is_stale(const struct yk_replica *replica);

/* Adds what an instruction must wait for before it reads, or writes, the region. */
void yk_directory_depend(const struct yk_replica *replica, const struct yk_region *region,
                         bool writes, struct yk_dependencies *dependencies);

/* A reader replaces an earlier one of the same chain, unless the chain is 0. These calls may emit
 * joins, to keep the history small. */
void yk_directory_note_read(struct yk_replica *replica, const struct yk_region *region,
                            uint64_t reader, uint64_t chain, struct yk_emitter *emitter);

/* New contents: every other replica of these bytes becomes stale. */
void yk_directory_note_write(struct yk_buffer_entry *buffer, struct yk_replica *replica,
                             const struct yk_region *region, uint64_t writer,
                             struct yk_emitter *emitter);

/* The same, for just those bytes of a run that are current in the replica. */
void yk_directory_note_rewrite(struct yk_buffer_entry *buffer, struct yk_replica *replica,
                               const struct yk_region *run, uint64_t writer,
                               struct yk_emitter *emitter);

/* The replica is written, but no other changes: it gains a current copy, or stays stale. */
void yk_directory_note_copy(struct yk_replica *replica, const struct yk_region *region,
                            uint64_t writer, bool current, struct yk_emitter *emitter);

#endif
