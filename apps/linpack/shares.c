#include "shares.h"

#include "fail.h"
#include "strips.h"

#include <CL/cl_yoke.h>
#include <math.h>
#include <stdlib.h>

enum { WHOLE = 1 << 16 };

/* Until a move has been timed. A strip goes through the host, into pages that are new. */
static const double MOVED_BYTES_A_SECOND = 2e9;
/* Speeds may change again, so a move must pay within so many steps, and gain this part of each. */
static const double HORIZON = 16, LEAST_GAIN = 0.05;
/* The rest of the CPU's time is taken to go to panels, until that is measured. */
static const double CPUS_FIRST_PART = 0.5;

struct shares {
    cl_balancer_yoke balancer;
    double first_rate;                 /* of all workers */
    double panel_seconds, factored_at; /* in a step, lately; and the run's total then */
    double move_seconds;
    double *loads; /* of each worker, in columns */
};

static void check(cl_int status)
{
    if (status != CL_SUCCESS)
        fail("the balancer failed, with OpenCL error %d; please report it", status);
}

static double first_rate_of(const struct worker *worker)
{
    return worker->room == 0 ? 0 : worker->rate * (worker->device ? 1 : CPUS_FIRST_PART);
}

struct shares *shares_create(const struct run *run)
{
    struct shares *shares = allocate(1, sizeof *shares);
    shares->loads = allocate((size_t)run->worker_count, sizeof *shares->loads);
    shares->move_seconds = (double)bytes_of(plan_strip_size(&run->plan)) / MOVED_BYTES_A_SECOND;
    cl_uint *weights = allocate((size_t)run->worker_count, sizeof *weights);
    for (int i = 0; i < run->worker_count; i++)
        shares->first_rate += first_rate_of(&run->workers[i]);
    for (int i = 0; i < run->worker_count; i++)
        weights[i] = 1 + (cl_uint)(WHOLE * first_rate_of(&run->workers[i]) / shares->first_rate);
    cl_int status;
    /* A CPU that can take no strips is no worker of the balancer's. */
    shares->balancer = clCreateBalancerYOKE((cl_uint)(run->worker_count - (run->cpu->room == 0)),
                                            WHOLE, 1, weights, &status);
    check(status);
    free(weights);
    return shares;
}

void shares_destroy(struct shares *shares)
{
    clReleaseBalancerYOKE(shares->balancer);
    free(shares->loads);
    free(shares);
}

static double share_of(const struct run *run, const struct worker *worker)
{
    size_t size = 0;
    if (worker->room > 0)
        check(clGetBalancerShareYOKE(run->shares->balancer, (cl_uint)(worker - run->workers), NULL,
                                     &size));
    return (double)size / WHOLE;
}

/* The time that so much takes the worker, if a share of all takes one unit. */
static double time_of(const struct run *run, const struct worker *worker, double load)
{
    return load / fmax(share_of(run, worker), 0.5 / WHOLE);
}

struct worker *shares_choose_worker(const struct run *run)
{
    struct worker *best = NULL;
    for (struct worker *it = run->workers; it <= run->cpu; it++)
        if (it->strips < it->room &&
            (!best || time_of(run, it, it->strips + 1) < time_of(run, best, best->strips + 1)))
            best = it;
    return best;
}

/* A worker without strips keeps the rate that it had last. */
static void measure(const struct run *run, struct worker *worker)
{
    double flops = run->host_flops, seconds = run->host_seconds[HOST_UPDATING];
    if (worker->device) {
        const struct device_totals *totals = &worker->device->totals;
        flops = totals->flops;
        seconds = totals->seconds[UPDATING] + totals->seconds[SOLVING] + totals->seconds[SWAPPING];
    }
    if (flops <= worker->counted_flops || seconds <= worker->counted_seconds)
        return;
    worker->rate = (flops - worker->counted_flops) / (seconds - worker->counted_seconds);
    worker->counted_flops = flops;
    worker->counted_seconds = seconds;
}

/* Steps shrink, and strips are coarse. So the balancer is told what its own shares would have
 * taken, in a step of a fixed size. The CPU's time includes the panels. */
