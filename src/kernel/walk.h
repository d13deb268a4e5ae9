/* A walk through one kernel, into which all calls have been inlined. It gives each integer and
 * pointer a term and each block a guard, and notes the accesses to buffers. */
#ifndef YK_KERNEL_WALK_H
#define YK_KERNEL_WALK_H

#include "kernel/flow.h"

#include <llvm-c/Target.h>

/* Address spaces of the SPIR targets. */
enum { YK_PRIVATE, YK_GLOBAL, YK_CONSTANT, YK_LOCAL, YK_GENERIC };

enum { YK_MAX_LANES = 16 };

/* A pointer's lanes: the parameter that it comes from, and its distance in bytes from that. */
enum { YK_LANE_BASE, YK_LANE_OFFSET };
enum { YK_BASE_BITS = 16, YK_BASE_OTHER = 0xffff };

/* A term for each element. What is not made of integers or a pointer has none. */
struct yk_value {
    uint32_t count;
    yk_node lanes[YK_MAX_LANES];
};

enum yk_access_kind { YK_LOADS, YK_MAY_STORE, YK_STORES };

struct yk_access_note {
    uint32_t argument;
    enum yk_access_kind kind;
    yk_node offset; /* of 64 bits */
    yk_guard guard; /* within the loops that are still being walked */
    uint32_t bytes, grain;
    uint32_t line;
    bool is_volatile;
};

struct yk_loop_note {
    uint32_t parent;
    yk_node runs;
    uint64_t cost;
};

struct yk_walk {
    struct yk_arena scratch, *arena;
    LLVMValueRef function;
    LLVMTargetDataRef layout;
    uint32_t pointer_bits;
    struct yk_terms terms;
    struct yk_logic logic;
    struct yk_flow flow;
    struct yk_table values;
    struct yk_table fixed_structs; /* the parameters passed by value that nothing changes */

    LLVMValueRef instruction;
    yk_guard guard;
    uint32_t loop, depth;
    uint64_t steps;
    uint32_t fence_line; /* of the first fence on global memory, or 0 */

    struct yk_access_note *accesses;
    size_t access_count, access_capacity;
    struct yk_loop_note *loops;
    size_t loop_count, loop_capacity;

    struct yk_footprint *footprint;
    struct yk_formulas *formulas;
};

/* walk.c */

/* Walks the blocks of a loop, or with NULL those of the function. A header's values are set. */
void yk_walk_blocks(struct yk_walk *walk, struct yk_block *header);

/* The guard and a phi's value over the edges into a block that return to it, or over the others. */
yk_guard yk_walk_arrivals(struct yk_walk *walk, const struct yk_block *block, bool returning);
struct yk_value yk_walk_merge(struct yk_walk *walk, const struct yk_block *block, LLVMValueRef phi,
                              bool returning);

uint32_t yk_walk_line(const struct yk_walk *walk);

