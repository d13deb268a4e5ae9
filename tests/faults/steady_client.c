/* Usage: steady_client SEED LARGEST-KIB ROUNDS [PAUSE-US [ROUNDS-FOR-A-BUILD]]
 * Runs the random workload on up to three nodes, where no fault excuses an error. With 0 rounds it
 * goes on until SIGTERM. Prints "ready" after the first round, and at the end what it has done. */
#include "workload.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

enum { LONGEST_SPINS = 20000, BUILDS_FOR_A_CONTEXT = 10 };

static volatile sig_atomic_t is_stopping;

static void stop(int signal)
{
    is_stopping = signal;
}

static void require_no_errors(const struct stage *stage)
{
    if (stage->board->errors > 0)
        stage_complain(stage, EXIT_BROKEN_PROMISE, "errors within %" PRIu64 " commands",
                       stage->board->commands);
}

int main(int count, char **arguments)
{
    static struct board board;
    static struct stage stage = {.board = &board, .longest_spins = LONGEST_SPINS};
    if (count < 4) {
        fputs("steady_client: too few arguments; see the head of its source\n", stderr);
        return EXIT_FAILURE;
    }
    stage.dice.state = strtoull(arguments[1], NULL, 10);
    stage.largest_cells = (uint32_t)strtoul(arguments[2], NULL, 10) * 1024 / CELL_BYTES;
    uint64_t rounds = strtoull(arguments[3], NULL, 10);
    int64_t pause_us = count > 4 ? strtoll(arguments[4], NULL, 10) : 0;
    uint64_t build_rounds = count > 5 ? strtoull(arguments[5], NULL, 10) : UINT32_MAX;
    setvbuf(stdout, NULL, _IOLBF, 0);
    signal(SIGTERM, stop);

    stage_find_devices(&stage);
    unsigned nodes = ALL_NODES & ~stage_poll_losses(&stage);
    stage_require(&stage, stage_open(&stage, nodes), "opening a context");
    for (uint64_t round = 1; !is_stopping && (rounds == 0 || round <= rounds); round++) {
        if (round % (build_rounds * BUILDS_FOR_A_CONTEXT) == 0) {
            stage_close(&stage);
            stage_require(&stage, stage_open(&stage, nodes), "opening a context");
        } else if (round % build_rounds == 0) {
            stage_build(&stage, nodes, false);
        }
        workload_run_round(&stage);
        require_no_errors(&stage);
        if (round == 1)
            puts("ready");
        if (pause_us > 0)
            sleep_us(pause_us);
    }
    workload_audit(&stage);
    require_no_errors(&stage);
    stage_close(&stage);
    printf("%d nodes, %" PRIu64 " commands, %" PRIu64 " bytes checked\n", __builtin_popcount(nodes),
           board.commands, board.checked_bytes);
    return EXIT_SUCCESS;
}
