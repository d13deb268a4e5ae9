/* Branches become conditions, and loops become bodies. */
#include "synth/lower.h"

#include "synth/names.h"

enum { MOST_CELLS = 200000 };

struct course {
    struct yk_lowering lowering;
    struct yk_flow flow;
    struct yk_table conditions; /* of edges, in the body that they leave from */
    struct place {
        struct yk_block *dominator;
        struct yk_body *body;
        struct yk_cell *enable;
        const struct yk_block *seen_from;
    } * places;
    struct yk_block **stack;
    struct yk_body *last_body;
};

static struct yk_cell *result_of(struct yk_graph *graph, struct yk_cell *cell)
{
    struct yk_cell *result =
        yk_cell_make(graph, YK_CELL_RESULT, cell->bits, cell->id, cell->body->station, NULL, NULL);
    result->origin = cell;
    result->name = cell->name;
    return result;
}

struct yk_cell *yk_lower_bring(struct yk_graph *graph, struct yk_cell *cell)
{
    while (cell->body && cell->body->station)
        cell = result_of(graph, cell);
    return cell;
}

static bool is_forward(const struct yk_edge *edge)
{
    return edge->from->place < edge->to->place;
}

static void find_dominators(struct course *self)
{
    for (uint32_t i = 1; i < self->flow.count; i++) {
        struct yk_block *common = NULL;
        for (struct yk_edge *edge = self->flow.blocks[i]->first_in; edge; edge = edge->next_in) {
            if (!is_forward(edge))
                continue;
            struct yk_block *other = edge->from;
            while (common && common != other) {
                struct yk_block **later = common->place > other->place ? &common : &other;
                *later = self->places[(*later)->place].dominator;
            }
            common = other;
        }
        self->places[i].dominator = common;
    }
}

/* Whether a work-item at `start` gets to `goal` before it returns, or goes round their loop. */
static bool is_sure_to_reach(struct course *self, struct yk_block *start,
                             const struct yk_block *goal)
{
    uint32_t depth = 0;
    for (struct yk_block *block = start; block; block = depth ? self->stack[--depth] : NULL) {
        if (!block->first_out)
            return false;
        for (struct yk_edge *edge = block->first_out; edge; edge = edge->next_out) {
            struct place *to = &self->places[edge->to->place];
            if (edge->to->place <= start->place)
                return false;
            if (edge->to != goal && to->seen_from != goal)
                self->stack[depth++] = edge->to;
            to->seen_from = goal;
        }
    }
    return true;
}

/* Whether the work-item took the edge, in the last iteration of any loops that this leaves. */
static struct yk_cell *condition_of(struct course *self, const struct yk_edge *edge)
{
    struct yk_graph *graph = self->lowering.graph;
    struct yk_cell *cell = yk_table_find(&self->conditions, (uintptr_t)edge);
    for (struct yk_body *body = self->places[edge->from->place].body; body != self->lowering.body;
         body = body->outer)
        cell = yk_cell_pair(graph, YK_CELL_AND, cell->body == body ? result_of(graph, cell) : cell,
                            body->station->inputs[0]);
    return cell;
}

static struct yk_cell *any_edge(struct course *self, const struct yk_block *block, bool forward)
{
    struct yk_graph *graph = self->lowering.graph;
    struct yk_cell *any = yk_cell_constant(graph, 1, 0);
    for (const struct yk_edge *edge = block->first_in; edge; edge = edge->next_in)
        if (is_forward(edge) == forward)
            any = yk_cell_pair(graph, YK_CELL_OR, any, condition_of(self, edge));
    return any;
}

/* Where branches have met again, the condition is that from before them, and waits for none. */
static struct yk_cell *enable_of(struct course *self, const struct yk_block *block)
{
    struct yk_block *earlier = self->places[block->place].dominator;
    while (earlier && self->places[earlier->place].body != self->lowering.body)
        earlier = self->places[earlier->place].dominator;
    if (!earlier)
        return yk_cell_constant(self->lowering.graph, 1, 1);
    return is_sure_to_reach(self, earlier, block) ? self->places[earlier->place].enable
                                                  : any_edge(self, block, true);
}

