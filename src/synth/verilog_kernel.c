/* A kernel's top module: its registers, the copies of its datapath, their shared caches, the bus.
 */
#include "synth/verilog.h"

#include "synth/passes.h"

static const char PORTS[] =
    "    input aclk, aresetn,\n"
    "    output done,  // from the end of a launch to the start of the next\n"
    "\n"
    "    input [11:0] s_axil_awaddr, s_axil_araddr,\n"
    "    input [31:0] s_axil_wdata,\n"
    "    input s_axil_awvalid, s_axil_wvalid, s_axil_bready, s_axil_arvalid, s_axil_rready,\n"
    "    output s_axil_awready, s_axil_wready, s_axil_bvalid, s_axil_arready, s_axil_rvalid,\n"
    "    output [1:0] s_axil_bresp, s_axil_rresp,\n"
    "    output [31:0] s_axil_rdata,\n"
    "\n"
    "    output [31:0] m_axi_araddr, m_axi_awaddr,\n"
    "    output [7:0] m_axi_arlen, m_axi_awlen,\n"
    "    output [2:0] m_axi_arsize, m_axi_awsize,\n"
    "    output [1:0] m_axi_arburst, m_axi_awburst,\n"
    "    output m_axi_arvalid, m_axi_rready, m_axi_awvalid, m_axi_wvalid, m_axi_wlast, "
    "m_axi_bready,\n"
    "    input m_axi_arready, m_axi_rvalid, m_axi_rlast, m_axi_awready, m_axi_wready, "
    "m_axi_bvalid,\n"
    "    input [1:0] m_axi_rresp, m_axi_bresp,\n";

static const char CONTROL_PINS[] =
    "        .clk(aclk), .rst(!aresetn), .awaddr(s_axil_awaddr), .araddr(s_axil_araddr),\n"
    "        .wdata(s_axil_wdata), .awvalid(s_axil_awvalid), .wvalid(s_axil_wvalid),\n"
    "        .bready(s_axil_bready), .arvalid(s_axil_arvalid), .rready(s_axil_rready),\n"
    "        .awready(s_axil_awready), .wready(s_axil_wready), .arready(s_axil_arready),\n"
    "        .bvalid(s_axil_bvalid), .rvalid(s_axil_rvalid), .rdata(s_axil_rdata),\n"
    "        .settings(settings), .holds(holds), .flushes(flushes), .done(done),\n"
    "        .has_retired_all(has_dealt_all && &is_idle), .has_fault(has_fault),\n"
    "        .has_flushed(&has_flushed && is_bus_idle));\n";

static const char BUS_PINS[] =
    "        .clk(aclk), .rst(rst), .read_valid(read_valid), .read_ready(read_ready),\n"
    "        .read_requests(read_requests), .fill_valid(fill_valid), .fill_data(fill_data),\n"
    "        .write_valid(write_valid), .write_ready(write_ready), .write_done(write_done),\n"
    "        .write_requests(write_requests), .is_idle(is_bus_idle), .has_fault(has_fault),\n"
    "        .arvalid(m_axi_arvalid), .arready(m_axi_arready), .araddr(m_axi_araddr),\n"
    "        .arlen(m_axi_arlen), .rvalid(m_axi_rvalid), .rready(m_axi_rready),\n"
    "        .rdata(m_axi_rdata), .rlast(m_axi_rlast), .rresp(m_axi_rresp),\n"
    "        .awvalid(m_axi_awvalid), .awready(m_axi_awready), .awaddr(m_axi_awaddr),\n"
    "        .wvalid(m_axi_wvalid), .wready(m_axi_wready), .wdata(m_axi_wdata),\n"
    "        .wstrb(m_axi_wstrb), .bvalid(m_axi_bvalid), .bready(m_axi_bready),\n"
    "        .bresp(m_axi_bresp));\n";

static void write_heading(struct yk_verilog *self)
{
    static const char *const GEOMETRY[] = {"local sizes", "numbers of groups", "global offsets",
                                           "global sizes"};
    static const char *const MEANINGS[] = {[YK_SPACE_PRIVATE] = "its bytes, the first lowest",
                                           [YK_SPACE_GLOBAL] = "an address",
                                           [YK_SPACE_CONSTANT] = "an address",
                                           [YK_SPACE_LOCAL] = "an offset in local memory"};
    const struct yk_graph *graph = self->graph;
    yk_write(
        &self->text,
        "// The kernel %s, for groups of up to %u work-items. It was written by `yoke synth`.\n"
        "// Write these settings, and then start it as yoke_control.v says.\n"
        "//   0x%03x  the number of dimensions\n//   0x%03x  the work-items of a group\n",
        graph->stem, graph->circuit.most_group_items, YK_REGISTER_SETTINGS + 4 * YK_WORD_DIMENSIONS,
        YK_REGISTER_SETTINGS + 4 * YK_WORD_GROUP_ITEMS);
    for (uint32_t i = 0; i < YK_COUNT_OF(GEOMETRY); i++)
        yk_write(&self->text, "//   0x%03x  three %s\n",
                 YK_REGISTER_SETTINGS + 4 * (YK_WORD_LOCAL_SIZE + 3 * i), GEOMETRY[i]);
    for (uint32_t i = 0; i < graph->circuit.parameter_count; i++) {
        const struct yk_circuit_parameter *it = &graph->circuit.parameters[i];
        yk_write(&self->text, "//   0x%03x  `%s`: %s\n", YK_REGISTER_SETTINGS + 4 * it->first_word,
                 it->name, MEANINGS[it->space]);
    }
    if (!graph->options.may_alias)
        yk_write(&self->text, "// A buffer that is written must not overlap another argument.\n");
}

