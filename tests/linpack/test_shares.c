/* yoke-linpack's strips follow the speeds of simulated workers. */
#include "linpack/shares.h"
#include "linpack/strips.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { WORKERS = 3, STRIPS = 32, BLOCK = 128, WIDTH = 4 * BLOCK, SIDE = STRIPS * WIDTH };

void device_count_time(struct device *device)
{
    (void)device;
}

void device_finish(struct device *device)
{
    (void)device;
}

enum host_task run_turn_to(struct run *run, enum host_task task)
{
    enum host_task before = run->task;
    run->host_seconds[before] += before == MOVING ? 0.02 : 0;
    run->task = task;
    return before;
}

void strip_move(struct run *run, struct strip *strip, struct worker *worker)
{
    (void)run;
    if (strip->worker)
        strip->worker->strips--;
    strip->worker = worker;
    assert_in_range(++worker->strips, 1, worker->room);
}

struct world {
    double gflops[WORKERS]; /* the true rates; the last is the CPU's, and all are guessed alike */
    double panel_part;      /* of an evenly shared step, which the CPU takes for its panel */
    int first_room;
    double flops[WORKERS], efficiency;
    int moves;
};

/* Returns how long the step takes. */
static double simulate_step(struct world *world, struct run *run, const struct panel *panel)
{
    double all = world->gflops[0] + world->gflops[1] + world->gflops[2], longest = 0;
    double panel_seconds =
        world->panel_part * 2e-9 * BLOCK * panel->rows_below * panel->rows_below / all;
    run->host_seconds[FACTORING] += panel_seconds;
    for (int w = 0; w < WORKERS; w++) {
        struct device *device = run->workers[w].device;
        double flops = 0;
        for (const struct strip *it = run->strips; it < run->strips + STRIPS; it++)
            if (it->worker == &run->workers[w])
                flops += 2.0 * BLOCK * panel->rows_below *
                         larger(0, smaller(WIDTH, it->first + WIDTH - panel->first - BLOCK));
        double seconds = 1e-9 * flops / world->gflops[w];
        world->flops[w] += flops;
        *(device ? &device->totals.flops : &run->host_flops) += flops;
        *(device ? &device->totals.seconds[UPDATING] : &run->host_seconds[HOST_UPDATING]) +=
            seconds;
        longest = fmax(longest, seconds + (device ? 0 : panel_seconds));
    }
    return longest;
}

static void simulate(struct world *world)
{
    struct device devices[WORKERS - 1] = {0};
    struct worker workers[] = {{.device = &devices[0], .room = world->first_room, .rate = 1e10},
                               {.device = &devices[1], .room = STRIPS, .rate = 1e10},
                               {.room = STRIPS, .rate = 1e10}};
    struct strip strips[STRIPS];
    struct run run = {.plan = {.grid.columns = {.size = 1, .block = BLOCK},
                               .block = BLOCK,
                               .rows = SIDE,
                               .strip_stride = WIDTH},
                      .worker_count = WORKERS,
                      .workers = workers,
                      .cpu = &workers[WORKERS - 1],
                      .strips = strips,
                      .pass_end = STRIPS};
    run.shares = shares_create(&run);
    for (int i = STRIPS; i-- > 0;) {
        strips[i] = (struct strip){.first = i * WIDTH, .width = WIDTH};
        strip_move(&run, &strips[i], shares_choose_worker(&run));
    }
    double seconds = 0;
    for (int first = 0; first < SIDE; first += BLOCK) {
        struct panel panel = {.first = first, .width = BLOCK, .rows_below = SIDE - first - BLOCK};
        shares_review(&run, &panel);
        seconds += simulate_step(world, &run, &panel);
    }
    const double *flops = world->flops, *gflops = world->gflops;
    world->efficiency = 1e-9 * (flops[0] + flops[1] + flops[2]) /
                        (gflops[0] + gflops[1] + gflops[2]) / (seconds + run.host_seconds[MOVING]);
    world->moves = run.moved_strips;
    shares_destroy(run.shares);
}

static void unequal_workers_end_nearly_together(void **state)
{
    (void)state;
    /* With the first shares, it would be 30 of 70. */
    struct world world = {.gflops = {40, 10, 20}, .first_room = STRIPS};
    simulate(&world);
    assert_in_range(100 * world.efficiency, 78, 100);
    assert_in_range(world.moves, 8, STRIPS);
}

static void a_cpu_that_is_busy_with_panels_gives_up_its_strips(void **state)
{
    (void)state;
    struct world idle = {.gflops = {10, 10, 10}, .first_room = STRIPS}, busy = idle;
    busy.panel_part = 1.5;
    simulate(&idle);
    simulate(&busy);
    assert_true(idle.flops[2] > 0.8 * idle.flops[0]);
    assert_true(busy.flops[2] < 0.3 * busy.flops[0]);
}

static void a_fast_device_gets_no_more_than_it_holds(void **state)
{
    (void)state;
    struct world world = {.gflops = {100, 10, 10}, .first_room = 4};
    simulate(&world);
    assert_true(world.flops[0] > 0 && world.flops[0] < world.flops[1] + world.flops[2]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(unequal_workers_end_nearly_together),
        cmocka_unit_test(a_cpu_that_is_busy_with_panels_gives_up_its_strips),
        cmocka_unit_test(a_fast_device_gets_no_more_than_it_holds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
