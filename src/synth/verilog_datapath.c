/* A datapath: its segments, stations and bypasses, and the handshakes between them. */
#include "synth/verilog.h"

#include "synth/passes.h"

static bool is_between_segments(const struct yk_cell *cell)
{
    return yk_cell_is_station(cell) && cell->kind != YK_CELL_END;
}

static const char *stem_of(struct yk_verilog *self, const struct yk_body *body,
                           const struct yk_bypass *bypass)
{
    return yk_write_string(&self->graph->arena, "q%u_%u", body->first_segment + bypass->from,
                           body->first_segment + bypass->to);
}

/* A segment takes a work-item from all that lead to it at once, and gives it to all that follow.
 * None of those is ready because of what it is offered, so no handshake goes in a circle. */
static void declare_handshakes(struct yk_verilog *self, const struct yk_body *body)
{
    for (uint32_t i = 0; i < body->segment_count; i++)
        yk_write(&self->text, "    wire s%1$u_takes, s%1$u_gives;\n", body->first_segment + i);
    for (size_t i = 0; i < body->cells.count; i++)
        if (is_between_segments(body->cells.items[i]))
            yk_write(&self->text, "    wire u%1$u_ready, u%1$u_valid;\n", body->cells.items[i]->id);
    for (const struct yk_bypass *it = body->bypasses; it; it = it->next)
        yk_write(&self->text, "    wire %1$s_ready, %1$s_valid;\n", stem_of(self, body, it));
}

void yk_verilog_station_pins(struct yk_verilog *self, const struct yk_cell *station)
{
    uint32_t after = station->body->first_segment + station->segment;
    yk_write(&self->text,
             "        .clk(clk), .rst(rst), .in_valid(s%1$u_gives), .in_ready(u%2$u_ready),"
             " .out_valid(u%2$u_valid), .out_ready(s%3$u_takes));\n",
             after - 1, station->id, after);
}

/* Whether all that lead to the segment are valid, or else all that follow it are ready. */
static const char *agreement(struct yk_verilog *self, const struct yk_body *body, uint32_t segment,
                             bool is_before)
{
    const char *signal = is_before ? "valid" : "ready";
    struct yk_bytes text = {0};
    size_t count = 0;
    if (is_before && segment == 0)
        return body->outer ? yk_write_string(&self->graph->arena, "u%u_turn", body->station->id)
                           : "item_valid";
    for (size_t i = 0; i < body->cells.count; i++) {
        const struct yk_cell *cell = body->cells.items[i];
        if (is_between_segments(cell) && cell->segment == segment + !is_before)
            yk_write(&text, "%su%u_%s",
                     count++ == 0 ? ""
                     : count % 6  ? " && "
                                  : " &&\n        ",
                     cell->id, signal);
    }
    for (const struct yk_bypass *it = body->bypasses; it; it = it->next)
        if ((is_before ? it->to : it->from) == segment)
            yk_write(&text, "%s%s_%s", ++count % 6 ? " && " : " &&\n        ",
                     stem_of(self, body, it), signal);
    return count == 0 ? "1'b1" : (const char *)yk_write_end(&text, &self->graph->arena).data;
}

static void write_handshakes(struct yk_verilog *self, const struct yk_body *body, uint32_t segment)
{
    uint32_t number = body->first_segment + segment, stages = body->segments[segment].stages;
    yk_write(&self->text, "    wire s%1$u_in_valid = %2$s;\n    wire s%1$u_out_ready = %3$s;\n",
             number, agreement(self, body, segment, true), agreement(self, body, segment, false));
    if (stages == 0) {
        yk_write(&self->text,
                 "    assign s%1$u_takes = s%1$u_in_valid && s%1$u_out_ready;\n"
                 "    assign s%1$u_gives = s%1$u_takes;\n",
                 number);
        return;
    }
    yk_write(&self->unused, ", s%u_go", number);
    yk_write(&self->text,
             "    wire s%1$u_in_ready, s%1$u_out_valid, s%1$u_go;\n"
             "    assign s%1$u_takes = s%1$u_in_valid && s%1$u_in_ready;\n"
             "    assign s%1$u_gives = s%1$u_out_valid && s%1$u_out_ready;\n"
             "    yoke_stages #(.STAGES(%2$u)) s%1$u (\n"
             "        .clk(clk), .rst(rst), .in_valid(s%1$u_in_valid), .in_ready(s%1$u_in_ready),\n"
             "        .out_valid(s%1$u_out_valid), .out_ready(s%1$u_out_ready), .go(s%1$u_go));\n",
             number, stages);
}

