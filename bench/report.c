#include "report.h"

#include "median.h"

#include <stdio.h>
#include <string.h>

/* Each remote column's `row` is divided by the figure at `base_column` and `base_row`. */
static const struct comparison {
    enum row row;
    enum column base_column;
    enum row base_row;
} COMPARISONS[] = {
    {ROW_LAUNCH_AND_WAIT, COLUMN_NATIVE, ROW_LAUNCH_AND_WAIT},
    {ROW_LAUNCH_AND_WAIT, COLUMN_PINNED, ROW_LAUNCH_AND_WAIT},
    {ROW_LAUNCH_STREAM, COLUMN_NATIVE, ROW_LAUNCH_STREAM},
    {ROW_LAUNCH_STREAM, COLUMN_PINNED, ROW_LAUNCH_STREAM},
    {ROW_ENQUEUE, COLUMN_NATIVE, ROW_ENQUEUE},
    {ROW_SMALL_JOB, COLUMN_NATIVE, ROW_SMALL_JOB},
    {ROW_SMALL_JOB, COLUMN_PINNED, ROW_SMALL_JOB},
    {ROW_DEVICE_HOP, COLUMN_NATIVE, ROW_LAUNCH_AND_WAIT},
    {ROW_DEVICE_HOP, COLUMN_PINNED, ROW_LAUNCH_AND_WAIT},
    {ROW_UPLOAD, COLUMN_NATIVE, ROW_UPLOAD},
    {ROW_UPLOAD, COLUMN_SOCKET, ROW_PING_PONG},
    {ROW_UPLOAD, COLUMN_OMPI_TCP, ROW_PING_PONG},
    {ROW_UPLOAD, COLUMN_OMPI_HOSTS, ROW_PING_PONG},
    {ROW_UPLOAD, COLUMN_POCL_REMOTE, ROW_UPLOAD},
    {ROW_DOWNLOAD, COLUMN_NATIVE, ROW_DOWNLOAD},
    {ROW_DOWNLOAD, COLUMN_SOCKET, ROW_PING_PONG},
    {ROW_DOWNLOAD, COLUMN_OMPI_TCP, ROW_PING_PONG},
    {ROW_DOWNLOAD, COLUMN_OMPI_HOSTS, ROW_PING_PONG},
    {ROW_DOWNLOAD, COLUMN_POCL_REMOTE, ROW_DOWNLOAD},
    {ROW_DEVICE_TO_DEVICE, COLUMN_SOCKET, ROW_PING_PONG},
    {ROW_DEVICE_TO_DEVICE, COLUMN_OMPI_SHM, ROW_PING_PONG},
    {ROW_DEVICE_TO_DEVICE, COLUMN_OMPI_TCP, ROW_PING_PONG},
    {ROW_DEVICE_TO_DEVICE, COLUMN_OMPI_HOSTS, ROW_PING_PONG},
    {ROW_DEVICE_TO_DEVICE, COLUMN_POCL_REMOTE, ROW_DEVICE_TO_DEVICE},
};
enum { COMPARISON_COUNT = sizeof COMPARISONS / sizeof *COMPARISONS };

/* The columns for which a baseline means something: a link is one only for what runs over it, or
 * could have. */
static unsigned columns_held_to(const struct comparison *comparison)
{
    /* In a job on one machine the program shares memory with the first node, whatever MPI uses. */
    bool crosses_mpi = comparison->row == ROW_DEVICE_TO_DEVICE;
    switch (comparison->base_column) {
    case COLUMN_OMPI_SHM:
        return 1 << COLUMN_SHM | 1 << COLUMN_MPI;
    case COLUMN_OMPI_HOSTS:
        return 1 << COLUMN_HOSTS;
    case COLUMN_SOCKET:
    case COLUMN_OMPI_TCP:
        return (COLUMNS_REMOTE & ~COLUMNS_JOB) | (crosses_mpi ? 1 << COLUMN_MPI_TCP : 0);
    default:
        return COLUMNS_REMOTE;
    }
}

static unsigned columns_measuring(const struct results *results, unsigned rows)
{
    unsigned set = 0;
    for (int column = 0; column < COLUMN_COUNT; column++)
        if (results->rows[column] & rows)
            set |= 1u << column;
    return set;
}

static unsigned columns_with_figure(const struct results *results, int row)
{
    return columns_measuring(results, 1u << row) & ~results->failed;
}

void report_add_baselines(struct results *results, unsigned columns)
{
    for (size_t i = 0; i < COMPARISON_COUNT; i++) {
        const struct comparison *comparison = &COMPARISONS[i];
        if (columns_measuring(results, 1u << comparison->row) & columns_held_to(comparison) &&
            is_in_set(columns, comparison->base_column))
            results->rows[comparison->base_column] |= 1u << comparison->base_row;
    }
}

