#include "report.h"

#include "fail.h"

#include <cblas.h>
#include <errno.h>
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { LINE_WIDTH = 80, PROGRESS_SECONDS = 5, DESCRIPTION_SIZE = 1024, MOST_DESCRIBED = 16 };

static void rule(FILE *file, char letter)
{
    for (int i = 0; i < LINE_WIDTH; i++)
        fputc(letter, file);
    fputc('\n', file);
}

static void flush(const struct report *report)
{
    if (fflush(report->file) != 0 || ferror(report->file))
        fail("cannot write the results: %s; check the output's disk", strerror(errno));
}

static double flops_of(double order)
{
    return order * order * (order * 2 / 3 + 1.5);
}

static void list(FILE *file, const char *name, const struct values *values)
{
    fprintf(file, "%-7s:", name);
    for (int i = 0; i < values->count; i++)
        fprintf(file, "%8d ", values->items[i]);
    fputc('\n', file);
}

/* Collective. */
static void describe_ranks(FILE *file, const struct machine *machine)
{
    char own[DESCRIPTION_SIZE];
    int count,
        length = snprintf(own, sizeof own, "%d thread%s with OpenBLAS for %.40s", machine->threads,
                          machine->threads == 1 ? "" : "s", openblas_get_corename());
    for (int i = 0; i < machine->device_count && length < DESCRIPTION_SIZE; i++)
        length += snprintf(own + length, (size_t)(DESCRIPTION_SIZE - length), "; %s (%s kernel)",
                           machine->devices[i].name, FORM_NAMES[machine->devices[i].form]);
    MPI_Comm_size(MPI_COMM_WORLD, &count);
    char *all = file ? allocate((size_t)count, sizeof own) : NULL;
    MPI_Gather(own, sizeof own, MPI_CHAR, all, sizeof own, MPI_CHAR, 0, MPI_COMM_WORLD);
    for (int first = 0, end, lines = 0; file && first < count; first = end, lines++) {
        const char *text = all + area(first, DESCRIPTION_SIZE);
        for (end = first + 1; end < count && !strcmp(text, all + area(end, DESCRIPTION_SIZE));)
            end++;
        if (lines < MOST_DESCRIBED && end == first + 1)
            fprintf(file, "Rank %d: %s\n", first, text);
        else if (lines < MOST_DESCRIBED)
            fprintf(file, "Ranks %d to %d: %s\n", first, end - 1, text);
    }
    free(all);
}

static void describe_input(FILE *file, const struct input *input)
{
    rule(file, '=');
    fputs("yoke-linpack " YOKE_VERSION
          ": LINPACK in MPI and OpenCL, with HPL's input and results\n",
          file);
    rule(file, '=');
    list(file, "N", &input->orders);
    list(file, "NB", &input->blocks);
    fprintf(file, "PMAP   : %s-major process mapping\n", input->is_column_major ? "Column" : "Row");
    list(file, "P", &input->grid_rows);
    list(file, "Q", &input->grid_columns);
    fputs("\nIgnored: PFACT, NBMIN, NDIV, RFACT, BCAST, DEPTH, SWAP and its threshold, the forms\n"
          "of L1 and U, equilibration, and alignment. Each combination of them is run, alike.\n",
          file);
    if (input->threshold > 0)
        fprintf(file, "A scaled residual must be below %g, with eps = %e.\n\n", input->threshold,
                DBL_EPSILON / 2);
    else
        fputs("Results are not checked, since the threshold is not above 0.\n\n", file);
}

struct report report_open(const struct input *input, const struct machine *machine)
{
    struct report report = {.input = input};
    char error[MESSAGE_SIZE] = "";
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0) {
        report.file = input->output_unit == TO_STDOUT   ? stdout
                      : input->output_unit == TO_STDERR ? stderr
                                                        : fopen(input->output_name, "w");
        if (!report.file)
            snprintf(error, sizeof error, "cannot make %.200s: %s; change the name in HPL.dat",
                     input->output_name, strerror(errno));
    }
    refuse_if_any(error);
    if (report.file)
        describe_input(report.file, input);
    describe_ranks(report.file, machine);
    if (report.file) {
        fputc('\n', report.file);
        flush(&report);
    }
    return report;
}

/* As HPL does, it takes an unknown number for the default. */
static char letter_of(int fact)
{
    return "LCR"[smaller(fact, 2)];
}

static void show_part(FILE *file, const char *name, double seconds, double whole)
{
    fprintf(file, "  %-44s%10.2f s %5.1f%%\n", name, seconds, 100 * seconds / whole);
}

