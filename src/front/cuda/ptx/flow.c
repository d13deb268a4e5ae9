#include "front/cuda/ptx/flow.h"

#include <string.h>

void yk_ptx_find_labels(struct yk_ptx_code *code)
{
    code->labels = yk_arena_take(&code->arena, code->label_count, sizeof *code->labels);
    for (size_t point = 0; point < code->count; point++)
        if (yk_ptx_is(&code->instructions[point], ":") &&
            code->instructions[point].operands->kind == YK_PTX_LABEL)
            code->labels[code->instructions[point].operands->index] = point;
}

bool yk_ptx_is_branch(const struct yk_ptx_instruction *instruction)
{
    return yk_ptx_is(instruction, "bra brx exit trap assert");
}

static const struct yk_ptx_operand *targets_of(const struct yk_ptx_instruction *it)
{
    return &it->operands[yk_ptx_is(it, "brx")];
}

uint32_t yk_ptx_count_successors(const struct yk_ptx_code *code, size_t point)
{
    const struct yk_ptx_instruction *it = &code->instructions[point];
    return yk_ptx_is_branch(it) ? yk_ptx_width(targets_of(it)) + (it->guard.kind != YK_PTX_SINK)
                                : 1;
}

size_t yk_ptx_successor(const struct yk_ptx_code *code, size_t point, uint32_t index)
{
    const struct yk_ptx_instruction *it = &code->instructions[point];
    if (!yk_ptx_is_branch(it) || index == yk_ptx_width(targets_of(it)))
        return point + 1;
    const struct yk_ptx_operand *target = yk_ptx_element(targets_of(it), index);
    return target->kind == YK_PTX_LABEL ? code->labels[target->index] : code->count;
}

struct search {
    const struct yk_ptx_code *code;
    bool *is_seen;
    size_t *stack, count;
};

static void visit(struct search *search, size_t point)
{
    if (!search->is_seen[point])
        search->stack[search->count++] = point;
    search->is_seen[point] = true;
}

/* Within one round: from the loop's head, or else from wherever a round begins and without passing
 * that head. */
static bool reaches(struct search *search, size_t head, bool from_head, size_t goal)
{
    const struct yk_ptx_code *code = search->code;
    memset(search->is_seen, 0, code->count);
    search->is_seen[code->count] = true;
    search->is_seen[head] = !from_head;
    search->count = 0;
    visit(search, from_head ? head : 0);
    for (size_t point = 0; !from_head && point < code->count; point++)
        if (code->instructions[point].syncs)
            visit(search, yk_ptx_successor(code, point, 0));
    while (search->count > 0) {
        size_t point = search->stack[--search->count];
        const struct yk_ptx_instruction *it = &code->instructions[point];
        bool may_pass = !it->syncs || it->guard.kind != YK_PTX_SINK || yk_ptx_is(it, "brx");
        uint32_t first = it->syncs && yk_ptx_is(it, "bra");
        for (uint32_t i = first; may_pass && i < yk_ptx_count_successors(code, point); i++)
            visit(search, yk_ptx_successor(code, point, i));
    }
    return search->is_seen[goal];
}

void yk_ptx_cut_entered_loops(struct yk_ptx_code *code)
{
    struct search search = {code, yk_arena_take(&code->arena, code->count + 1, sizeof(bool)),
                            yk_arena_take(&code->arena, code->count + 1, sizeof(size_t))};
    for (bool has_news = true; has_news;) {
        has_news = false;
        for (size_t point = 0; point < code->count; point++) {
            struct yk_ptx_instruction *it = &code->instructions[point];
            for (uint32_t i = 0; !it->syncs && i < yk_ptx_count_successors(code, point); i++) {
                size_t head = yk_ptx_successor(code, point, i);
                if (head <= point && reaches(&search, head, true, point) &&
                    reaches(&search, head, false, point))
                    has_news = it->syncs = it->yields = true;
            }
        }
    }
}
