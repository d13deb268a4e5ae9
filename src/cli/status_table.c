#include "cli/status_view.h"

#include "cli/display.h"

#include "base/alloc.h"

#include <inttypes.h>
#include <string.h>

enum column {
    NODE,
    ADDRESS,
    DEVICES,
    CLIENTS,
    BUFFERS,
    FREE,
    MEMORY,
    LAUNCHES,
    SENT,
    RECEIVED,
    LAUNCH_RATE,
    SEND_RATE,
    RECEIVE_RATE,
    UPTIME,
    NAMES,
    COLUMN_COUNT
};

enum { GAP = 2, LEAST_NAMES_WIDTH = 12, LEAST_ADDRESS_WIDTH = 16, LEAST_REASON_WIDTH = 30 };

static const char *const headings[COLUMN_COUNT] = {
    "NODE", "ADDRESS",  "DEVICES",    "CLIENTS", "BUFFERS",    "FREE",   "MEMORY", "LAUNCHES",
    "SENT", "RECEIVED", "LAUNCHES/s", "SENT/s",  "RECEIVED/s", "UPTIME", "NAMES"};

/* What a narrow terminal gives up, first to last. Rates can stand in for totals. */
static const enum column spare_among_totals[] = {NAMES, UPTIME, MEMORY, LAUNCHES, NODE};
static const enum column spare_among_rates[] = {NAMES, UPTIME,   MEMORY,      LAUNCHES,
                                                SENT,  RECEIVED, LAUNCH_RATE, NODE};

struct row {
    char *cells[COLUMN_COUNT]; /* from DEVICES on, NULL if the node did not answer */
};

struct table {
    size_t widths[COLUMN_COUNT]; /* 0 for a column that is left out */
    size_t width;                /* that no line may pass */
    struct yk_bytes *output;
};

static char *amount(double value, double step)
{
    return yk_duplicate_text(yk_display_amount(value, step).text);
}

static char *rate(const struct yk_sample *sample, double value, double step)
{
    return sample->has_rates ? amount(value, step) : yk_duplicate_text("-");
}

static void fill_row(char **cells, const struct yk_sample *sample, size_t index)
{
    const struct yk_census *census = &sample->census;
    cells[NODE] = yk_format("%zu", index);
    cells[ADDRESS] = yk_duplicate_text(sample->name);
    if (!sample->has_answered)
        return;
    cells[DEVICES] = yk_sample_device_types(sample);
    cells[CLIENTS] = yk_format("%" PRIu64, census->clients);
    cells[BUFFERS] = amount((double)census->buffer_bytes, 1024);
    cells[FREE] = amount((double)census->available_bytes, 1024);
    cells[MEMORY] = amount((double)census->memory_bytes, 1024);
    cells[LAUNCHES] = amount((double)census->launches, 1000);
    cells[SENT] = amount((double)census->bytes_sent, 1024);
    cells[RECEIVED] = amount((double)census->bytes_received, 1024);
    cells[LAUNCH_RATE] = rate(sample, sample->launches_per_second, 1000);
    cells[SEND_RATE] = rate(sample, sample->sent_per_second, 1024);
    cells[RECEIVE_RATE] = rate(sample, sample->received_per_second, 1024);
    cells[UPTIME] = yk_duplicate_text(yk_display_duration(census->uptime_ms).text);
    cells[NAMES] = yk_sample_device_names(sample);
}

/* ---- Fitting ---- */

static size_t start_of(const struct table *table, enum column column)
{
    size_t start = 0;
    for (enum column before = 0; before < column; before++)
        start += table->widths[before] ? table->widths[before] + GAP : 0;
    return start;
}

static size_t excess_of(const struct table *table)
{
    size_t width = start_of(table, COLUMN_COUNT) - GAP;
    return width > table->width ? width - table->width : 0;
}

static void narrow(struct table *table, enum column column, size_t least)
{
    size_t *width = &table->widths[column], excess = excess_of(table);
    if (*width > least)
        *width -= YK_MIN(excess, *width - least);
}

