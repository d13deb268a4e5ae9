/* The planner's dealings with the directory: gets the bytes of a use to a memory, orders an
 * instruction after the earlier users of those bytes, and records what it did to them. */
#ifndef YK_PLAN_PLACEMENT_H
#define YK_PLAN_PLACEMENT_H

#include "plan/planner.h"

void yk_placement_declare(struct yk_planner *planner, const struct yk_record *record);
void yk_placement_forget(struct yk_planner *planner, uint64_t buffer);
void yk_placement_lose(struct yk_planner *planner, uint32_t node);
void yk_placement_settle(struct yk_planner *planner, const struct yk_record *outcome);

struct yk_buffer_entry *yk_placement_buffer(const struct yk_planner *planner, uint64_t id);

/* A number that no other buffer has had. */
uint64_t yk_placement_new_alias(struct yk_planner *planner);

/* A replica that holds only these bytes, in a memory that has none. */
struct yk_replica *yk_placement_allocate(struct yk_planner *planner, struct yk_buffer_entry *buffer,
                                         struct yk_memory memory, uint64_t start, uint64_t end);

/* Frees it after all its uses. Whatever only it has is gone. */
void yk_placement_release(struct yk_planner *planner, struct yk_replica *replica);

/* Gives back the pages of a replica on the host, if none of its bytes is current. */
bool yk_placement_discard_if_stale(struct yk_planner *planner, struct yk_replica *replica);

/* Allocates it, whole, if the memory has none. */
struct yk_replica *yk_placement_replica(struct yk_planner *planner, struct yk_buffer_entry *buffer,
                                        struct yk_memory memory);

/* Allocates, and fetches what the use needs and the memory lacks; fetches wait for instruction
 * `after` of that node too. Returns the replica, and the access that the instruction must carry. */
struct yk_replica *yk_placement_prepare(struct yk_planner *planner, const struct yk_use *use,
                                        struct yk_memory memory, uint64_t after,
                                        enum yk_access *access);

/* Emits the transfer of a supply to the same bytes of `target`, and returns the receive. */
uint64_t yk_placement_carry(struct yk_planner *planner, const struct yk_supply *supply,
                            struct yk_replica *target, uint64_t after);

/* Returns whether the use reads a copy that is not confirmed, and leaves it a copy. */
bool yk_placement_depend(const struct yk_replica *replica, const struct yk_use *use,
                         struct yk_dependencies *dependencies);
void yk_placement_note(struct yk_planner *planner, struct yk_replica *replica,
                       const struct yk_use *use, uint64_t instruction, uint64_t chain);

/* Emits a transfer of bytes that `source` holds, to the receiver that the caller has set up.
 * Returns the number of the send. */
uint64_t yk_placement_send(struct yk_planner *planner, struct yk_replica *source,
                           struct yk_use *use, struct yk_dependencies *before_receive,
                           struct yk_instruction *receive);

#endif