static struct yk_lanes choose_incoming(struct course *self, const struct yk_block *block,
                                       LLVMValueRef phi, bool forward)
{
    struct yk_lanes chosen = yk_lower_zeros(&self->lowering, LLVMTypeOf(phi));
    bool is_first = true;
    for (const struct yk_edge *edge = block->first_in; edge; edge = edge->next_in) {
        unsigned index = 0;
        while (LLVMGetIncomingBlock(phi, index) != edge->from->code)
            index++;
        LLVMValueRef value = LLVMGetIncomingValue(phi, index);
        if (is_forward(edge) != forward || LLVMIsUndef(value))
            continue;
        struct yk_lanes lanes = yk_lower_value(&self->lowering, value);
        for (uint32_t i = 0; i < lanes.count; i++)
            chosen.at[i] = is_first ? lanes.at[i]
                                    : yk_cell_select(self->lowering.graph, condition_of(self, edge),
                                                     lanes.at[i], chosen.at[i]);
        is_first = false;
    }
    return chosen;
}

static struct yk_cell *branches_to(struct yk_lowering *self, LLVMValueRef end, LLVMBasicBlockRef to)
{
    struct yk_graph *graph = self->graph;
    struct yk_cell *no = yk_cell_constant(graph, 1, 0), *is_taken = no, *has_case = no;
    unsigned count = LLVMGetNumSuccessors(end);
    if (LLVMIsABranchInst(end) &&
        (count == 1 || LLVMGetSuccessor(end, 0) == LLVMGetSuccessor(end, 1)))
        return yk_cell_not(graph, no);
    if (LLVMIsABranchInst(end)) {
        struct yk_cell *condition = yk_lower_value(self, LLVMGetCondition(end)).at[0];
        return LLVMGetSuccessor(end, 0) == to ? condition : yk_cell_not(graph, condition);
    }
    if (!LLVMIsASwitchInst(end)) {
        yk_lower_refuse(self, "a computed jump");
        return no;
    }
    for (unsigned i = 1; i < count; i++) {
        struct yk_cell *fits =
            yk_cell_pair(graph, YK_CELL_EQUAL, yk_lower_operand(self, end, 0).at[0],
                         yk_lower_operand(self, end, 2 * i).at[0]);
        has_case = yk_cell_pair(graph, YK_CELL_OR, has_case, fits);
        if (LLVMGetSuccessor(end, i) == to)
            is_taken = yk_cell_pair(graph, YK_CELL_OR, is_taken, fits);
    }
    return LLVMGetSuccessor(end, 0) == to
               ? yk_cell_pair(graph, YK_CELL_OR, is_taken, yk_cell_not(graph, has_case))
               : is_taken;
}

static void turn_to(struct yk_lowering *self, LLVMValueRef instruction)
{
    unsigned line = LLVMGetDebugLocLine(instruction);
    self->instruction = line ? instruction : self->instruction;
    self->graph->line = line ? line : self->graph->line;
    if (self->graph->cells.count > MOST_CELLS)
        yk_lower_refuse(self, "a kernel of more than %d operations", MOST_CELLS);
}

static void lower_block(struct course *self, const struct yk_block *block, struct yk_cell *enable)
{
    struct yk_lowering *lowering = &self->lowering;
    LLVMValueRef end = LLVMGetBasicBlockTerminator(block->code);
    self->places[block->place].body = lowering->body;
    self->places[block->place].enable = lowering->enable = enable;
    for (LLVMValueRef at = LLVMGetFirstInstruction(block->code); at != end && !lowering->refusal;
         at = LLVMGetNextInstruction(at)) {
        turn_to(lowering, at);
        if (LLVMIsAPHINode(at) && block->header != block)
            yk_lower_set(lowering, at, choose_incoming(self, block, at, true));
        else if (!LLVMIsAPHINode(at) && !LLVMIsAAllocaInst(at))
            yk_lower_set(lowering, at,
                         yk_lower_operation(lowering, at, LLVMGetInstructionOpcode(at)));
    }
    turn_to(lowering, end);
    for (const struct yk_edge *edge = block->first_out; edge; edge = edge->next_out)
        yk_table_insert(&self->conditions, (uintptr_t)edge,
                        yk_cell_pair(lowering->graph, YK_CELL_AND, enable,
                                     branches_to(lowering, end, edge->to->code)));
}

/* Gives a loop its line, which is that of the branch that goes round, and finds its barriers. */
static void survey(const struct course *self, const struct yk_block *header, struct yk_body *body)
{
    for (uint32_t i = header->place; i <= YK_MAX(header->last_place, header->place); i++)
        for (LLVMValueRef at = LLVMGetFirstInstruction(self->flow.blocks[i]->code);
             at && yk_block_is_in_loop(self->flow.blocks[i], header);
             at = LLVMGetNextInstruction(at))
            body->has_barrier |= yk_is_barrier(at);
    for (const struct yk_edge *edge = header->first_in; edge; edge = edge->next_in)
        if (!is_forward(edge) && !body->line)
            body->line = LLVMGetDebugLocLine(LLVMGetBasicBlockTerminator(edge->from->code));
    body->line = body->line ? body->line : self->lowering.graph->line;
}