static void fit(struct table *table, bool with_rates)
{
    if (!with_rates)
        table->widths[LAUNCH_RATE] = table->widths[SEND_RATE] = table->widths[RECEIVE_RATE] = 0;
    narrow(table, NAMES, LEAST_NAMES_WIDTH);
    const enum column *spare = with_rates ? spare_among_rates : spare_among_totals;
    size_t count = with_rates ? YK_COUNT_OF(spare_among_rates) : YK_COUNT_OF(spare_among_totals);
    for (size_t i = 0; i < count && excess_of(table); i++)
        table->widths[spare[i]] = 0;
    narrow(table, ADDRESS, LEAST_ADDRESS_WIDTH);
    for (enum column column = UPTIME; column > ADDRESS && excess_of(table); column--)
        table->widths[column] = 0;
    narrow(table, ADDRESS, 1);
}

/* ---- Writing ---- */

static void put(const struct table *table, const char *text, size_t size)
{
    yk_bytes_append(table->output, text, size);
}

static void put_spaces(const struct table *table, size_t count)
{
    while (count-- > 0)
        put(table, " ", 1);
}

static void end_line(const struct table *table)
{
    struct yk_bytes *output = table->output;
    while (yk_bytes_size(output) > 0 && output->memory[output->end - 1] == ' ')
        output->end--;
    put(table, "\n", 1);
}

static void put_cell(const struct table *table, enum column column, const char *text)
{
    size_t width = table->widths[column], used = yk_display_width(text);
    bool is_figure = column >= CLIENTS && column <= UPTIME;
    if (used > width) {
        put(table, text, yk_display_fit(text, width - 1));
        put(table, "~", 1);
    } else {
        put_spaces(table, is_figure ? width - used : 0);
        put(table, text, strlen(text));
        put_spaces(table, is_figure ? 0 : width - used);
    }
    put_spaces(table, GAP);
}

static void put_cells(const struct table *table, const char *const *cells)
{
    for (enum column column = 0; column < COLUMN_COUNT && cells[column]; column++)
        if (table->widths[column])
            put_cell(table, column, cells[column]);
}

/* Folded and never cut, because the cure comes last. It may go on from a row's address. */
static void put_reason(const struct table *table, const char *reason, bool is_in_row)
{
    size_t indent = start_of(table, DEVICES);
    if (indent + LEAST_REASON_WIDTH > table->width) {
        if (is_in_row)
            end_line(table);
        is_in_row = false;
        indent = 0;
    }
    for (; *reason; is_in_row = false) {
        size_t size = yk_display_fit(reason, YK_MAX(table->width - indent, 2));
        const char *space = reason[size] ? memrchr(reason + 1, ' ', size) : NULL;
        if (space)
            size = (size_t)(space - reason);
        put_spaces(table, is_in_row ? 0 : indent);
        put(table, reason, size);
        end_line(table);
        reason += size + strspn(reason + size, " ");
    }
}

void yk_status_table(const struct yk_sample *samples, size_t count, bool with_rates, size_t width,
                     struct yk_bytes *output)
{
    struct table table = {.width = width ? width : SIZE_MAX, .output = output};
    struct row *rows = yk_alloc_array(count, sizeof *rows);
    for (size_t i = 0; i < count; i++)
        fill_row(rows[i].cells, &samples[i], i);
    for (enum column column = 0; column < COLUMN_COUNT; column++) {
        size_t *widest = &table.widths[column];
        *widest = strlen(headings[column]);
        for (size_t i = 0; i < count; i++)
            if (rows[i].cells[column])
                *widest = YK_MAX(*widest, yk_display_width(rows[i].cells[column]));
    }
    fit(&table, with_rates);

    put_cells(&table, headings);
    end_line(&table);
    for (size_t i = 0; i < count; i++) {
        put_cells(&table, (const char *const *)rows[i].cells);
        if (samples[i].has_answered)
            end_line(&table);
        if (samples[i].problem.text[0])
            put_reason(&table, samples[i].problem.text, !samples[i].has_answered);
        for (enum column column = 0; column < COLUMN_COUNT; column++)
            free(rows[i].cells[column]);
    }
    free(rows);
}
