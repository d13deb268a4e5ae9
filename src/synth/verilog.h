/* What the files share that write a graph as Verilog.
 *
 * A signal is named by its cell, as v12_sum, and where a register holds it later, by the segment
 * and stage too, as v12_sum_s3_2. Those of segment 3 begin with s3, those of a station with u and
 * its cell's number, those of a bypass with q, and those of a storage with m. */
#ifndef YK_SYNTH_VERILOG_H
#define YK_SYNTH_VERILOG_H

#include "study/writing.h"
#include "synth/graph.h"

enum { YK_READ_REQUEST_BITS = 40 };

struct yk_verilog {
    struct yk_graph *graph;
    struct yk_bytes text;
    struct yk_bytes unused; /* signals of which not all bits are read, each after a comma */
};

/* Each module's text, to be freed. */
struct yk_bytes yk_verilog_datapath(struct yk_graph *graph);
struct yk_bytes yk_verilog_kernel(struct yk_graph *graph);

/* verilog_cells.c. The names lie in the graph's arena. */
const char *yk_verilog_name(struct yk_verilog *self, const struct yk_cell *cell);
/* In a segment of the cell's body, and at a stage. */
const char *yk_verilog_name_at(struct yk_verilog *self, const struct yk_cell *cell,
                               uint32_t segment, uint32_t stage);
/* Their concatenation, with the first lowest; one zero if there are none. */
const char *yk_verilog_bundle(struct yk_verilog *self, struct yk_cell *const *cells, size_t count,
                              uint32_t segment, uint32_t stage);
uint32_t yk_verilog_bundle_bits(const struct yk_cells *cells);
void yk_verilog_declare(struct yk_verilog *self, const struct yk_cell *cell, const char *name);
void yk_verilog_uniform_cells(struct yk_verilog *self);
/* The logic and the registers of a segment. */
void yk_verilog_segment_cells(struct yk_verilog *self, const struct yk_body *body,
                              uint32_t segment);
/* Tells linters of the unused signals so far. */
void yk_verilog_sink(struct yk_verilog *self, const char *name);

/* verilog_memories.c */
uint32_t yk_verilog_ask_bits(const struct yk_storage *storage);
uint32_t yk_verilog_write_request_bits(const struct yk_graph *graph);
/* A storage's signals, for so many copies, as ports or as wires. */
void yk_verilog_storage_signals(struct yk_verilog *self, const struct yk_storage *storage,
                                uint32_t copies, bool are_ports);
void yk_verilog_tables(struct yk_verilog *self);
void yk_verilog_access(struct yk_verilog *self, const struct yk_cell *access);
void yk_verilog_datapath_storages(struct yk_verilog *self);

/* The handshakes of a station's instance. */
void yk_verilog_station_pins(struct yk_verilog *self, const struct yk_cell *station);

#endif