static double figure_at(const struct results *results, int column, int row)
{
    double runs[MAX_RUNS];
    memcpy(runs, results->figures[column][row], sizeof runs);
    return median_of(runs, results->runs);
}

static int width_of(int column)
{
    int name = (int)strlen(COLUMNS[column].name);
    return 2 + (name > 7 ? name : 7);
}

static void print_number(int width, double number)
{
    printf("%*.*f", width, number >= 100 ? 0 : number >= 10 ? 1 : number >= 0.2 ? 2 : 3, number);
}

static void print_names(unsigned columns)
{
    for (int column = 0; column < COLUMN_COUNT; column++)
        if (is_in_set(columns, column))
            printf("%*s", width_of(column), COLUMNS[column].name);
    putchar('\n');
}

static json_t *describe_figure(const struct results *results, int column, int row)
{
    json_t *runs = json_array();
    for (unsigned run = 0; run < results->runs; run++)
        json_array_append_new(runs, json_real(results->figures[column][row][run]));
    return json_pack("{ss ss ss sf so}", "row", ROWS[row].name, "column", COLUMNS[column].name,
                     "unit", ROWS[row].unit, "median", figure_at(results, column, row), "runs",
                     runs);
}

static void report_row(const struct results *results, int row, json_t *figures)
{
    printf("%-17s %-4s", ROWS[row].name, ROWS[row].unit);
    for (int column = 0; column < COLUMN_COUNT; column++) {
        if (is_in_set(columns_with_figure(results, row), column)) {
            print_number(width_of(column), figure_at(results, column, row));
            json_array_append_new(figures, describe_figure(results, column, row));
        } else if (results->rows[column]) {
            printf("%*s", width_of(column), is_in_set(results->rows[column], row) ? "failed" : "-");
        }
    }
    putchar('\n');
}

/* The columns that have a ratio in this comparison. */
static unsigned columns_compared(const struct results *results, const struct comparison *comparison)
{
    if (!is_in_set(columns_with_figure(results, comparison->base_row), comparison->base_column))
        return 0;
    return columns_with_figure(results, comparison->row) & columns_held_to(comparison) &
           ~(1u << comparison->base_column);
}

static void report_comparison(const struct results *results, const struct comparison *comparison,
                              unsigned shown, json_t *ratios)
{
    const struct row_info *row = &ROWS[comparison->row], *base_row = &ROWS[comparison->base_row];
    const char *base_column = COLUMNS[comparison->base_column].name;
    double base = figure_at(results, comparison->base_column, comparison->base_row);
    printf("%-17s %-12s%-16s", row->name, base_column, row == base_row ? "" : base_row->name);
    print_number(7, base);
    printf(" %-4s", base_row->unit);
    for (int column = 0; column < COLUMN_COUNT; column++) {
        if (is_in_set(columns_compared(results, comparison), column)) {
            double ratio = figure_at(results, column, comparison->row) / base;
            print_number(width_of(column), ratio);
            json_array_append_new(ratios,
                                  json_pack("{ss ss ss ss sf}", "row", row->name, "column",
                                            COLUMNS[column].name, "baseline_row", base_row->name,
                                            "baseline_column", base_column, "ratio", ratio));
        } else if (is_in_set(shown, column)) {
            printf("%*s", width_of(column), "-");
        }
    }
    putchar('\n');
}

static void report_ratios(const struct results *results, json_t *ratios)
{
    unsigned shown = 0;
    for (size_t i = 0; i < COMPARISON_COUNT; i++)
        shown |= columns_compared(results, &COMPARISONS[i]);
    if (!shown)
        return;
    printf("\nRatios: for us lower is better, and for GB/s higher.\n%-17s %-40s", "row",
           "baseline");
    print_names(shown);
    for (size_t i = 0; i < COMPARISON_COUNT; i++)
        if (columns_compared(results, &COMPARISONS[i]))
            report_comparison(results, &COMPARISONS[i], shown, ratios);
}

void report_results(const struct results *results, json_t *json)
{
    json_t *figures = json_array(), *ratios = json_array(), *failed = json_array();
    printf("Median of %u run%s.\n%-17s %-4s", results->runs, results->runs == 1 ? "" : "s", "row",
           "unit");
    print_names(columns_measuring(results, ROWS_ALL));
    for (int row = 0; row < ROW_COUNT; row++)
        if (columns_measuring(results, 1u << row))
            report_row(results, row, figures);
    report_ratios(results, ratios);
    for (int column = 0; column < COLUMN_COUNT; column++)
        if (is_in_set(results->failed, column))
            json_array_append_new(failed, json_string(COLUMNS[column].name));
    json_object_set_new(json, "figures", figures);
    json_object_set_new(json, "ratios", ratios);
    json_object_set_new(json, "failed_columns", failed);
}