static void write_bypass(struct yk_verilog *self, const struct yk_body *body,
                         const struct yk_bypass *it)
{
    const struct yk_cells *cells = &it->cells;
    for (size_t i = 0; i < cells->count; i++)
        yk_verilog_declare(self, cells->items[i],
                           yk_verilog_name_at(self, cells->items[i], it->to, 0));
    yk_write(&self->text,
             "    yoke_queue #(.WIDTH(%1$u), .DEPTH(%2$u)) %3$s (\n"
             "        .clk(clk), .rst(rst), .in_valid(s%4$u_gives), .in_ready(%3$s_ready),"
             " .out_valid(%3$s_valid), .out_ready(s%5$u_takes),\n"
             "        .in_data(%6$s),\n        .out_data(%7$s));\n",
             yk_verilog_bundle_bits(cells), it->depth, stem_of(self, body, it),
             body->first_segment + it->from, body->first_segment + it->to,
             yk_verilog_bundle(self, cells->items, cells->count, it->from,
                               body->segments[it->from].stages),
             yk_verilog_bundle(self, cells->items, cells->count, it->to, 0));
}

/* Declares the cells that come out of one of a loop's ports, and returns them as one. */
static const char *outlet(struct yk_verilog *self, const struct yk_cell *station,
                          const struct yk_cells *cells, const char *port)
{
    for (size_t i = 0; i < cells->count; i++)
        yk_verilog_declare(self, cells->items[i], yk_verilog_name(self, cells->items[i]));
    if (cells->count > 0)
        return yk_verilog_bundle(self, cells->items, cells->count, cells->items[0]->segment, 0);
    const char *name = yk_write_string(&self->graph->arena, "unused_u%u_%s", station->id, port);
    yk_write(&self->text, "    wire %s;\n", name);
    return name;
}

/* Some inputs of a station, as its segment gives them. */
static const char *inlet(struct yk_verilog *self, const struct yk_cell *station, size_t first,
                         size_t count)
{
    uint32_t segment = yk_cell_reading_segment(station);
    return yk_verilog_bundle(self, station->inputs + first, count, segment,
                             station->body->segments[segment].stages);
}

static void write_body(struct yk_verilog *self, const struct yk_body *body);

static void write_loop(struct yk_verilog *self, const struct yk_cell *station)
{
    const struct yk_body *body = station->loop;
    size_t carried = body->carried.count;
    yk_write(&self->text, "\n    // ======== The loop of line %u.\n    wire u%u_turn;\n",
             body->line, station->id);
    const char *state = outlet(self, station, &body->carried, "state"),
               *fixed = outlet(self, station, &body->fixed, "fixed");
    if (body->active) {
        yk_verilog_declare(self, body->active, yk_verilog_name(self, body->active));
        yk_write(&self->unused, ", %s", yk_verilog_name(self, body->active));
    }
    write_body(self, body);
    yk_write(&self->text, "\n    // ======== The end of the loop of line %u.\n", body->line);
    const char *results = outlet(self, station, &body->results, "result");
    yk_write(&self->text, "    %s #(.SLOTS(%u), .STATE(%u), .FIXED(%u), .RESULT(%u)) u%u (\n",
             body->active ? "yoke_group_loop" : "yoke_loop", body->slots,
             yk_verilog_bundle_bits(&body->carried), yk_verilog_bundle_bits(&body->fixed),
             yk_verilog_bundle_bits(&body->results), station->id);
    if (body->active)
        yk_write(&self->text, "        .group_items(group_items), .body_active(%s),\n",
                 yk_verilog_name(self, body->active));
    yk_write(&self->text,
             "        .in_enable(%s),\n        .in_state(%s),\n        .in_fixed(%s),\n"
             "        .body_valid(u%u_turn), .body_ready(s%u_takes),\n"
             "        .body_state(%s),\n        .body_fixed(%s),\n"
             "        .end_valid(s%u_gives), .end_again(%s),\n"
             "        .end_state(%s),\n        .end_result(%s),\n        .out_data(%s),\n",
             inlet(self, station, 0, 1), inlet(self, station, 1, carried),
             inlet(self, station, 1 + carried, body->fixed.count), station->id, body->first_segment,
             state, fixed, body->first_segment + body->segment_count - 1,
             inlet(self, body->end, 0, 1), inlet(self, body->end, 1, carried),
             inlet(self, body->end, 1 + carried, body->results.count), results);
    yk_verilog_station_pins(self, station);
}

static void write_station(struct yk_verilog *self, const struct yk_cell *station)
{
    if (station->kind == YK_CELL_ACCESS) {
        yk_verilog_access(self, station);
    } else if (station->kind == YK_CELL_LOOP) {
        write_loop(self, station);
    } else {
        yk_write(&self->text,
                 "\n    // Line %u: a barrier.\n    yoke_barrier #(.DEPTH(%u)) u%u (\n"
                 "        .group_items(group_items),\n",
                 station->line, yk_station_room(self->graph, station), station->id);
        yk_verilog_station_pins(self, station);
    }
}

