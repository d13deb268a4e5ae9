#include "synth/synth.h"

#include "study/writing.h"
#include "synth/passes.h"

static void describe_buffers(const struct yk_graph *graph, const struct yk_storage *storage,
                             struct yk_bytes *text)
{
    uint32_t counts[] = {[YK_BY_PORT] = storage->is_written, [YK_BY_STREAM] = 0, [YK_BY_CACHE] = 0};
    static const char *const NAMES[] = {[YK_BY_PORT] = "write stream",
                                        [YK_BY_STREAM] = "burst stream",
                                        [YK_BY_CACHE] = "read cache"};
    const char *gap = "";
    for (size_t i = 0; i < graph->top.accesses.count; i++) {
        const struct yk_cell *access = graph->top.accesses.items[i];
        counts[access->way] += access->storage == storage && access->way != YK_BY_PORT;
    }
    for (size_t way = YK_COUNT_OF(counts); way-- > 0;) {
        if (counts[way] > 0)
            yk_write(text, "%s%u %s%s", gap, counts[way], NAMES[way], counts[way] > 1 ? "s" : "");
        gap = counts[way] > 0 ? ", " : gap;
    }
    yk_write(text, "%s\n", *gap ? "" : "not used");
}

static void describe_storage(const struct yk_graph *graph, const struct yk_storage *it,
                             struct yk_bytes *text)
{
    const char *ending = it->port_count > 1 ? "es" : "";
    yk_write(text, "  memory of %s: ", it->name);
    if (it->kind == YK_STORAGE_BUFFERS)
        describe_buffers(graph, it, text);
    else if (it->kind == YK_STORAGE_TABLE)
        yk_write(text, "a table of %u bytes\n", it->bytes);
    else if (it->port_count == 0)
        yk_write(text, "not used\n");
    else if (it->kind == YK_STORAGE_CACHED)
        yk_write(text, "a shared cache of %u bytes, for %u access%s\n",
                 YK_CIRCUIT_CACHE_LINES * graph->options.bus_bytes, it->port_count, ending);
    else
        yk_write(text, "%s, %u bytes in %u bank%s, for %u access%s\n",
                 it->kind == YK_STORAGE_LOCAL ? "local" : "private", it->bytes, it->banks,
                 it->banks > 1 ? "s" : "", it->port_count, ending);
}

const char *yk_synth_report(const struct yk_graph *graph, struct yk_arena *arena)
{
    struct yk_bytes text = {0};
    yk_write(&text, "kernel %s: module kernel_%s, %u %s\n", graph->circuit.name, graph->stem,
             graph->options.copies, graph->options.copies > 1 ? "copies" : "copy");
    yk_write(&text, "  depth %u cycles at a memory latency of %u, initiation interval %u\n",
             graph->top.latency, graph->options.latency, graph->top.interval);
    for (const struct yk_body *it = graph->top.next; it; it = it->next)
        yk_write(&text,
                 "  %*sloop of line %u: depth %u, initiation interval %u, holds %u work-items%s\n",
                 2 * (int)(it->depth - 1), "", it->line, it->latency, it->interval, it->slots,
                 it->has_barrier ? " in whole groups" : "");
    for (const struct yk_storage *it = graph->storages; it; it = it->next)
        describe_storage(graph, it, &text);
    return (const char *)yk_write_end(&text, arena).data;
}