/* The obstacle on the earliest line is kept. */
void yk_walk_obstruct(struct yk_walk *walk, uint32_t line, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* loops.c */

void yk_walk_loop(struct yk_walk *walk, struct yk_block *header);

/* trips.c */

/* The trips of a loop that goes on while the atom is `holds`; NULL if that sets no limit. */
yk_node yk_walk_trips(struct yk_walk *walk, yk_node counter, yk_node atom, bool holds);

/* recurrence.c */

/* What a trial round showed of a value that a loop carries. */
struct yk_recurrence {
    yk_node first, before, after;
    yk_guard again;
    uint32_t fresh; /* data and counters from this number on differ from round to round */
};

yk_node yk_walk_solve(struct yk_walk *walk, const struct yk_recurrence *recurrence,
                      yk_node counter);

/* values.c */

struct yk_value yk_walk_any(struct yk_walk *walk, LLVMTypeRef type);
struct yk_value yk_walk_value(struct yk_walk *walk, LLVMValueRef value);
struct yk_value yk_walk_operand(struct yk_walk *walk, unsigned index);
void yk_walk_set(struct yk_walk *walk, LLVMValueRef value, const struct yk_value *terms);
struct yk_value yk_walk_instruction(struct yk_walk *walk);

/* By the test of the instruction at hand. */
yk_node yk_walk_compare(struct yk_walk *walk, yk_node a, yk_node b, bool is_always_signed);

LLVMTypeRef yk_type_element(LLVMTypeRef type);
uint32_t yk_type_lanes(LLVMTypeRef type);
bool yk_type_is_pointer(LLVMTypeRef type);

/* Of an instruction or a constant expression; LLVMUnreachable for anything else. */
LLVMOpcode yk_value_opcode(LLVMValueRef value);

/* pointers.c */

struct yk_origins {
    uint32_t count;
    uint32_t *arguments;   /* buffers */
    bool is_wild;          /* it may come from memory or an integer */
    bool is_other;         /* it may be null, or point to memory that is no buffer */
    LLVMValueRef variable; /* one of the program's that it may point to, and that can change */
    LLVMValueRef table;    /* the same, of those that are constant */
};

struct yk_origins yk_walk_origins(struct yk_walk *walk, LLVMValueRef pointer);
const char *yk_walk_pointer_name(struct yk_walk *walk, LLVMValueRef pointer);
bool yk_walk_may_be_shared(struct yk_walk *walk, LLVMValueRef pointer);
bool yk_pointer_is_only_read(LLVMValueRef pointer);
struct yk_value yk_walk_index(struct yk_walk *walk);
struct yk_value yk_walk_compare_pointers(struct yk_walk *walk);
struct yk_value yk_walk_pointer_to_integer(struct yk_walk *walk);

/* memory.c */

/* An access of `count` items, or one if that is NULL, `stride` bytes apart from `offset` on. */
struct yk_transfer {
    enum yk_access_kind kind;
    uint64_t bytes, grain;
    uint64_t padding; /* bytes after each item that a driver may take with it */
    yk_node offset, count, stride;
};

void yk_walk_access(struct yk_walk *walk, LLVMValueRef pointer, struct yk_transfer transfer);
struct yk_transfer yk_walk_transfer_of(struct yk_walk *walk, enum yk_access_kind kind,
                                       LLVMTypeRef type);
void yk_walk_access_anywhere(struct yk_walk *walk, LLVMValueRef pointer);
void yk_walk_access_everything(struct yk_walk *walk, enum yk_access_kind kind);
void yk_walk_atomic(struct yk_walk *walk, LLVMValueRef pointer, const char *name);
struct yk_value yk_walk_load(struct yk_walk *walk);
void yk_walk_store(struct yk_walk *walk);

/* unset.c */

/* YK_STORES, or YK_MAY_STORE if some of the bytes may have been given no value. */
enum yk_access_kind yk_walk_kind_of_store(struct yk_walk *walk, LLVMValueRef stored);
enum yk_access_kind yk_walk_kind_of_copy(struct yk_walk *walk, LLVMValueRef source);

/* calls.c and builtins.c */

struct yk_callee {
    char name[64];          /* as in the source */
    const char *parameters; /* as they are mangled; empty if the name is not */
};

struct yk_value yk_walk_call(struct yk_walk *walk);

/* These return false if the callee is not of their kind. */
bool yk_walk_work_item_function(struct yk_walk *walk, const struct yk_callee *callee,
                                struct yk_value *result);
bool yk_walk_integer_function(struct yk_walk *walk, const struct yk_callee *callee,
                              struct yk_value *result);

/* talk.c */

/* Of the instruction at hand. */
bool yk_walk_is_volatile(const struct yk_walk *walk);
void yk_walk_fence(struct yk_walk *walk);

/* After the walk: obstructs a kernel that may read what its other work-groups write. */
void yk_walk_blame_talk(struct yk_walk *walk);

/* variables.c */

/* After the walk: obstructs a kernel that depends on one device's copy of a variable. */
void yk_walk_blame_variables(struct yk_walk *walk);

/* bounds.c */

/* Whether the launch limits the term, whatever the data, where the guard holds. A guess, which only
 * decides whether the term is worth evaluating. */
bool yk_walk_is_bounded(struct yk_walk *walk, yk_node node, yk_guard guard);

/* sites.c */

/* Fills the formulas from the notes. False if they would be too large. */
bool yk_walk_conclude(struct yk_walk *walk);

#endif
