/* Cells of fixed latency, and the registers between them. */
#include "synth/verilog.h"

#include "synth/kinds.h"
#include "synth/passes.h"

#include <inttypes.h>

enum { LEAST_RING_CYCLES = 5, BUNDLE_COLUMNS = 72 };

const char *yk_verilog_name(struct yk_verilog *self, const struct yk_cell *cell)
{
    struct yk_arena *arena = &self->graph->arena;
    if (cell->kind == YK_CELL_CONSTANT)
        return yk_write_string(arena, cell->number < 4096 ? "%u'd%" PRIu64 : "%u'h%" PRIx64,
                               cell->bits, cell->number);
    return yk_write_string(arena, "v%u%s%s", cell->id, cell->name ? "_" : "",
                           cell->name ? cell->name : "");
}

const char *yk_verilog_name_at(struct yk_verilog *self, const struct yk_cell *cell,
                               uint32_t segment, uint32_t stage)
{
    const char *name = yk_verilog_name(self, cell);
    return !cell->body || (cell->segment == segment && cell->stage == stage)
               ? name
               : yk_write_string(&self->graph->arena, "%s_s%u_%u", name,
                                 cell->body->first_segment + segment, stage);
}

const char *yk_verilog_bundle(struct yk_verilog *self, struct yk_cell *const *cells, size_t count,
                              uint32_t segment, uint32_t stage)
{
    if (count <= 1)
        return count ? yk_verilog_name_at(self, cells[0], segment, stage) : "1'b0";
    struct yk_bytes text = {0};
    for (size_t i = count, line = 0; i-- > 0;) {
        bool is_full = yk_bytes_size(&text) - line > BUNDLE_COLUMNS;
        line = is_full ? yk_bytes_size(&text) : line;
        yk_write(&text, "%s%s",
                 i + 1 == count ? "{"
                 : is_full      ? ",\n            "
                                : ", ",
                 yk_verilog_name_at(self, cells[i], segment, stage));
    }
    yk_write(&text, "}");
    return (const char *)yk_write_end(&text, &self->graph->arena).data;
}

uint32_t yk_verilog_bundle_bits(const struct yk_cells *cells)
{
    uint32_t bits = 0;
    for (size_t i = 0; i < cells->count; i++)
        bits += cells->items[i]->bits;
    return YK_MAX(bits, 1);
}

void yk_verilog_declare(struct yk_verilog *self, const struct yk_cell *cell, const char *name)
{
    yk_write(&self->text, "    wire [%u:0] %s;\n", cell->bits - 1, name);
}

void yk_verilog_sink(struct yk_verilog *self, const char *name)
{
    if (yk_bytes_size(&self->unused) > 0)
        yk_write(&self->text, "    wire unused_%s = &{1'b0%s};\n", name,
                 (const char *)yk_write_end(&self->unused, &self->graph->arena).data);
}

static void leave_unused(struct yk_verilog *self, const char *name)
{
    yk_write(&self->unused, ",\n        %s", name);
}

static const char *id_of(struct yk_arena *arena, const struct yk_cell *cell)
{
    static const char *const NAMES[] = {"global_ids", "local_ids", "group_ids"};
    uint32_t id = (uint32_t)cell->number;
    if (id >= YK_ID_ITEM_SLOT)
        return id == YK_ID_ITEM_SLOT ? "item_slot" : "group_slot";
    return yk_write_string(arena, "%s[%u+:%u]", NAMES[id / 3],
                           id % 3 * (id / 3 * 3 == YK_ID_LOCAL ? 16 : 32), cell->bits);
}

static const char *expression_of(struct yk_verilog *self, const struct yk_cell *cell,
                                 const char *const in[3])
{
    struct yk_arena *arena = &self->graph->arena;
    uint32_t number = (uint32_t)cell->number;
    switch (cell->kind) {
    case YK_CELL_SETTING:
        return yk_write_string(arena, "settings[%u+:32]", 32 * number);
    case YK_CELL_ID:
        return id_of(arena, cell);
    case YK_CELL_SLICE:
        leave_unused(self, in[0]);
        return yk_write_string(arena, "%s[%u:%u]", in[0], number + cell->bits - 1, number);
    case YK_CELL_JOIN:
        return yk_write_string(arena, "{%s, %s}", in[0], in[1]);
    case YK_CELL_EXTEND:
        return yk_write_string(arena, "{{%u{%s[%u]}}, %s}", cell->bits - cell->inputs[0]->bits,
                               in[0], cell->inputs[0]->bits - 1, in[0]);
    case YK_CELL_SELECT:
        return yk_write_string(arena, "%s ? %s : %s", in[0], in[1], in[2]);
    case YK_CELL_LOOK_UP:
        return yk_write_string(arena, "m%u_by_%u[%s]", number, cell->bits / 8, in[0]);
    default:
        break;
    }
    if (number != 0)
        return yk_write_string(
            arena, cell->kind == YK_CELL_LESS ? "$signed(%s) < $signed(%s)" : "$signed(%s) >>> %s",
            in[0], in[1]);
    if (cell->kind == YK_CELL_XOR && cell->bits == 1 && yk_cell_is(cell->inputs[1], 1))
        return yk_write_string(arena, "!%s", in[0]);
    return yk_write_string(arena, "%s %s %s", in[0], yk_kind_of(cell)->sign, in[1]);
}

