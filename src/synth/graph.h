/* A kernel as dataflow. Cells compute on bit vectors, and lie in bodies: the kernel's own, and one
 * for each loop. Every work-item passes every cell of a body, in order; a branch only decides which
 * values are chosen, and which accesses and loops are enabled. A cell in no body has one value for
 * the whole launch. */
#ifndef YK_SYNTH_GRAPH_H
#define YK_SYNTH_GRAPH_H

#include "base/alloc.h"
#include "base/arena.h"
#include "base/table.h"
#include "model/circuit.h"

enum yk_cell_kind {
    /* Sources. */
    YK_CELL_CONSTANT, /* `number`, with zeros above */
    YK_CELL_SETTING,  /* the word `number` */
    YK_CELL_ID,       /* `number` is a yk_id */
    YK_CELL_CARRIED,  /* `origin` in the first iteration, and then what `next` was */
    YK_CELL_FIXED,    /* `origin`, of the body around */
    YK_CELL_ACTIVE,   /* whether the work-item is still in a loop that its group is in */
    YK_CELL_RESULT,   /* of the loop that is its input: `origin` in the last iteration */

    /* Wiring. */
    YK_CELL_SLICE,  /* from the bit `number` */
    YK_CELL_JOIN,   /* high, low */
    YK_CELL_EXTEND, /* by the sign */

    /* Fixed latency. A `number` of 1 means that the integers have a sign. */
    YK_CELL_ADD,
    YK_CELL_SUBTRACT,
    YK_CELL_MULTIPLY,
    YK_CELL_AND,
    YK_CELL_OR,
    YK_CELL_XOR,
    YK_CELL_SHIFT_LEFT,
    YK_CELL_SHIFT_RIGHT,
    YK_CELL_EQUAL,
    YK_CELL_LESS,
    YK_CELL_SELECT,    /* condition, then, else */
    YK_CELL_LOOK_UP,   /* the piece of `storage` with that index */
    YK_CELL_DIVIDE,    /* gives the remainder above the quotient */
    YK_CELL_NORMALISE, /* counts the leading zeros of a number that is not 0 */
    YK_CELL_FLOAT_ADD,
    YK_CELL_FLOAT_MULTIPLY,
    YK_CELL_FLOAT_FMA,
    YK_CELL_FLOAT_DIVIDE,
    YK_CELL_FLOAT_SQRT,
    YK_CELL_FLOAT_COMPARE,
    YK_CELL_FLOAT_CONVERT,
    YK_CELL_FROM_INTEGER,
    YK_CELL_TO_INTEGER,

    /* Stations, whose latency varies. */
    YK_CELL_ACCESS, /* enable, address, and data unless it loads; `number` is a yk_deed */
    YK_CELL_BARRIER,
    YK_CELL_LOOP, /* enable, and once captured the origins of the carried and the fixed cells */
    YK_CELL_END,  /* of a loop: whether to go round again, the next values, and the results */
    YK_CELL_KIND_COUNT
};

enum yk_id {
    YK_ID_GLOBAL,
    YK_ID_LOCAL = 3,
    YK_ID_GROUP = 6,
    YK_ID_ITEM_SLOT = 9,
    YK_ID_GROUP_SLOT
};

/* As yoke_access.v numbers them. */
enum yk_deed {
    YK_DEED_LOAD,
    YK_DEED_STORE,
    YK_DEED_ADD,
    YK_DEED_AND,
    YK_DEED_OR,
    YK_DEED_XOR,
    YK_DEED_MIN,
    YK_DEED_MAX,
    YK_DEED_UNSIGNED_MIN,
    YK_DEED_UNSIGNED_MAX,
    YK_DEED_COMPARE_EXCHANGE
};

struct yk_cells {
    struct yk_cell **items;
    size_t count, capacity;
};

/* Arrays that no access can reach together with any other. */
struct yk_storage {
    uint32_t number;
    const char *name;
    enum yk_storage_kind {
        YK_STORAGE_TABLE,   /* constants of the program */
        YK_STORAGE_BUFFERS, /* each load has a stream or cache, and the stores have one stream */
        YK_STORAGE_CACHED,  /* buffers with one cache for all */
        YK_STORAGE_LOCAL,
        YK_STORAGE_PRIVATE
    } kind;
    uint32_t bytes;    /* on the chip, for each slot */
    uint8_t *contents; /* of a table */
    struct yk_storage *next;

    /* By the pass that plans memories. */
    bool is_written, has_atomics;
    uint32_t port_count, word_bytes, banks;
};

struct yk_cell {
    enum yk_cell_kind kind;
    uint32_t id, bits, line;
    const char *name; /* in the source, or NULL */
    uint64_t number;
    uint32_t input_count;
    struct yk_cell **inputs;
    struct yk_body *body;
    struct yk_cell *origin, *next;
    struct yk_body *loop; /* of a LOOP */
    struct yk_storage *storage;

