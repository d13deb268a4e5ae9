/* --trace: the journals as Chrome's trace JSON. A node is a process there, and a lane a thread. The
 * events are written one by one, because a tree of millions would not fit in memory. */
#include "cli/reports.h"

#include "cli/display.h"

#include "base/alloc.h"
#include "base/arena.h"
#include "base/journal.h"

#include <inttypes.h>
#include <jansson.h>
#include <string.h>

enum {
    /* Clocks agree only so well, so an overlap this short is taken for none. */
    SLACK_NS = 50 * 1000,
    MAX_ROWS = 256,
};

/* In the order in which a node shows them. */
enum lane_kind { LANE_PROGRAM, LANE_DEVICE, LANE_COMPILER, LANE_LINK };

static const struct {
    enum lane_kind lane;
    const char *category;
} KINDS[YK_ENTRY_KIND_END] = {
    [YK_ENTRY_DEVICE] = {LANE_DEVICE, NULL},     [YK_ENTRY_KERNEL] = {LANE_DEVICE, "kernel"},
    [YK_ENTRY_MEMORY] = {LANE_DEVICE, "memory"}, [YK_ENTRY_TRANSFER] = {LANE_LINK, "transfer"},
    [YK_ENTRY_BUILD] = {LANE_COMPILER, "build"}, [YK_ENTRY_WAIT] = {LANE_PROGRAM, "wait"},
};

struct trace {
    char *const *titles;
    size_t node_count;
    uint64_t origin;
    FILE *file;
    struct yk_entry *entries;
    size_t count, capacity;
    struct yk_arena names;
    uint32_t last_thread;
    bool has_written;
};

/* Viewers cannot draw events that overlap in one thread, so a lane has as many rows as it needs. */
struct lane {
    const struct yk_entry *first;
    struct row {
        uint32_t thread;
        uint64_t free_at;
    } rows[MAX_ROWS];
    size_t row_count;
};

static void gather(void *owner, const struct yk_entry *entry)
{
    struct trace *trace = owner;
    if (entry->node > trace->node_count ||
        (entry->kind == YK_ENTRY_TRANSFER && entry->index > trace->node_count))
        return;
    trace->entries =
        yk_grow(trace->entries, &trace->capacity, trace->count + 1, sizeof *trace->entries);
    struct yk_entry *kept = &trace->entries[trace->count++];
    *kept = *entry;
    kept->start = entry->kind == YK_ENTRY_DEVICE ? 0 : YK_MAX(entry->start, trace->origin);
    kept->end = YK_MAX(entry->end, kept->start);
    kept->name =
        trace->count > 1 && strcmp(kept[-1].name, entry->name) == 0
            ? kept[-1].name
            : (const char *)yk_arena_copy(&trace->names, yk_span_of_text(entry->name)).data;
}

static int compare_numbers(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}

static int compare_lanes(const struct yk_entry *a, const struct yk_entry *b)
{
    if (a->node != b->node)
        return compare_numbers(a->node, b->node);
    if (KINDS[a->kind].lane != KINDS[b->kind].lane)
        return compare_numbers(KINDS[a->kind].lane, KINDS[b->kind].lane);
    return compare_numbers(a->index, b->index);
}

/* A device's name has no time, and so comes first in its lane. */
static int compare_entries(const void *left, const void *right)
{
    const struct yk_entry *a = left, *b = right;
    int order = compare_lanes(a, b);
    return order ? order : compare_numbers(a->start, b->start);
}

static void write_text(const struct trace *trace, const char *raw)
{
    char clean[YK_JOURNAL_MAX_NAME + 100];
    yk_display_clean(yk_span_of_text(raw), clean, sizeof clean);
    json_t *text = json_string(clean);
    json_dumpf(text, trace->file, JSON_ENCODE_ANY);
    json_decref(text);
}

/* Viewers take process 0 for the system's own. */
static void begin_event(struct trace *trace, const char *phase, const char *name, uint32_t node,
                        uint32_t thread)
{
    fprintf(trace->file, "%s{\"ph\":\"%s\",\"pid\":%" PRIu32 ",\"tid\":%" PRIu32 ",\"name\":",
            trace->has_written ? ",\n" : "\n", phase, node + 1, thread);
    write_text(trace, name);
    trace->has_written = true;
}