static const char *parameters_of(struct yk_arena *arena, const struct yk_cell *cell)
{
    uint32_t from = cell->inputs[0]->bits, is_signed = (uint32_t)cell->number;
    uint32_t real = cell->kind == YK_CELL_FROM_INTEGER ? cell->bits : from;
    const char *format =
        yk_write_string(arena, ".E(%u), .M(%u)", yk_exponent_bits(real), yk_fraction_bits(real));
    switch (cell->kind) {
    case YK_CELL_DIVIDE:
        return yk_write_string(arena, ".WIDTH(%u), .IS_SIGNED(%u)", from, is_signed);
    case YK_CELL_NORMALISE:
        return yk_write_string(arena, ".WIDTH(%u)", from);
    case YK_CELL_FLOAT_CONVERT:
        return yk_write_string(arena, "%s, .TO_E(%u), .TO_M(%u)", format,
                               yk_exponent_bits(cell->bits), yk_fraction_bits(cell->bits));
    case YK_CELL_FROM_INTEGER:
    case YK_CELL_TO_INTEGER:
        return yk_write_string(arena, "%s, .WIDTH(%u), .IS_SIGNED(%u)", format,
                               cell->kind == YK_CELL_TO_INTEGER ? cell->bits : from, is_signed);
    default:
        return format;
    }
}

static void write_unit(struct yk_verilog *self, const struct yk_cell *cell, const char *const in[3],
                       const char *go)
{
    const char *name = yk_verilog_name(self, cell);
    yk_write(&self->text, "    wire [%u:0] %s;  // line %u\n", cell->bits - 1, name, cell->line);
    if (cell->kind == YK_CELL_NORMALISE)
        yk_write(&self->text, "    wire [%u:0] unused_%s;\n", cell->inputs[0]->bits - 1, name);
    yk_write(&self->text, "    %s #(%s) u%u (\n        ", yk_kind_of(cell)->module,
             parameters_of(&self->graph->arena, cell), cell->id);
    if (yk_kind_latency(cell) > 0)
        yk_write(&self->text, ".clk(clk), .go(%s), ", go);
    for (uint32_t i = 0; i < cell->input_count; i++)
        yk_write(&self->text, ".%c(%s), ", 'a' + i, in[i]);
    if (cell->kind == YK_CELL_NORMALISE)
        yk_write(&self->text, ".result(unused_%s), .places(%s));\n", name, name);
    else
        yk_write(&self->text, ".result(%s));\n", name);
}

static void write_cell(struct yk_verilog *self, const struct yk_cell *cell, const char *go)
{
    const char *in[3] = {"", "", ""}, *name = yk_verilog_name(self, cell);
    for (uint32_t i = 0; i < cell->input_count; i++)
        in[i] = yk_verilog_name_at(self, cell->inputs[i], cell->segment,
                                   cell->stage - yk_kind_latency(cell));
    if (yk_kind_of(cell)->module)
        write_unit(self, cell, in, go);
    else if (!cell->body && yk_kind_of(cell)->ripple > 0)
        yk_write(&self->text,
                 "    reg [%u:0] %s;\n    always @(posedge clk) if (%s) %s <= %s;  // line %u\n",
                 cell->bits - 1, name, go, name, expression_of(self, cell, in), cell->line);
    else
        yk_write(&self->text, "    wire [%u:0] %s = %s;  // line %u\n", cell->bits - 1, name,
                 expression_of(self, cell, in), cell->line);
}