static void write_copies(struct yk_verilog *self)
{
    const struct yk_graph *graph = self->graph;
    yk_write(
        &self->text,
        "\n    genvar i;\n    for (i = 0; i < %u; i = i + 1) begin : copy\n"
        "        datapath_%s datapath (\n"
        "            .clk(aclk), .rst(rst), .settings(settings), .group_valid(group_valid[i]),\n"
        "            .group_ready(group_ready[i]), .next_group_ids(group_ids),\n",
        graph->options.copies, graph->stem);
    if (graph->reader_count > 0)
        yk_write(&self->text,
                 "            .read_valid(read_valid[i*%1$u+:%1$u]), "
                 ".read_ready(read_ready[i*%1$u+:%1$u]),\n"
                 "            .read_requests(read_requests[i*%2$u+:%2$u]),\n"
                 "            .fill_valid(fill_valid[i*%1$u+:%1$u]), .fill_data(fill_data),\n",
                 graph->reader_count, graph->reader_count * YK_READ_REQUEST_BITS);
    if (graph->writer_count > 0)
        yk_write(&self->text,
                 "            .flushes(flushes), .has_flushed(has_flushed[i*%1$u+:%1$u]),\n"
                 "            .write_valid(write_valid[i*%1$u+:%1$u]), "
                 ".write_ready(write_ready[i*%1$u+:%1$u]),\n"
                 "            .write_requests(write_requests[i*%2$u+:%2$u]),\n",
                 graph->writer_count, graph->writer_count * yk_verilog_write_request_bits(graph));
    for (const struct yk_storage *it = graph->storages; it; it = it->next)
        if (it->kind == YK_STORAGE_CACHED)
            yk_write(&self->text,
                     "            .m%1$u_ask_valid(m%1$u_ask_valid[i*%2$u+:%2$u]),"
                     " .m%1$u_ask_ready(m%1$u_ask_ready[i*%2$u+:%2$u]),\n"
                     "            .m%1$u_asks(m%1$u_asks[i*%3$u+:%3$u]),"
                     " .m%1$u_reply_valid(m%1$u_reply_valid[i*%2$u+:%2$u]),"
                     " .m%1$u_replies(m%1$u_replies),\n",
                     it->number, it->port_count, it->port_count * yk_verilog_ask_bits(it));
    yk_write(&self->text,
             "            .next_first_ids(first_ids), .is_idle(is_idle[i]));\n    end\n");
}

static void write_cache(struct yk_verilog *self, const struct yk_storage *it, uint32_t reader,
                        uint32_t writer)
{
    const struct yk_graph *graph = self->graph;
    uint32_t bits = yk_verilog_write_request_bits(graph);
    yk_write(&self->text,
             "\n    // The cache of %s.\n"
             "    yoke_cache #(.PORTS(%u), .WORD(%u), .HAS_ATOMICS(%d), .BUS(%u), .LINES(%d), "
             ".DEPTH(%u)) m%u (\n",
             it->name, graph->options.copies * it->port_count, it->word_bytes, it->has_atomics,
             graph->options.bus_bytes, YK_CIRCUIT_CACHE_LINES, yk_far_depth(graph), it->number);
    yk_write(
        &self->text,
        "        .clk(aclk), .rst(rst), .ask_valid(m%1$u_ask_valid), .ask_ready(m%1$u_ask_ready),\n"
        "        .asks(m%1$u_asks), .reply_valid(m%1$u_reply_valid), .reply(m%1$u_replies),\n"
        "        .read_valid(read_valid[%2$u]), .read_ready(read_ready[%2$u]),\n"
        "        .read_request(read_requests[%3$u+:%4$d]), .fill_valid(fill_valid[%2$u]),\n"
        "        .fill_data(fill_data), .write_valid(write_valid[%5$u]), "
        ".write_ready(write_ready[%5$u]),\n"
        "        .write_request(write_requests[%6$u+:%7$u]), .write_done(write_done[%5$u]),\n"
        "        .flushes(flushes), .has_flushed(has_flushed[%5$u]));\n",
        it->number, reader, reader * YK_READ_REQUEST_BITS, YK_READ_REQUEST_BITS, writer,
        writer * bits, bits);
}

