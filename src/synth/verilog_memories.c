/* The accesses of a datapath, and the memories that it has to itself. */
#include "synth/verilog.h"

#include "synth/passes.h"

enum { KIND_AND_ADDRESS_BITS = 39, LEAST_BURSTS = 8 };

uint32_t yk_verilog_ask_bits(const struct yk_storage *storage)
{
    return 8 * storage->word_bytes + KIND_AND_ADDRESS_BITS;
}

uint32_t yk_verilog_write_request_bits(const struct yk_graph *graph)
{
    return 9 * graph->options.bus_bytes + 32;
}

void yk_verilog_storage_signals(struct yk_verilog *self, const struct yk_storage *storage,
                                uint32_t copies, bool are_ports)
{
    uint32_t ports = copies * storage->port_count, word = 8 * storage->word_bytes;
    const struct {
        const char *name, *direction;
        uint32_t bits;
    } signals[] = {{"ask_valid", "output", ports},
                   {"ask_ready", "input", ports},
                   {"asks", "output", ports * yk_verilog_ask_bits(storage)},
                   {"reply_valid", "input", ports},
                   {"replies", "input", storage->kind == YK_STORAGE_CACHED ? word : ports * word}};
    for (size_t i = 0; i < YK_COUNT_OF(signals) - (storage->kind == YK_STORAGE_BUFFERS); i++)
        yk_write(&self->text, "    %s [%u:0] m%u_%s%c\n", are_ports ? signals[i].direction : "wire",
                 signals[i].bits - 1, storage->number, signals[i].name, are_ports ? ',' : ';');
}

static void write_table(struct yk_verilog *self, const struct yk_storage *storage, uint32_t bytes)
{
    uint32_t count = storage->bytes / bytes;
    yk_write(&self->text,
             "\n    // The constants %s.\n    reg [%u:0] m%u_by_%u[0:%u];\n    initial begin\n",
             storage->name, 8 * bytes - 1, storage->number, bytes, count - 1);
    for (uint32_t i = 0; i < count; i++) {
        yk_write(&self->text, "        m%u_by_%u[%u] = %u'h", storage->number, bytes, i, 8 * bytes);
        for (uint32_t at = bytes; at-- > 0;)
            yk_write(&self->text, "%02x", storage->contents[i * bytes + at]);
        yk_write(&self->text, ";\n");
    }
    yk_write(&self->text, "    end\n");
}

void yk_verilog_tables(struct yk_verilog *self)
{
    for (const struct yk_storage *it = self->graph->storages; it; it = it->next) {
        uint32_t sizes = 0;
        for (size_t i = 0; it->kind == YK_STORAGE_TABLE && i < self->graph->cells.count; i++) {
            const struct yk_cell *cell = self->graph->cells.items[i];
            sizes |= cell->is_live && cell->storage == it ? cell->bits / 8 : 0;
        }
        for (; sizes; sizes &= sizes - 1)
            write_table(self, it, sizes & -sizes);
    }
}

static void write_reader(struct yk_verilog *self, const struct yk_cell *load)
{
    uint32_t bus = self->graph->options.bus_bytes, depth = yk_far_depth(self->graph);
    if (load->way == YK_BY_STREAM)
        yk_write(
            &self->text,
            "    yoke_stream #(.BYTES(%u), .BUS(%u), .BEATS(%d), .BURSTS(%u), .DEPTH(%u)) u%u (\n",
            load->bytes, bus, YK_STREAM_BEATS,
            YK_MAX(2 * depth * load->bytes / (bus * YK_STREAM_BEATS), LEAST_BURSTS), depth,
            load->id);
    else
        yk_write(&self->text,
                 "    yoke_read_cache #(.BYTES(%u), .BUS(%u), .LINES(%d), .DEPTH(%u)) u%u (\n",
                 load->bytes, bus, YK_CIRCUIT_CACHE_LINES, depth, load->id);
    yk_write(&self->text,
             "        .read_valid(read_valid[%1$u]), .read_ready(read_ready[%1$u]),"
             " .read_request(read_requests[%2$u+:%3$d]),\n"
             "        .fill_valid(fill_valid[%1$u]), .fill_data(fill_data),\n",
             load->port, load->port * YK_READ_REQUEST_BITS, YK_READ_REQUEST_BITS);
}