static void show_device(FILE *file, const struct device *device, double whole)
{
    static const char *const NAMES[] = {"trailing updates", "triangular solves", "row swaps",
                                        "turning panels for the CPU", "back substitution"};
    const struct device_totals *totals = &device->totals;
    fprintf(file, "%s did %.4e flops of updates, at %.1f Gflops\n", device->name, totals->flops,
            1e-9 * totals->flops / fmax(1e-9, totals->seconds[UPDATING]));
    double idle = whole;
    for (int task = 0; task < DEVICE_TASK_COUNT; task++) {
        show_part(file, NAMES[task], totals->seconds[task], whole);
        idle -= totals->seconds[task];
    }
    show_part(file, "idle", fmax(0, idle), whole);
}

static void show_breakdown(FILE *file, const struct run *run, double whole)
{
    static const char *const NAMES[] = {"waiting for devices",
                                        "factoring panels",
                                        "waiting for the panels of other ranks",
                                        "exchanging rows",
                                        "its own swaps, solves and updates",
                                        "launching",
                                        "moving strips, and keeping panels",
                                        "back substitution"};
    const struct plan *plan = &run->plan;
    fprintf(file, "Rank 0: strips %d, of %d columns; passes %d; strips moved by the balancer %d\n",
            plan->strip_count, plan->strip_width,
            divide_up(plan->strip_count, plan->strips_in_pass), run->moved_strips);
    fprintf(file, "The CPU did %.4e flops of updates, at %.1f Gflops\n", run->host_flops,
            1e-9 * run->host_flops / fmax(1e-9, run->host_seconds[HOST_UPDATING]));
    for (int task = 0; task < HOST_TASK_COUNT; task++)
        show_part(file, NAMES[task], run->host_seconds[task], whole);
    for (const struct worker *it = run->workers; it < run->cpu; it++)
        show_device(file, it->device, whole);
}

void report_speed(struct report *report, const struct run *run, int block,
                  const int variants[VARIANT_COUNT], struct timing timing)
{
    FILE *file = report->file;
    const struct plan *plan = &run->plan;
    rule(file, '=');
    fprintf(file, "%-8s%12s %5s %5s %5s %18s %22s\n", "T/V", "N", "NB", "P", "Q", "Time", "Gflops");
    rule(file, '-');
    fprintf(file, "W%c%d%d%c%d%c%d %11d %5d %5d %5d %18.2f %22.4e\n",
            report->input->is_column_major ? 'C' : 'R', variants[DEPTHS],
            variants[BCASTS] > 5 ? 1 : variants[BCASTS], letter_of(variants[RFACTS]),
            variants[NDIVS], letter_of(variants[PFACTS]), variants[NBMINS], plan->order, block,
            plan->grid.rows.size, plan->grid.columns.size, timing.seconds,
            1e-9 * flops_of(plan->order) / timing.seconds);
    fprintf(file, "HPL_pdgesv() start time %s\n", ctime(&timing.start));
    fprintf(file, "HPL_pdgesv() end time   %s\n", ctime(&timing.end));
    show_breakdown(file, run, timing.seconds);
    flush(report);
}

void report_verdict(struct report *report, const struct residual *residual)
{
    bool passes = !residual || residual->scaled < report->input->threshold;
    ++*(passes ? &report->passed : &report->failed);
    if (!residual)
        return;
    if (!passes)
        fprintf(report->file, "Infinity norms: Ax-b %e, A %e, x %e, b %e\n", residual->difference,
                residual->matrix, residual->solution, residual->right_side);
    rule(report->file, '-');
    fprintf(report->file, "||Ax-b||_oo/(eps*(||A||_oo*||x||_oo+||b||_oo)*N)= %16.8e ...... %s\n",
            residual->scaled, passes ? "PASSED" : "FAILED");
    flush(report);
}

void report_close(struct report *report)
{
    FILE *file = report->file;
    rule(file, '=');
    fprintf(file, "\nFinished %6d tests with the following results:\n",
            report->passed + report->failed);
    if (report->input->threshold > 0)
        fprintf(file,
                "%15d tests completed and passed residual checks,\n"
                "%15d tests completed and failed residual checks,\n",
                report->passed, report->failed);
    else
        fprintf(file, "%15d tests completed without checking,\n", report->passed);
    fprintf(file, "%15d tests skipped because of illegal input values.\n", 0);
    rule(file, '-');
    fputs("\nEnd of Tests.\n", file);
    rule(file, '=');
    flush(report);
    if (file != stdout && file != stderr && fclose(file) != 0)
        fail("cannot write the results: %s; check the output's disk", strerror(errno));
}

void report_progress(const struct run *run, double start, double part_done)
{
    static double shown_at;
    const struct plan *plan = &run->plan;
    double now = MPI_Wtime();
    if (run->options->is_quiet || plan->grid.rows.own + plan->grid.columns.own > 0 ||
        now < fmax(start, shown_at) + PROGRESS_SECONDS)
        return;
    shown_at = now;
    fprintf(stderr, "yoke-linpack: N = %d, %.0f%% in %.0f s, at %.1f Gflops\n", plan->order,
            100 * part_done, now - start, 1e-9 * part_done * flops_of(plan->order) / (now - start));
}
