#include "synth/passes.h"

void yk_passes_run(struct yk_graph *graph)
{
    static void (*const PASSES[])(struct yk_graph *
                                  graph) = {yk_pass_prune, yk_pass_capture,  yk_pass_plan_memories,
                                            yk_pass_order, yk_pass_schedule, yk_pass_balance};
    for (size_t i = 0; i < YK_COUNT_OF(PASSES); i++)
        PASSES[i](graph);
}
