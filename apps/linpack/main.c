#include "fail.h"
#include "report.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

struct job {
    struct options options;
    struct input input;
    struct machine machine;
    struct report report;
};

static void read_input(struct input *input, char *error)
{
    char *text = allocate(MOST_INPUT_BYTES + 1, 1);
    FILE *file = fopen("HPL.dat", "rb");
    size_t size = file ? fread(text, 1, MOST_INPUT_BYTES + 1, file) : 0;
    if (!file || ferror(file))
        snprintf(
            error, MESSAGE_SIZE,
            "cannot read HPL.dat in the current folder: %s; start from Yoke's examples/HPL.dat",
            strerror(errno));
    else
        input_parse(text, size, input, error);
    if (file)
        fclose(file);
    free(text);
}

/* Only the first rank needs the file. */
static void share_input(struct input *input)
{
    int rank, ranks;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    char error[MESSAGE_SIZE] = "";
    if (rank == 0)
        read_input(input, error);
    for (int i = 0; !*error && i < input->grid_rows.count; i++) {
        int rows = input->grid_rows.items[i], columns = input->grid_columns.items[i];
        if (rows * columns > ranks)
            snprintf(
                error, sizeof error,
                "the %d x %d grid needs %d ranks, and the job has %d; start it with mpirun -n %d",
                rows, columns, rows * columns, ranks, rows * columns);
    }
    refuse_if_any(error);
    MPI_Bcast(input, sizeof *input, MPI_BYTE, 0, MPI_COMM_WORLD);
}

static void solve_once(struct job *job, const struct plan *plan, int block,
                       const int variants[VARIANT_COUNT])
{
    struct run run;
    run_open(&run, plan, &job->machine, &job->options);
    double *solution = allocate((size_t)plan->columns, sizeof *solution);
    MPI_Barrier(plan->grid.all);
    struct timing timing = {.start = time(NULL)};
    double start = run.task_start = MPI_Wtime();
    solver_factor(&run);
    solver_substitute(&run, solution);
    MPI_Barrier(plan->grid.all);
    run_turn_to(&run, BACK_SOLVING);
    timing.seconds = run.task_start - start;
    timing.end = time(NULL);

    for (int i = 0; i < job->machine.device_count; i++)
        device_finish(&job->machine.devices[i]);
    if (job->report.file)
        report_speed(&job->report, &run, block, variants, timing);
    run_close(&run);
    struct residual residual;
    bool checks = job->input.threshold > 0;
    if (checks)
        residual = solver_check(plan, solution, job->machine.threads);
    if (job->report.file)
        report_verdict(&job->report, checks ? &residual : NULL);
    free(solution);
}

static void solve_variants(struct job *job, const struct plan *plan, int block)
{
    const struct values *lists = job->input.variants;
    int places[VARIANT_COUNT] = {0}, variants[VARIANT_COUNT], turning;
    do {
        for (int i = 0; i < VARIANT_COUNT; i++)
            variants[i] = lists[i].items[places[i]];
        solve_once(job, plan, block, variants);
        for (turning = VARIANT_COUNT - 1;
             turning >= 0 && ++places[turning] == lists[turning].count;)
            places[turning--] = 0;
    } while (turning >= 0);
}

/* A rank that the grid leaves out must not take a core from the others. */
static void wait_for_all_asleep(void)
{
    MPI_Request request;
    MPI_Ibarrier(MPI_COMM_WORLD, &request);
    for (int is_over; MPI_Test(&request, &is_over, MPI_STATUS_IGNORE), !is_over;)
        nanosleep(&(struct timespec){.tv_nsec = 1000 * 1000}, NULL);
}

/* Plans each run, and so ends the program at the first that does not fit. */
static void go_through_runs(struct job *job, bool solves)
{
    const struct input *input = &job->input;
    for (int g = 0; g < input->grid_rows.count; g++) {
        struct grid grid = grid_create(input->grid_rows.items[g], input->grid_columns.items[g],
                                       input->is_column_major);
        for (int n = 0; n < input->orders.count; n++) {
            for (int b = 0; b < input->blocks.count; b++) {
                int block = input->blocks.items[b];
                struct plan plan = plan_make(&job->machine, grid, input->orders.items[n], block);
                if (solves && grid.all != MPI_COMM_NULL)
                    solve_variants(job, &plan, block);
                if (solves)
                    wait_for_all_asleep();
            }
        }
        grid_free(&grid);
    }
}

int main(int count, char **arguments)
{
    char error[MESSAGE_SIZE];
    struct job job = {.options = options_read(count, arguments, error)};
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &(int){0});
    refuse_if_any(error);
    share_input(&job.input);
    job.machine = machine_open(&job.options);
    go_through_runs(&job, false);
    machine_warm_up(&job.machine, &job.options);
    job.report = report_open(&job.input, &job.machine);
    go_through_runs(&job, true);
    if (job.report.file)
        report_close(&job.report);
    machine_close(&job.machine);
    MPI_Finalize();
    return job.report.failed > 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}