static void write_port(struct yk_verilog *self, const struct yk_cell *access, bool has_result)
{
    const struct yk_storage *storage = access->storage;
    struct yk_arena *arena = &self->graph->arena;
    uint32_t word = 8 * storage->word_bytes, ask = yk_verilog_ask_bits(storage);
    uint32_t segment = yk_cell_reading_segment(access);
    const struct yk_cell *data = access->input_count > 2 ? access->inputs[2] : NULL;
    const char *value =
        data ? yk_verilog_name_at(self, data, segment, access->body->segments[segment].stages)
             : NULL;
    yk_write(&self->text,
             "    yoke_port #(.WORD(%u), .KIND({3'd%u, 4'd%u}), .RESULT(%u), .DEPTH(%u)) u%u (\n",
             storage->word_bytes, yk_bits_for(access->bytes), (uint32_t)access->number,
             has_result ? access->bits : 1, yk_station_room(self->graph, access), access->id);
    yk_write(
        &self->text,
        "        .ask_valid(m%1$u_ask_valid[%2$u]), .ask_ready(m%1$u_ask_ready[%2$u]),"
        " .ask(m%1$u_asks[%3$u+:%4$u]),\n"
        "        .reply_valid(m%1$u_reply_valid[%2$u]), .reply(%5$s), .in_data(%6$s),\n",
        storage->number, access->port, access->port * ask, ask,
        has_result ? yk_write_string(arena, "m%u_replies[%u+:%u]", storage->number,
                                     storage->kind == YK_STORAGE_CACHED ? 0 : access->port * word,
                                     access->bits)
                   : "1'b0",
        !data                ? yk_write_string(arena, "%u'd0", word)
        : data->bits == word ? value
                             : yk_write_string(arena, "{%u'd0, %s}", word - data->bits, value));
}

void yk_verilog_access(struct yk_verilog *self, const struct yk_cell *access)
{
    uint32_t segment = yk_cell_reading_segment(access),
             last = access->body->segments[segment].stages;
    bool has_result = access->first_use < access->body->segment_count;
    const char *name = has_result ? yk_verilog_name(self, access)
                                  : yk_write_string(&self->graph->arena, "unused_u%u", access->id);
    yk_write(&self->text, "\n    // Line %u: %s %s.\n    wire [%u:0] %s;\n", access->line,
             access->number == YK_DEED_LOAD    ? "a load from"
             : access->number == YK_DEED_STORE ? "a store to"
                                               : "an atomic on",
             access->storage->name, has_result || access->way != YK_BY_PORT ? access->bits - 1 : 0,
             name);
    if (access->way == YK_BY_PORT)
        write_port(self, access, has_result);
    else
        write_reader(self, access);
    yk_write(&self->text, "        .in_enable(%s), .in_address(%s), .out_data(%s),\n",
             yk_verilog_name_at(self, access->inputs[0], segment, last),
             yk_verilog_name_at(self, access->inputs[1], segment, last), name);
    yk_verilog_station_pins(self, access);
}

static void write_banks(struct yk_verilog *self, const struct yk_storage *storage)
{
    bool is_local = storage->kind == YK_STORAGE_LOCAL;
    uint32_t slot_bits = is_local ? self->graph->group_slot_bits : self->graph->item_slot_bits;
    yk_write(
        &self->text,
        "\n    // The %s memory of %s: %u bytes for each of %u %s.\n"
        "    yoke_banks #(.PORTS(%u), .WORD(%u), .HAS_ATOMICS(%d), .BANKS(%u), .ROW(%u)) m%u (\n"
        "        .replies(m%u_replies),\n",
        is_local ? "local" : "private", storage->name, storage->bytes, 1U << slot_bits,
        is_local ? "groups" : "work-items", storage->port_count, storage->word_bytes,
        storage->has_atomics, storage->banks,
        slot_bits + yk_bits_for(storage->bytes / storage->word_bytes / storage->banks),
        storage->number, storage->number);
}

static void write_stream(struct yk_verilog *self, const struct yk_storage *storage, uint32_t index)
{
    uint32_t bits = yk_verilog_write_request_bits(self->graph);
    yk_write(&self->text,
             "\n    // The stores to %s.\n    yoke_write_stream #(.PORTS(%u), .WORD(%u), .BUS(%u)) "
             "m%u (\n",
             storage->name, storage->port_count, storage->word_bytes,
             self->graph->options.bus_bytes, storage->number);
    yk_write(
        &self->text,
        "        .flushes(flushes), .has_flushed(has_flushed[%1$u]), "
        ".write_valid(write_valid[%1$u]),\n"
        "        .write_ready(write_ready[%1$u]), .write_request(write_requests[%2$u+:%3$u]),\n",
        index, index * bits, bits);
}

void yk_verilog_datapath_storages(struct yk_verilog *self)
{
    uint32_t streams = 0;
    for (const struct yk_storage *it = self->graph->storages; it; it = it->next) {
        if (it->port_count > 0 && it->kind != YK_STORAGE_BUFFERS)
            yk_write(&self->unused, ", m%u_replies", it->number);
        if (it->port_count == 0 || it->kind == YK_STORAGE_CACHED)
            continue;
        if (it->kind == YK_STORAGE_BUFFERS)
            write_stream(self, it, streams++);
        else
            write_banks(self, it);
        yk_write(&self->text,
                 "        .clk(clk), .rst(rst), .ask_valid(m%1$u_ask_valid), "
                 ".ask_ready(m%1$u_ask_ready),\n"
                 "        .asks(m%1$u_asks), .reply_valid(m%1$u_reply_valid));\n",
                 it->number);
    }
}
