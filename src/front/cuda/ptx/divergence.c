/* A branch is divergent if threads of a block may differ on it. So is all from there to the first
 * instruction that every path comes to, and so is whatever is computed on the way. */
#include "front/cuda/ptx/flow.h"

#include <string.h>

/* The instructions are its points, and one more stands for the end. */
struct graph {
    struct yk_ptx_code *code;
    size_t end;
    size_t *joins; /* the nearest point that all paths from this one to the end pass */
    size_t *ranks; /* from 1, in an order in which a join comes before its point; 0 for no way to
                      the end */
    size_t *stack, *visits;
    bool *is_split;
};

static size_t meet(const struct graph *graph, size_t a, size_t b)
{
    while (a != b) {
        if (graph->ranks[a] > graph->ranks[b])
            a = graph->joins[a];
        else
            b = graph->joins[b];
    }
    return a;
}

/* A point gets its rank after one of its successors, whose chain of joins has all of its own. */
static void find_joins(struct graph *graph)
{
    size_t ranked = graph->ranks[graph->end] = 1;
    for (bool has_news = true; has_news;) {
        has_news = false;
        for (size_t point = graph->end; point-- > 0;) {
            size_t join = graph->ranks[point] ? graph->joins[point] : SIZE_MAX;
            for (uint32_t i = 0; i < yk_ptx_count_successors(graph->code, point); i++) {
                size_t next = yk_ptx_successor(graph->code, point, i);
                if (graph->ranks[next])
                    join = join == SIZE_MAX ? next : meet(graph, join, next);
            }
            if (join == SIZE_MAX || (graph->ranks[point] && join == graph->joins[point]))
                continue;
            graph->joins[point] = join;
            graph->ranks[point] = graph->ranks[point] ? graph->ranks[point] : ++ranked;
            has_news = true;
        }
    }
}

static void mark_region(struct graph *graph, size_t branch)
{
    size_t join = graph->ranks[branch] ? graph->joins[branch] : graph->end, count = 0;
    graph->stack[count++] = branch;
    while (count > 0) {
        size_t point = graph->stack[--count];
        for (uint32_t i = 0; i < yk_ptx_count_successors(graph->code, point); i++) {
            size_t next = yk_ptx_successor(graph->code, point, i);
            if (next == join || next == graph->end || graph->visits[next] == branch + 1)
                continue;
            graph->visits[next] = branch + 1;
            graph->code->instructions[next].is_divergent = true;
            graph->stack[count++] = next;
        }
    }
}

static bool is_divergent(const struct yk_ptx_code *code, const struct yk_ptx_operand *operand)
{
    for (uint32_t i = 0; i < yk_ptx_width(operand); i++) {
        const struct yk_ptx_register *it = yk_ptx_register_of(code, yk_ptx_element(operand, i));
        if (it && it->is_divergent)
            return true;
    }
    return false;
}

static bool has_divergent_result(const struct yk_ptx_code *code,
                                 const struct yk_ptx_instruction *it)
{
    if (it->is_divergent || yk_ptx_is(it, "atom shfl vote match redux activemask addc subc madc") ||
        yk_ptx_has(it, "volatile") || yk_ptx_has(it, "relaxed") || yk_ptx_has(it, "acquire") ||
        (yk_ptx_address_of(it) && (yk_ptx_roots_of(code, it) & yk_ptx_root(YK_PTX_IN_LOCAL))))
        return true;
    for (size_t i = it->defines; i < it->operand_count && !yk_ptx_is(it, "bar barrier"); i++)
        if (is_divergent(code, &it->operands[i]))
            return true;
    return false;
}

static bool sweep(struct graph *graph)
{
    struct yk_ptx_code *code = graph->code;
    bool has_news = false;
    for (size_t point = 0; point < graph->end; point++) {
        struct yk_ptx_instruction *it = &code->instructions[point];
        bool splits = is_divergent(code, &it->guard) ||
                      (yk_ptx_is(it, "brx") && is_divergent(code, it->operands));
        if (splits && yk_ptx_is_branch(it) && !graph->is_split[point]) {
            has_news = graph->is_split[point] = true;
            mark_region(graph, point);
        }
        it->is_divergent |= splits;
        for (uint32_t i = 0; it->defines && i < yk_ptx_width(it->operands); i++) {
            struct yk_ptx_register *target =
                yk_ptx_register_of(code, yk_ptx_element(it->operands, i));
            if (target && !target->is_divergent && has_divergent_result(code, it))
                has_news = target->is_divergent = true;
        }
    }
    return has_news;
}

/* PoCL copies code that several barriers lead to, once for each edge. Divergent threads that meet
 * only in such code then end in different copies, and it makes all of them follow the first. */
static bool meets_among_barriers(const struct graph *graph)
{
    enum { MOST_BARRIERS = 8 * sizeof(yk_ptx_roots) - 1 };
    const struct yk_ptx_instruction *instructions = graph->code->instructions;
    /* For each point, a bit for each barrier that may be the latest there, and one for the start.
     */
    yk_ptx_roots *latest = yk_arena_take(&graph->code->arena, graph->end + 1, sizeof *latest);
    bool meets = false;
    latest[0] = 1;
    for (bool has_news = true; has_news;) {
        uint32_t barriers = 0;
        has_news = meets = false;
        for (size_t point = 0; point < graph->end; point++) {
            barriers += instructions[point].syncs;
            yk_ptx_roots after = instructions[point].syncs
                                     ? yk_ptx_root(1 + barriers % MOST_BARRIERS)
                                     : latest[point];
            for (uint32_t i = 0; latest[point] && i < yk_ptx_count_successors(graph->code, point);
                 i++) {
                yk_ptx_roots *next = &latest[yk_ptx_successor(graph->code, point, i)];
                has_news |= (after & ~*next) != 0;
                *next |= after;
                meets |= instructions[point].is_divergent && *next != after;
            }
        }
    }
    return meets;
}

bool yk_ptx_syncs_uniformly(struct yk_ptx_code *code)
{
    struct graph graph = {.code = code, .end = code->count};
    size_t **arrays[] = {&graph.joins, &graph.ranks, &graph.stack, &graph.visits};
    for (size_t i = 0; i < YK_COUNT_OF(arrays); i++)
        *arrays[i] = yk_arena_take(&code->arena, code->count + 1, sizeof(size_t));
    graph.is_split = yk_arena_take(&code->arena, code->count + 1, sizeof(bool));
    find_joins(&graph);
    while (sweep(&graph))
        continue;
    for (size_t point = 0; point < code->count; point++)
        if (code->instructions[point].syncs && code->instructions[point].is_divergent)
            return false;
    return !meets_among_barriers(&graph);
}
