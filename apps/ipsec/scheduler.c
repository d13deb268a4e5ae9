#include "scheduler.h"

static unsigned place_of(unsigned group, bool sorts)
{
    return sorts ? group : group < FIRST_INVERSE_GROUP ? 0 : FIRST_INVERSE_GROUP;
}

void scheduler_arrange(struct batch *batch, bool sorts)
{
    uint32_t starts[GROUP_COUNT + 1] = {0};
    for (uint32_t i = 0; i < batch->count; i++)
        starts[place_of(batch->packets[i].group, sorts) + 1]++;
    for (unsigned group = 0; group < GROUP_COUNT; group++)
        starts[group + 1] += starts[group];
    batch->forward_count = starts[FIRST_INVERSE_GROUP];
    struct job *jobs = (struct job *)(batch->memory + batch->used);
    for (uint32_t i = 0; i < batch->count; i++)
        jobs[starts[place_of(batch->packets[i].group, sorts)]++] = batch->packets[i].job;
    memset(batch->memory + batch_verdicts_offset(batch), UNDONE, batch->count);
}
