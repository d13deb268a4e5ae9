/* The program that a campaign's faults strike. It checks the bytes and the promises that a program
 * can see, and leaves to its director whether the fault should have cost it a node. */
#include "workload.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    LARGEST_CELLS = (4 << 20) / CELL_BYTES,
    LONGEST_SPINS = 4 * 1000 * 1000,
    AIMED_SPINS = 30 * 1000 * 1000,
    PACE_US = 200 * 1000,
    NOTICE_PATIENCE_US = 20 * 1000 * 1000,
};

static struct board *board;
static bool has_audited_loss;

static void give_cue(void)
{
    puts("cue");
    sem_post(&board->cue);
}

static void await(const atomic_bool *flag)
{
    while (!*flag)
        sleep_us(5000);
}

/* Stages are never freed, because a context's callback may come at any time. */
static struct stage *new_stage(uint32_t largest_cells)
{
    static struct stage stages[3];
    static unsigned count;
    struct stage *stage = &stages[count++];
    stage->board = board;
    stage->dice.state = board->seed + ((uint64_t)count << 40);
    stage->largest_cells = largest_cells;
    stage->longest_spins = LONGEST_SPINS;
    stage->is_traced = true;
    stage_find_devices(stage);
    return stage;
}

static struct stage *open_on_living_nodes(uint32_t largest_cells)
{
    struct stage *stage = new_stage(largest_cells);
    unsigned lost = stage_poll_losses(stage);
    cl_int status = stage_open(stage, ALL_NODES & ~lost);
    if (status != CL_SUCCESS && !lost && stage_poll_losses(stage)) {
        stage = new_stage(largest_cells);
        status = stage_open(stage, ALL_NODES & ~stage_poll_losses(stage));
    }
    stage_require(stage, status, "opening a context on the living nodes");
    return stage;
}

/* The first audit comes before more work can overwrite what the loss has left. */
static void run_rounds(struct stage *stage, unsigned count)
{
    for (; count > 0; count--) {
        if (!has_audited_loss && stage_poll_losses(stage)) {
            has_audited_loss = true;
            workload_audit(stage);
        }
        workload_run_round(stage);
    }
}

/* To or from the victim, with the client or the partner at the other end. */
static void add_aimed_transfer(struct round *round)
{
    struct stage *stage = round->stage;
    struct buffer *large = &stage->buffers[0], *other = &stage->buffers[WRITABLE_BUFFERS];
    unsigned way = dice_below(&stage->dice, 4);
    unsigned writer = way == 3 ? board->partner : board->victim;
    unsigned reader = way == 2 ? board->partner : board->victim;
    struct command write = workload_choose_whole(stage, WRITE, writer, large, NULL);
    write.blocks = way > 0;
    round_add(round, write);
    struct command use = way <= 1 ? workload_choose_whole(stage, READ, reader, NULL, large)
                                  : workload_choose_whole(stage, COPY, reader, other, large);
    use.other_busy_nodes = 1u << writer;
    round_add(round, use);
}

static void run_aimed_round(struct stage *stage)
{
    struct round round;
    round_begin(&round, stage, board->aim != AIM_TRANSFER && dice_one_in(&stage->dice, 8));
    workload_add_some(&round);
    if (board->aim == AIM_KERNEL) {
        struct command launch = workload_choose(stage, LAUNCH, board->victim);
        launch.spins = AIMED_SPINS;
        launch.wants_callback = true;
        round_add(&round, launch);
    } else if (board->aim == AIM_TRANSFER) {
        add_aimed_transfer(&round);
    }
    give_cue();
    if (board->aim == AIM_BUILD) {
        bool is_cold = dice_one_in(&stage->dice, 4);
        bool is_for_all = dice_one_in(&stage->dice, 2) && !is_cold;
        stage_build(stage, is_for_all ? stage->nodes : 1u << board->victim, is_cold);
    }
    workload_add_some(&round);
    round_end(&round);
}

static void check_notices(struct stage *stage, unsigned lost)
{
    int due = (lost & stage->nodes) != 0;
    for (int64_t end = now_us() + NOTICE_PATIENCE_US; stage->loss_notices < due && now_us() < end;)
        sleep_us(1000);
    if (stage->loss_notices != due)
        stage_complain(stage, EXIT_BROKEN_PROMISE,
                       "the context's callback told of a loss %d times, not %d",
                       stage->loss_notices, due);
}

static void check_new_contexts(struct stage *old, unsigned lost)
{
    for (unsigned node = 0; node < NODES; node++) {
        cl_int status = CL_DEVICE_NOT_AVAILABLE;
        if ((lost & 1u << node) && old->devices[node])
            clCreateContext(NULL, 1, &old->devices[node], NULL, NULL, &status);
        if (status != CL_DEVICE_NOT_AVAILABLE)
            stage_complain(old, EXIT_BROKEN_PROMISE, "a context on a lost device gave %d", status);
    }
    uint64_t errors = board->errors;
    struct stage *stage = open_on_living_nodes(LARGEST_CELLS / 16);
    run_rounds(stage, 2);
    workload_audit(stage);
    if (board->errors != errors)
        stage_complain(stage, EXIT_BROKEN_PROMISE, "a new context on the living nodes had errors");
    check_notices(stage, lost);
    stage_close(stage);
}

static void live_through_fault(struct stage *stage)
{
    if (board->aim == AIM_IDLE) {
        give_cue();
        await(&board->is_settled);
    } else if (board->aim != AIM_START) {
        run_aimed_round(stage);
    }
    while (!board->has_struck)
        run_rounds(stage, 1);
    for (run_rounds(stage, 2); !board->is_settled; run_rounds(stage, 1))
        sleep_us(PACE_US);
    run_rounds(stage, 2);
    workload_audit(stage);
    unsigned lost = stage_poll_losses(stage);
    if (lost)
        check_new_contexts(stage, lost);
    check_notices(stage, lost);
}

int main(void)
{
    board = mmap(NULL, sizeof *board, PROT_READ | PROT_WRITE, MAP_SHARED, BOARD_DESCRIPTOR, 0);
    if (board == MAP_FAILED) {
        fputs("campaign_client: there is no board; run tests/faults/campaign.sh\n", stderr);
        return EXIT_FAILURE;
    }
    close(BOARD_DESCRIPTOR);
    setvbuf(stdout, NULL, _IOLBF, 0);
    if (board->aim == AIM_START)
        give_cue();
    struct stage *stage = open_on_living_nodes(LARGEST_CELLS);
    run_rounds(stage, dice_below(&stage->dice, 5));
    if (board->aim == AIM_EXIT) {
        give_cue();
        await(&board->has_struck);
    } else {
        live_through_fault(stage);
    }
    stage_close(stage);
    return EXIT_SUCCESS;
}