/* `what` is "process" or "thread". */
static void write_label(struct trace *trace, const char *what, uint32_t node, uint32_t thread,
                        const char *label)
{
    char name[32];
    snprintf(name, sizeof name, "%s_name", what);
    begin_event(trace, "M", name, node, thread);
    fputs(",\"args\":{\"name\":", trace->file);
    write_text(trace, label);
    fputs("}}", trace->file);
    snprintf(name, sizeof name, "%s_sort_index", what);
    begin_event(trace, "M", name, node, thread);
    fprintf(trace->file, ",\"args\":{\"sort_index\":%" PRIu32 "}}", thread ? thread : node);
}

static char *label_of(const struct trace *trace, const struct yk_entry *first)
{
    switch (KINDS[first->kind].lane) {
    case LANE_PROGRAM:
        return yk_format("program %" PRIu32, first->index);
    case LANE_COMPILER:
        return yk_duplicate_text("compiler");
    case LANE_LINK:
        return yk_format("link %s -> %s", trace->titles[first->index], trace->titles[first->node]);
    default:
        return yk_format("device %" PRIu32 " of %s%s%s", first->index, trace->titles[first->node],
                         first->kind == YK_ENTRY_DEVICE ? ": " : "",
                         first->kind == YK_ENTRY_DEVICE ? first->name : "");
    }
}

static struct row *add_row(struct trace *trace, struct lane *lane)
{
    struct row *row = &lane->rows[lane->row_count++];
    *row = (struct row){.thread = ++trace->last_thread};
    char *label = label_of(trace, lane->first);
    char *numbered = yk_format("%s (%zu)", label, lane->row_count);
    write_label(trace, "thread", lane->first->node, row->thread,
                lane->row_count > 1 ? numbered : label);
    free(numbered);
    free(label);
    return row;
}

static struct row *find_row(struct trace *trace, struct lane *lane, const struct yk_entry *entry)
{
    for (struct row *row = lane->rows; row < lane->rows + lane->row_count; row++)
        if (row->free_at <= YK_MIN(entry->start + SLACK_NS, entry->end))
            return row;
    return lane->row_count < MAX_ROWS ? add_row(trace, lane) : &lane->rows[MAX_ROWS - 1];
}

static void write_time(const struct trace *trace, const char *key, uint64_t nanoseconds)
{
    fprintf(trace->file, ",\"%s\":%" PRIu64 ".%03" PRIu64, key, nanoseconds / 1000,
            nanoseconds % 1000);
}

static void write_entry(struct trace *trace, struct lane *lane, const struct yk_entry *entry)
{
    struct row *row = find_row(trace, lane, entry);
    /* A nanosecond apart, so that rounding in the viewer cannot make neighbours overlap. */
    uint64_t start = YK_MAX(entry->start, row->free_at), end = YK_MAX(entry->end, start);
    row->free_at = end + 1;
    begin_event(trace, "X", entry->name, entry->node, row->thread);
    fprintf(trace->file, ",\"cat\":\"%s\"", KINDS[entry->kind].category);
    write_time(trace, "ts", start - trace->origin);
    write_time(trace, "dur", end - start);
    if (entry->kind == YK_ENTRY_TRANSFER || entry->kind == YK_ENTRY_MEMORY)
        fprintf(trace->file, ",\"args\":{\"bytes\":%" PRIu64 "}", entry->bytes);
    fputc('}', trace->file);
}

void yk_trace_write(const char *journals, char *const *titles, size_t node_count, uint64_t origin,
                    FILE *file)
{
    /* Viewers confuse a thread with a process of the same number. */
    struct trace trace = {.titles = titles,
                          .node_count = node_count,
                          .origin = origin,
                          .file = file,
                          .last_thread = (uint32_t)node_count + 1};
    yk_journal_read(journals, gather, &trace);
    if (trace.count > 0)
        qsort(trace.entries, trace.count, sizeof *trace.entries, compare_entries);
    fputs("{\"displayTimeUnit\":\"ms\",\"traceEvents\":[", file);
    for (uint32_t node = 0; node <= node_count; node++)
        write_label(&trace, "process", node, 0, titles[node]);
    struct lane lane = {0};
    for (size_t i = 0; i < trace.count; i++) {
        const struct yk_entry *entry = &trace.entries[i];
        if (!lane.first || compare_lanes(lane.first, entry) != 0) {
            lane.first = entry;
            lane.row_count = 0;
            add_row(&trace, &lane);
        }
        if (entry->kind != YK_ENTRY_DEVICE)
            write_entry(&trace, &lane, entry);
    }
    fputs("\n]}\n", file);
    yk_arena_free(&trace.names);
    free(trace.entries);
}