void yk_verilog_uniform_cells(struct yk_verilog *self)
{
    yk_write(&self->text,
             "\n    // ---- What is the same for all work-items. It settles during the "
             "reset before a launch.\n");
    for (size_t i = 0; i < self->graph->uniform.count; i++)
        if (self->graph->uniform.items[i]->kind != YK_CELL_CONSTANT)
            write_cell(self, self->graph->uniform.items[i], "rst");
    yk_verilog_sink(self, "uniform");
}

struct registers {
    struct yk_verilog *verilog;
    uint32_t segment;
    const char *go;
    struct yk_bytes moves;
    uint32_t *reached; /* by cell: the latest stage that has its value, plus one */
};

/* Stages are asked for in rising order. */
static void bring(struct registers *self, const struct yk_cell *cell, uint32_t stage)
{
    struct yk_verilog *verilog = self->verilog;
    uint32_t *reached = &self->reached[cell->id];
    uint32_t at = *reached ? *reached - 1 : cell->segment == self->segment ? cell->stage : 0;
    if (!cell->body || at >= stage)
        return;
    *reached = stage + 1;
    if (stage - at >= LEAST_RING_CYCLES) {
        const char *name = yk_verilog_name_at(verilog, cell, self->segment, stage);
        yk_verilog_declare(verilog, cell, name);
        yk_write(&verilog->text,
                 "    yoke_delay #(.WIDTH(%u), .CYCLES(%u)) %s_delay (\n"
                 "        .clk(clk), .go(%s), .a(%s), .result(%s));\n",
                 cell->bits, stage - at, name, self->go,
                 yk_verilog_name_at(verilog, cell, self->segment, at), name);
        return;
    }
    for (; at < stage; at++) {
        const char *name = yk_verilog_name_at(verilog, cell, self->segment, at + 1);
        yk_write(&verilog->text, "    reg [%u:0] %s;\n", cell->bits - 1, name);
        yk_write(&self->moves, "            %s <= %s;\n", name,
                 yk_verilog_name_at(verilog, cell, self->segment, at));
    }
}

static uint32_t start_of(const struct yk_cell *cell)
{
    return yk_cell_is_station(cell) ? cell->body->segments[cell->segment - 1].stages
                                    : cell->stage - yk_kind_latency(cell);
}

static int compare_starts(const void *first, const void *second)
{
    const struct yk_cell *a = *(struct yk_cell *const *)first,
                         *b = *(struct yk_cell *const *)second;
    uint64_t a_key = (uint64_t)start_of(a) << 32 | a->id,
             b_key = (uint64_t)start_of(b) << 32 | b->id;
    if (yk_cell_is_station(a) != yk_cell_is_station(b))
        return yk_cell_is_station(a) ? 1 : -1;
    return (a_key > b_key) - (a_key < b_key);
}

void yk_verilog_segment_cells(struct yk_verilog *self, const struct yk_body *body, uint32_t segment)
{
    struct yk_graph *graph = self->graph;
    const char *stem = yk_write_string(&graph->arena, "s%u", body->first_segment + segment);
    struct registers registers = {self, segment, yk_write_string(&graph->arena, "%s_go", stem),
                                  .reached = yk_alloc_array(graph->cells.count, sizeof(uint32_t))};
    struct yk_cells cells = {0};
    for (size_t i = 0; i < body->cells.count; i++) {
        struct yk_cell *cell = body->cells.items[i];
        if (yk_cell_reading_segment(cell) == segment &&
            (cell->kind >= YK_CELL_SLICE || cell->kind == YK_CELL_ID))
            yk_cells_add(graph, &cells, cell);
    }
    if (cells.count > 0)
        qsort(cells.items, cells.count, sizeof *cells.items, compare_starts);
    for (size_t i = 0; i < cells.count; i++) {
        const struct yk_cell *cell = cells.items[i];
        for (uint32_t at = 0; at < cell->input_count; at++)
            bring(&registers, cell->inputs[at], start_of(cell));
        if (!yk_cell_is_station(cell))
            write_cell(self, cell, registers.go);
    }
    for (const struct yk_bypass *it = body->bypasses; it; it = it->next)
        for (size_t i = 0; it->from == segment && i < it->cells.count; i++)
            bring(&registers, it->cells.items[i], body->segments[segment].stages);
    if (yk_bytes_size(&registers.moves) > 0)
        yk_write(&self->text, "    always @(posedge clk)\n        if (%s) begin\n%s        end\n",
                 registers.go, (const char *)yk_write_end(&registers.moves, &graph->arena).data);
    yk_verilog_sink(self, stem);
    free(registers.reached);
}