/* The bus has at least one reader and one writer. */
static void write_wires(struct yk_verilog *self, uint32_t readers, uint32_t writers)
{
    const struct yk_graph *graph = self->graph;
    uint32_t bus = graph->options.bus_bytes;
    yk_write(&self->text,
             "    wire holds, flushes, has_dealt_all, is_bus_idle, has_fault;\n"
             "    wire rst = holds || !aresetn;\n"
             "    wire [%u:0] settings;\n    wire [95:0] group_ids, first_ids;\n"
             "    wire [%u:0] group_valid, group_ready, is_idle;\n"
             "    wire [%u:0] read_valid, read_ready, fill_valid;\n    wire [%u:0] read_requests;\n"
             "    wire [%u:0] fill_data;\n"
             "    wire [%u:0] write_valid, write_ready, write_done, has_flushed;\n"
             "    wire [%u:0] write_requests;\n",
             32 * graph->circuit.word_count - 1, graph->options.copies - 1, YK_MAX(readers, 1) - 1,
             YK_MAX(readers, 1) * YK_READ_REQUEST_BITS - 1, 8 * bus - 1, YK_MAX(writers, 1) - 1,
             YK_MAX(writers, 1) * yk_verilog_write_request_bits(graph) - 1);
    for (const struct yk_storage *it = graph->storages; it; it = it->next)
        if (it->kind == YK_STORAGE_CACHED)
            yk_verilog_storage_signals(self, it, graph->options.copies, false);
    yk_write(&self->text,
             "    wire unused = &{1'b0, write_done%s%s};\n"
             "    assign {s_axil_bresp, s_axil_rresp, m_axi_awlen} = 0;\n"
             "    assign {m_axi_arsize, m_axi_awsize} = {2{3'd%u}};\n"
             "    assign {m_axi_arburst, m_axi_awburst} = {2{2'b01}};\n"
             "    assign m_axi_wlast = 1;\n%s%s",
             readers ? "" : ", read_ready, fill_valid, fill_data",
             writers ? "" : ", write_ready, flushes", yk_bits_for(bus),
             readers ? "" : "    assign {read_valid, read_requests} = 0;\n",
             writers
                 ? ""
                 : "    assign {write_valid, write_requests} = 0;\n    assign has_flushed = 1;\n");
}

struct yk_bytes yk_verilog_kernel(struct yk_graph *graph)
{
    struct yk_verilog self = {.graph = graph};
    uint32_t bus = graph->options.bus_bytes, caches = 0;
    uint32_t readers = graph->options.copies * graph->reader_count,
             writers = graph->options.copies * graph->writer_count;
    for (const struct yk_storage *it = graph->storages; it; it = it->next)
        caches += it->kind == YK_STORAGE_CACHED;
    write_heading(&self);
    yk_write(&self.text,
             "module kernel_%s (\n%s    input [%u:0] m_axi_rdata,\n    output [%u:0] m_axi_wdata,\n"
             "    output [%u:0] m_axi_wstrb\n);\n",
             graph->stem, PORTS, 8 * bus - 1, 8 * bus - 1, bus - 1);
    write_wires(&self, readers + caches, writers + caches);
    yk_write(
        &self.text,
        "\n    yoke_control #(.WORDS(%u), .SETTLING(%u)) control (\n%s"
        "\n    yoke_groups #(.COPIES(%u)) groups (\n"
        "        .clk(aclk), .rst(rst), .local_sizes(settings[%d+:96]),\n"
        "        .group_counts(settings[%d+:96]), .offsets(settings[%d+:96]),\n"
        "        .group_valid(group_valid), .group_ready(group_ready), .group_ids(group_ids),\n"
        "        .first_ids(first_ids), .is_done(has_dealt_all));\n",
        graph->circuit.word_count, graph->settling, CONTROL_PINS, graph->options.copies,
        32 * YK_WORD_LOCAL_SIZE, 32 * YK_WORD_GROUP_COUNT, 32 * YK_WORD_OFFSET);
    write_copies(&self);
    for (const struct yk_storage *it = graph->storages; it; it = it->next)
        if (it->kind == YK_STORAGE_CACHED)
            write_cache(&self, it, readers++, writers++);
    yk_write(
        &self.text,
        "\n    yoke_bus #(.BUS(%u), .READERS(%u), .WRITERS(%u), .DEPTH(%u)) bus (\n%sendmodule\n",
        bus, YK_MAX(readers, 1), YK_MAX(writers, 1), yk_far_depth(graph), BUS_PINS);
    return self.text;
}