static void write_body(struct yk_verilog *self, const struct yk_body *body)
{
    declare_handshakes(self, body);
    for (uint32_t segment = 0; segment < body->segment_count; segment++) {
        yk_write(&self->text, "\n    // ---- Segment %u.\n", body->first_segment + segment);
        for (const struct yk_bypass *it = body->bypasses; it; it = it->next)
            if (it->to == segment)
                write_bypass(self, body, it);
        write_handshakes(self, body, segment);
        yk_verilog_segment_cells(self, body, segment);
        for (size_t i = 0; i < body->cells.count; i++)
            if (is_between_segments(body->cells.items[i]) &&
                body->cells.items[i]->segment == segment + 1)
                write_station(self, body->cells.items[i]);
    }
}

static void write_ports(struct yk_verilog *self)
{
    const struct yk_graph *graph = self->graph;
    yk_write(&self->text,
             "// One copy of the datapath of kernel_%1$s. It was written by `yoke synth`.\n"
             "module datapath_%1$s (\n    input clk, rst,\n    input [%2$u:0] settings,\n"
             "    input group_valid,\n    output group_ready,\n"
             "    input [95:0] next_group_ids, next_first_ids,\n",
             graph->stem, 32 * graph->circuit.word_count - 1);
    if (graph->reader_count > 0)
        yk_write(&self->text,
                 "    output [%1$u:0] read_valid,\n    input [%1$u:0] read_ready, fill_valid,\n"
                 "    output [%2$u:0] read_requests,\n    input [%3$u:0] fill_data,\n",
                 graph->reader_count - 1, graph->reader_count * YK_READ_REQUEST_BITS - 1,
                 8 * graph->options.bus_bytes - 1);
    if (graph->writer_count > 0)
        yk_write(&self->text,
                 "    input flushes,\n    output [%1$u:0] has_flushed, write_valid,\n"
                 "    input [%1$u:0] write_ready,\n    output [%2$u:0] write_requests,\n",
                 graph->writer_count - 1,
                 graph->writer_count * yk_verilog_write_request_bits(graph) - 1);
    for (const struct yk_storage *it = graph->storages; it; it = it->next)
        if (it->kind == YK_STORAGE_CACHED)
            yk_verilog_storage_signals(self, it, 1, true);
    yk_write(&self->text, "    output is_idle\n);\n");
}

struct yk_bytes yk_verilog_datapath(struct yk_graph *graph)
{
    /* With no memory to name, a slot only counts, and has bits enough never to run out. */
    enum { FREE_SLOT_BITS = 16 };
    struct yk_verilog self = {.graph = graph};
    uint32_t item_bits = graph->item_slot_bits ? graph->item_slot_bits : FREE_SLOT_BITS,
             group_bits = graph->group_slot_bits ? graph->group_slot_bits : FREE_SLOT_BITS;
    write_ports(&self);
    yk_write(
        &self.text,
        "    wire item_valid;\n    wire [95:0] global_ids, group_ids;\n    wire [47:0] local_ids;\n"
        "    wire [%u:0] item_slot;\n    wire [%u:0] group_slot;\n"
        "    wire [15:0] group_items = settings[%d+:16];\n",
        item_bits - 1, group_bits - 1, 32 * YK_WORD_GROUP_ITEMS);
    for (const struct yk_storage *it = graph->storages; it; it = it->next)
        if (it->port_count > 0 && it->kind != YK_STORAGE_CACHED)
            yk_verilog_storage_signals(&self, it, 1, false);
    yk_verilog_tables(&self);
    yk_verilog_uniform_cells(&self);
    yk_write(&self.text, "\n");
    write_body(&self, &graph->top);
    yk_write(&self.text,
             "\n    yoke_items #(.ITEM_SLOT(%u), .GROUP_SLOT(%u)) items (\n"
             "        .clk(clk), .rst(rst), .group_items(group_items),\n"
             "        .local_sizes({settings[%d+:16], settings[%d+:16], settings[%d+:16]}),\n"
             "        .group_valid(group_valid), .group_ready(group_ready),\n"
             "        .next_group_ids(next_group_ids), .next_first_ids(next_first_ids),\n"
             "        .out_valid(item_valid), .out_ready(s0_takes), .group_ids(group_ids),\n"
             "        .global_ids(global_ids), .local_ids(local_ids), .item_slot(item_slot),\n"
             "        .group_slot(group_slot), .retires(s%u_gives), .is_idle(is_idle));\n",
             item_bits, group_bits, 32 * (YK_WORD_LOCAL_SIZE + 2), 32 * (YK_WORD_LOCAL_SIZE + 1),
             32 * YK_WORD_LOCAL_SIZE, graph->top.segment_count - 1);
    yk_verilog_datapath_storages(&self);
    yk_write(&self.unused, ", settings, global_ids, group_ids, local_ids, item_slot, group_slot");
    yk_verilog_sink(&self, "rest");
    yk_write(&self.text, "endmodule\n");
    return self.text;
}
