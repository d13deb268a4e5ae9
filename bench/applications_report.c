/* The applications' tables, JSON and plots. */
#include "applications.h"

#include "median.h"
#include "plot.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

/* The row after the applications' has the geometric means. 0 stands for no figure. */
enum { MEAN = APPLICATION_COUNT };
typedef double table[APPLICATION_COUNT + 1][COLUMN_COUNT];

static const struct comparison {
    const char *name, *title;
    enum column baseline;
    unsigned columns;
    bool is_speed_up;
} COMPARISONS[] = {
    {"remote", "Time on one remote node, over the native driver's", COLUMN_NATIVE,
     COLUMNS_REMOTE & ~COLUMNS_SPAN, false},
    {"speed-up", "Speed-up over the native driver on one core", COLUMN_NATIVE,
     COLUMNS_SPAN | COLUMNS_OMPI | 1 << COLUMN_THREADS, true},
    {"mpi", "Time over that of the version for MPI", COLUMN_OMPI_SHM, COLUMNS_SPAN, false},
    {"hosts", "Time on all hosts, over that on the first", COLUMN_HOSTS, 1 << COLUMN_HOSTS_SPAN,
     false},
};

static const char *name_of(int row)
{
    return row == MEAN ? "geometric mean" : APPLICATIONS[row].name;
}

static unsigned columns_in(table figures)
{
    unsigned set = 0;
    for (int row = 0; row <= MEAN; row++)
        for (int column = 0; column < COLUMN_COUNT; column++)
            set |= figures[row][column] > 0 ? 1u << column : 0;
    return set;
}

static bool has_figure(const double *row)
{
    for (int column = 0; column < COLUMN_COUNT; column++)
        if (row[column] > 0)
            return true;
    return false;
}

static void print_table(const char *title, table figures, int digits)
{
    unsigned columns = columns_in(figures);
    printf("\n%s.\n%-15s", title, "application");
    for (int column = 0; column < COLUMN_COUNT; column++)
        if (is_in_set(columns, column))
            printf("%12s", COLUMNS[column].name);
    for (int row = 0; row <= MEAN; row++) {
        if (!has_figure(figures[row]))
            continue;
        printf("\n%-15s", name_of(row));
        for (int column = 0; column < COLUMN_COUNT; column++)
            if (figures[row][column] > 0)
                printf("%12.*f", digits, figures[row][column]);
            else if (is_in_set(columns, column))
                printf("%12s", "-");
    }
    putchar('\n');
}

/* A mean of only some applications would not compare with its neighbours. */
static void compare(const struct comparison *comparison, table seconds, table ratios)
{
    for (int column = 0; column < COLUMN_COUNT; column++) {
        double logarithms = 0;
        int count = 0, possible = 0;
        for (int row = 0; row < MEAN && is_in_set(comparison->columns, column); row++) {
            double base = seconds[row][comparison->baseline], own = seconds[row][column];
            possible += base > 0;
            if (base <= 0 || own <= 0)
                continue;
            ratios[row][column] = comparison->is_speed_up ? base / own : own / base;
            logarithms += log(ratios[row][column]);
            count++;
        }
        if (count > 0 && count == possible)
            ratios[MEAN][column] = exp(logarithms / count);
    }
}

static json_t *describe_ratios(table ratios)
{
    json_t *rows = json_object();
    for (int row = 0; row <= MEAN; row++) {
        if (!has_figure(ratios[row]))
            continue;
        json_t *columns = json_object();
        for (int column = 0; column < COLUMN_COUNT; column++)
            if (ratios[row][column] > 0)
                json_object_set_new(columns, COLUMNS[column].name, json_real(ratios[row][column]));
        json_object_set_new(rows, name_of(row), columns);
    }
    return rows;
}

static void draw(const struct settings *settings, const struct comparison *comparison, table ratios)
{
    struct plot plot = {.title = comparison->title};
    int columns[PLOT_MOST_SERIES];
    for (int column = 0; column < COLUMN_COUNT && plot.series_count < PLOT_MOST_SERIES; column++) {
        if (!is_in_set(columns_in(ratios), column))
            continue;
        columns[plot.series_count] = column;
        plot.series[plot.series_count++] = COLUMNS[column].name;
    }
    for (int row = 0; row <= MEAN; row++) {
        if (!has_figure(ratios[row]))
            continue;
        for (size_t i = 0; i < plot.series_count; i++)
            plot.values[plot.group_count][i] = ratios[row][columns[i]];
        plot.groups[plot.group_count++] = name_of(row);
    }
    plot_write(&plot, settings->plots, comparison->name);
}

/* Fills in the medians. */
static json_t *describe(int application, const struct application_results *results,
                        unsigned run_count, double *medians)
{
    json_t *figures = json_array(), *failed = json_array();
    for (int column = 0; column < COLUMN_COUNT; column++) {
        if (is_in_set(results->failed, column)) {
            printf("%s failed on %s.\n", name_of(application), COLUMNS[column].name);
            json_array_append_new(failed, json_string(COLUMNS[column].name));
        } else if (is_in_set(results->columns, column)) {
            double sorted[MAX_RUNS];
            json_t *runs = json_array();
            for (unsigned run = 0; run < run_count; run++)
                json_array_append_new(runs, json_real(sorted[run] = results->seconds[column][run]));
            medians[column] = median_of(sorted, run_count);
            json_array_append_new(figures, json_pack("{ss sf so}", "column", COLUMNS[column].name,
                                                     "seconds", medians[column], "runs", runs));
        }
    }
    return json_pack("{ss sb sI sI so so}", "name", name_of(application), "verified",
                     results->failed == 0, "size", (json_int_t)results->size, "steps",
                     (json_int_t)results->steps, "figures", figures, "failed_columns", failed);
}

void applications_report(const struct settings *settings,
                         const struct application_results results[APPLICATION_COUNT], json_t *json)
{
    table seconds = {0};
    json_t *list = json_array(), *all_ratios = json_object();
    for (int row = 0; row < MEAN; row++)
        if (results[row].columns)
            json_array_append_new(
                list, describe(row, &results[row], settings->application_runs, seconds[row]));
    print_table("Seconds with transfers, as the median of the runs", seconds, 3);
    for (size_t i = 0; i < sizeof COMPARISONS / sizeof *COMPARISONS; i++) {
        table ratios = {0};
        compare(&COMPARISONS[i], seconds, ratios);
        if (!columns_in(ratios))
            continue;
        print_table(COMPARISONS[i].title, ratios, 2);
        json_object_set_new(all_ratios, COMPARISONS[i].name, describe_ratios(ratios));
        if (settings->plots)
            draw(settings, &COMPARISONS[i], ratios);
    }
    json_object_set_new(json, "applications", list);
    json_object_set_new(json, "application_ratios", all_ratios);
}