static void report_times(struct run *run, double step_flops)
{
    struct shares *shares = run->shares;
    double factored = run->host_seconds[FACTORING];
    shares->panel_seconds += (factored - shares->factored_at - shares->panel_seconds) /
                             (2 * run->plan.grid.columns.size);
    shares->factored_at = factored;
    for (struct worker *it = run->workers; it <= run->cpu; it++) {
        measure(run, it);
        double share = share_of(run, it);
        double seconds = share / it->rate + (it->device ? 0 : shares->panel_seconds / step_flops);
        if (share > 0)
            check(clReportBalancerTimeYOKE(
                shares->balancer, (cl_uint)(it - run->workers),
                (cl_ulong)fmin(1e15, 1 + 1e8 * seconds * shares->first_rate)));
    }
    check(clRebalanceYOKE(shares->balancer, NULL));
}

static double load_time(const struct run *run, const struct worker *worker, double change)
{
    return time_of(run, worker, run->shares->loads[worker - run->workers] + change);
}

static struct worker *find_latest(const struct run *run)
{
    struct worker *latest = run->workers;
    for (struct worker *it = run->workers; it <= run->cpu; it++)
        latest = load_time(run, it, 0) > load_time(run, latest, 0) ? it : latest;
    return latest;
}

/* The last strip of the worker that ends last, if that has many steps to go. */
static void consider_move(struct run *run, int first_column, double column_flops)
{
    struct worker *giver = find_latest(run), *taker = NULL;
    struct strip *strip = &run->strips[run->pass_end - 1];
    while (strip->worker != giver)
        strip--;
    double width = strip->width, *loads = run->shares->loads;
    for (struct worker *it = run->workers; it <= run->cpu; it++)
        if (it != giver && it->strips < it->room &&
            (!taker || load_time(run, it, width) < load_time(run, taker, width)))
            taker = it;
    if (!taker || strip->first < first_column)
        return;
    double before = load_time(run, giver, 0);
    double step_seconds = loads[giver - run->workers] * column_flops / giver->rate;
    loads[giver - run->workers] -= width;
    loads[taker - run->workers] += width;
    /* Another that is as late gets its turn in the next step. */
    double gain = 1 - fmax(load_time(run, giver, 0), load_time(run, taker, 0)) / before;
    double steps = fmin(HORIZON, (double)(strip->first + strip->width - first_column) /
                                     run->plan.block * run->plan.grid.columns.size / 2);
    if (gain < LEAST_GAIN || gain * step_seconds * steps < run->shares->move_seconds)
        return;
    /* Their work so far is no cost of the move. */
    run_turn_to(run, AWAITING_DEVICES);
    for (struct worker *it = run->workers; it < run->cpu; it++)
        if (it == giver || it == taker)
            device_finish(it->device);
    run_turn_to(run, MOVING);
    strip_move(run, strip, taker);
    double before_move = run->host_seconds[MOVING];
    run_turn_to(run, LAUNCHING);
    run->shares->move_seconds = run->host_seconds[MOVING] - before_move;
    run->moved_strips++;
}

void shares_review(struct run *run, const struct panel *panel)
{
    if (run->worker_count == 1)
        return;
    int first_column = axis_count(&run->plan.grid.columns, panel->first + panel->width),
        columns = 0;
    for (int i = 0; i < run->worker_count; i++) {
        run->shares->loads[i] = 0;
        if (run->workers[i].device)
            device_count_time(run->workers[i].device);
    }
    for (int i = run->pass_first; i < run->pass_end; i++) {
        const struct strip *strip = &run->strips[i];
        int left = smaller(strip->width, strip->first + strip->width - first_column);
        if (left > 0) {
            run->shares->loads[strip->worker - run->workers] += left;
            columns += left;
        }
    }
    double column_flops = 2.0 * panel->rows_below * panel->width;
    if (columns == 0 || panel->rows_below == 0)
        return;
    report_times(run, columns * column_flops);
    consider_move(run, first_column, column_flops);
}