static void lower_blocks(struct course *self, const struct yk_block *header);

static void lower_loop(struct course *self, const struct yk_block *header)
{
    struct yk_lowering *lowering = &self->lowering;
    struct yk_graph *graph = lowering->graph;
    struct yk_cell *enable = enable_of(self, header);
    struct yk_body *body = yk_arena_take(&graph->arena, 1, sizeof *body);
    *body = (struct yk_body){.outer = lowering->body, .depth = lowering->body->depth + 1};
    self->last_body = self->last_body->next = body;
    survey(self, header, body);
    LLVMValueRef first = LLVMGetFirstInstruction(header->code);
    for (LLVMValueRef phi = first; LLVMIsAPHINode(phi); phi = LLVMGetNextInstruction(phi)) {
        struct yk_lanes lanes = choose_incoming(self, header, phi, true);
        for (uint32_t i = 0; i < lanes.count; i++) {
            struct yk_cell *origin = lanes.at[i];
            lanes.at[i] = yk_cell_place(graph, body, YK_CELL_CARRIED, origin->bits, 0, NULL);
            lanes.at[i]->origin = origin;
        }
        yk_lower_set(lowering, phi, lanes);
    }

    lowering->body = body;
    if (body->has_barrier)
        body->active = yk_cell_place(graph, body, YK_CELL_ACTIVE, 1, 0, NULL);
    lower_block(self, header, body->active ? body->active : yk_cell_constant(graph, 1, 1));
    lower_blocks(self, header);
    if (lowering->refusal)
        return;
    for (LLVMValueRef phi = first; LLVMIsAPHINode(phi); phi = LLVMGetNextInstruction(phi)) {
        struct yk_lanes carried = yk_lower_value(lowering, phi),
                        next = choose_incoming(self, header, phi, false);
        for (uint32_t i = 0; i < carried.count; i++)
            carried.at[i]->next = next.at[i];
    }
    struct yk_cell *again = any_edge(self, header, false);
    body->end = yk_cell_place(graph, body, YK_CELL_END, 0, 1, &again);
    lowering->body = body->outer;
    graph->line = body->line;
    body->station = yk_cell_place(graph, body->outer, YK_CELL_LOOP, 0, 1, &enable);
    body->station->loop = body;
}

/* Those of the loop but its header; or with NULL, those in no loop. */
static void lower_blocks(struct course *self, const struct yk_block *header)
{
    uint32_t last = header ? header->last_place : self->flow.count - 1;
    for (uint32_t i = header ? header->place + 1 : 0; i <= last && !self->lowering.refusal; i++) {
        const struct yk_block *block = self->flow.blocks[i];
        if (block->header == header)
            lower_block(self, block, enable_of(self, block));
        else if (block->header == block && block->outer_header == header)
            lower_loop(self, block);
    }
}

const char *yk_lower_kernel(struct yk_graph *graph, LLVMValueRef function)
{
    struct course self = {
        .lowering = {.graph = graph,
                     .function = function,
                     .layout = LLVMGetModuleDataLayout(LLVMGetGlobalParent(function)),
                     .body = &graph->top},
        .last_body = &graph->top};
    graph->top.line = graph->line = LLVMGetDebugLocLine(function);
    if (!yk_flow_find(&self.flow, function, &graph->arena))
        yk_lower_refuse(&self.lowering, "a jump into a loop");
    yk_lower_parameters(&self.lowering);
    if (!self.lowering.refusal)
        yk_lower_arrays(&self.lowering);
    if (!self.lowering.refusal) {
        self.places = yk_arena_take(&graph->arena, self.flow.count, sizeof *self.places);
        self.stack = yk_arena_take(&graph->arena, self.flow.count, sizeof *self.stack);
        find_dominators(&self);
        lower_blocks(&self, NULL);
        graph->top.end = yk_cell_place(graph, &graph->top, YK_CELL_END, 0, 0, NULL);
    }
    yk_table_free(&self.flow.by_code, NULL);
    yk_table_free(&self.conditions, NULL);
    yk_table_free(&self.lowering.values, NULL);
    yk_table_free(&self.lowering.arrays, NULL);
    yk_table_free(&graph->known, NULL);
    return self.lowering.refusal;
}