    /* Of an ACCESS. One that is `ordered`, as an atomic is, has an epoch of its own, and accesses
     * of different epochs keep their order. */
    uint32_t bytes, epoch;
    bool is_ordered;
    enum { YK_BY_PORT, YK_BY_STREAM, YK_BY_CACHE } way;
    uint32_t port; /* of its storage, or else among the datapath's readers */

    bool is_live;
    /* Where its value is first there. A station lies before that segment. */
    uint32_t segment, stage, ripple;
    uint32_t first_use, last_use; /* segments */
};

/* A body is segments of fixed latency, with stations side by side between each and the next. */
struct yk_segment {
    uint32_t stages;
    uint32_t latency, room; /* of the stations after it: usual cycles, and work-items they hold */
};

/* Takes values past the stations and segments that have no use for them. */
struct yk_bypass {
    uint32_t from, to, depth;
    struct yk_cells cells;
    struct yk_bypass *next;
};

struct yk_body {
    struct yk_body *outer, *next; /* `next` lists them all, each loop before those in it */
    uint32_t depth, line;
    bool has_barrier;
    struct yk_cell *station, *end, *active;
    struct yk_cells cells;                   /* the live ones, each after its inputs */
    struct yk_cells carried, fixed, results; /* the results lie in the body around */
    struct yk_cells accesses;                /* with those of the loops in it */

    uint32_t first_segment, segment_count; /* the first numbers those of all bodies */
    struct yk_segment *segments;
    struct yk_bypass *bypasses;
    uint32_t latency, slots, interval;
};

struct yk_graph {
    struct yk_arena arena;
    struct yk_synth_options options;
    struct yk_circuit circuit;
    const char *stem; /* of its modules' names */
    struct yk_cells cells, uniform;
    struct yk_table known;
    struct yk_body top;
    struct yk_storage *storages, *storage_of[YK_CIRCUIT_MOST_PARAMETERS];
    uint32_t line;       /* for the cells that are made next */
    bool orders_buffers; /* work-groups may talk through them */
    uint32_t item_slot_bits, group_slot_bits, reader_count, writer_count, settling;
};

void yk_cells_add(struct yk_graph *graph, struct yk_cells *cells, struct yk_cell *cell);

/* A new cell in that body, whatever others there are. `inputs` is copied. */
struct yk_cell *yk_cell_place(struct yk_graph *graph, struct yk_body *body, enum yk_cell_kind kind,
                              uint32_t bits, uint32_t input_count, struct yk_cell *const *inputs);

/* The rest give a simpler or an earlier cell if one has the same value. A cell lies in the
 * outermost body that has its inputs. Those that it lacks are NULL. */
struct yk_cell *yk_cell_make(struct yk_graph *graph, enum yk_cell_kind kind, uint32_t bits,
                             uint64_t number, struct yk_cell *a, struct yk_cell *b,
                             struct yk_cell *c);
struct yk_cell *yk_cell_constant(struct yk_graph *graph, uint32_t bits, uint64_t number);
struct yk_cell *yk_cell_ones(struct yk_graph *graph, uint32_t bits);
struct yk_cell *yk_cell_pair(struct yk_graph *graph, enum yk_cell_kind kind, struct yk_cell *a,
                             struct yk_cell *b);
struct yk_cell *yk_cell_less(struct yk_graph *graph, bool is_signed, struct yk_cell *a,
                             struct yk_cell *b);
struct yk_cell *yk_cell_shift_right(struct yk_graph *graph, bool is_signed, struct yk_cell *a,
                                    struct yk_cell *places);
struct yk_cell *yk_cell_not(struct yk_graph *graph, struct yk_cell *a);
struct yk_cell *yk_cell_select(struct yk_graph *graph, struct yk_cell *condition,
                               struct yk_cell *then, struct yk_cell *otherwise);
struct yk_cell *yk_cell_slice(struct yk_graph *graph, struct yk_cell *a, uint32_t first,
                              uint32_t bits);
/* Either may be NULL. */
struct yk_cell *yk_cell_join(struct yk_graph *graph, struct yk_cell *high, struct yk_cell *low);
struct yk_cell *yk_cell_resize(struct yk_graph *graph, struct yk_cell *a, uint32_t bits,
                               bool is_signed);

/* The cell less the constant that is added to it last. */
struct yk_cell *yk_cell_base(struct yk_cell *cell, uint64_t *offset);

static inline bool yk_cell_is(const struct yk_cell *cell, uint64_t number)
{
    return cell->kind == YK_CELL_CONSTANT && cell->number == number;
}

static inline bool yk_cell_is_station(const struct yk_cell *cell)
{
    return cell->kind >= YK_CELL_ACCESS;
}

/* The least n for which 2 ^ n is at least the number. */
static inline uint32_t yk_bits_for(uint64_t number)
{
    return number <= 1 ? 0 : 64 - (uint32_t)__builtin_clzll(number - 1);
}

static inline uint32_t yk_power_for(uint32_t number)
{
    return 1U << yk_bits_for(number);
}

#endif
