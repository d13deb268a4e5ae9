#include "chain.h"

#include "device.h"

#include <stdio.h>
#include <string.h>

enum { ALIGNMENT = 512, LONGEST_RANGE = 20000, MOST_LAUNCHES = 2 * CHAIN_KERNELS };

struct chain {
    struct trial *trial;
    uint32_t first;
    struct dice dice;
    struct trace trace; /* of the latest launch */
    struct launch launches[MOST_LAUNCHES];
    uint32_t launch_count;
    uint8_t *writers; /* of each byte: the place of the launch plus one, or 0 for the host */
    bool has_failed;
    bool is_rehearsal;
    uint32_t attempts, refusals; /* the latter has a bit for each of the former */
};

static void print_launch(const struct launch *launch)
{
    const struct geometry *g = &launch->kernel.geometry;
    printf("%s: %u dimensions, offset %zu,%zu,%zu, global %zu,%zu,%zu, local %zu,%zu,%zu%s\n",
           launch->kernel.name, g->dimensions, g->offset[0], g->offset[1], g->offset[2],
           g->global[0], g->global[1], g->global[2], g->local[0], g->local[1], g->local[2],
           g->gives_local ? "" : " (not given)");
    for (uint32_t i = 0; i < launch->kernel.parameter_count; i++) {
        const struct parameter *parameter = &launch->kernel.parameters[i];
        struct view view = launch->views[i];
        printf("  %u %s:", i, parameter->name);
        if (is_buffer(parameter))
            printf(" %u bytes at %u of buffer %u", view.size, view.address % ROOT_BYTES,
                   view.address / ROOT_BYTES);
        for (size_t at = 0; at < parameter->size; at += sizeof(uint32_t)) {
            uint32_t word;
            memcpy(&word, parameter->value + at, sizeof word);
            printf(" %d", (int)word);
        }
        putchar('\n');
    }
    printf("%.*s", (int)(strstr(launch->kernel.text, "#ifdef") - launch->kernel.text),
           launch->kernel.text);
}

/* Frees the fault. */
static void report(struct chain *chain, char *fault, const struct launch *launch)
{
    printf("FAULT with --first %u --count %d, in %s: %s\n", chain->first, CHAIN_KERNELS,
           launch ? launch->kernel.name : "no kernel's bytes", fault);
    if (launch)
        print_launch(launch);
    fflush(stdout);
    free(fault);
    chain->trial->faults++;
}

static void compare(struct chain *chain, struct view range, bool by_map)
{
    static uint8_t got[ROOT_BYTES];
    const uint8_t *expected = chain->trial->memory + range.address;
    if (chain->trial->footprints || chain->has_failed)
        return;
    device_read(range, got, by_map);
    if (memcmp(got, expected, range.size) == 0)
        return;
    uint32_t at = 0;
    while (got[at] == expected[at])
        at++;
    uint32_t address = range.address + at, writer = chain->writers[address];
    report(chain,
           yk_format("after %u launches, byte %u of buffer %u is %u and not %u",
                     chain->launch_count, address % ROOT_BYTES, address / ROOT_BYTES, got[at],
                     expected[at]),
           writer ? &chain->launches[writer - 1] : NULL);
    chain->has_failed = true;
}

static void compare_all(struct chain *chain)
{
    for (uint32_t root = 0; root < ROOT_COUNT; root++)
        compare(chain, (struct view){root * ROOT_BYTES, ROOT_BYTES}, false);
}

static struct view any_sub_buffer(struct dice *dice, uint32_t start, enum parameter_kind kind)
{
    uint32_t origin = ALIGNMENT * dice_roll(dice, 0, dice_one_in(dice, 2) ? 4 : 64);
    return (struct view){start + origin, kind == CONSTANT_INPUT ? CONSTANT_BYTES : POINTER_BYTES};
}

/* Two views are equal or apart, since OpenCL leaves the use of overlapping ones undefined. */
static void choose_views(struct dice *dice, struct launch *launch)
{
    uint32_t root = dice_roll(dice, 0, ROOT_COUNT - 1), step = dice_one_in(dice, 2) ? 1 : 3;
    const struct view *input = NULL, *lower = NULL;
    for (uint32_t i = 0; i < launch->kernel.parameter_count; i++) {
        enum parameter_kind kind = launch->kernel.parameters[i].kind;
        struct view *view = &launch->views[i];
        if (!is_buffer(&launch->kernel.parameters[i]))
            continue;
        if (kind == TWIN) {
            *view = launch->views[0];
        } else if (kind == INPUT && input && dice_one_in(dice, 4)) {
            *view = *input;
        } else if (lower && dice_one_in(dice, 2)) {
            uint32_t middle = lower->address / ROOT_BYTES * ROOT_BYTES + ROOT_BYTES / 2;
            *view = any_sub_buffer(dice, middle, kind);
            lower = NULL;
        } else {
            root = (root + step) % ROOT_COUNT;
            *view = (struct view){root * ROOT_BYTES, ROOT_BYTES};
            if (kind == CONSTANT_INPUT || dice_one_in(dice, 3)) {
                *view = any_sub_buffer(dice, view->address, kind);
                lower = view;
            }
        }
        input = kind == INPUT ? view : input;
    }
}

/* Each sub-buffer ends with the last byte that was touched, so a footprint has no room to spare. */
static void trim_views(struct launch *launch, const struct trace *trace)
{
    for (struct view *view = launch->views; view < launch->views + MAX_PARAMETERS; view++) {
        if (view->size == 0 || view->size == ROOT_BYTES)
            continue;
        uint32_t used = 1;
        for (size_t i = 0; i < trace->count; i++)
            if (trace->items[i].address - view->address < view->size)
                used = YK_MAX(used, trace->items[i].address - view->address + trace->items[i].size);
        view->size = used;
    }
}

/* Fewer work-groups, and other values in guards. */
static void vary(struct dice *dice, struct kernel *kernel)
{
    struct geometry *geometry = &kernel->geometry;
    for (uint32_t d = 0; d < geometry->dimensions; d++)
        geometry->global[d] -=
            geometry->local[d] * dice_roll(dice, 0, geometry->global[d] / geometry->local[d] / 2);
    for (uint32_t i = 0; i < kernel->parameter_count; i++)
        if (kernel->parameters[i].is_loose && dice_one_in(dice, 3))
            kernel->parameters[i].value[0] ^= (uint8_t)dice_roll(dice, 1, 3);
}

static bool launch_on_device(struct chain *chain, const struct launch *launch)
{
    uint32_t attempt = 1U << chain->attempts++;
    if (!(chain->refusals & attempt))
        device_launch(launch);
    if (chain->is_rehearsal && !device_took_launch())
        chain->refusals |= attempt;
    return !(chain->refusals & attempt);
}

static bool check_launch(struct chain *chain, const struct launch *launch)
{
    struct trial *trial = chain->trial;
    if (!trial->footprints)
        return launch_on_device(chain, launch);
    /* With dice of its own, so that both checks see the same chain. */
    char *fault = footprints_check(trial->footprints, launch, &chain->trace,
                                   &(struct dice){chain->first + chain->launch_count});
    if (fault)
        report(chain, fault, launch);
    return true;
}

static bool try_launch(struct chain *chain, const struct kernel *kernel)
{
    struct trial *trial = chain->trial;
    struct launch *launch = &chain->launches[chain->launch_count];
    *launch = (struct launch){.kernel = *kernel};
    choose_views(&chain->dice, launch);
    const char *flaw = host_run(launch, &chain->trace);
    if (flaw) {
        printf("left out: a launch of %s, for %s\n", kernel->name, flaw);
        trial->unfair_launches++;
        chain->trace.count = 0;
        return false;
    }
    trim_views(launch, &chain->trace);
    if (!check_launch(chain, launch)) {
        trial->refused_launches += chain->is_rehearsal;
        host_undo(&chain->trace);
        return false;
    }
    trial->launches++;
    chain->launch_count++;
    for (size_t i = 0; i < chain->trace.count; i++) {
        const struct access *access = &chain->trace.items[i];
        if (access->kind != LOAD)
            memset(chain->writers + access->address, (int)chain->launch_count, access->size);
    }
    if (trial->reads_after_each_launch)
        compare_all(chain);
    return true;
}

/* Near what the latest launch touched. */
static struct view any_range(struct chain *chain)
{
    struct dice *dice = &chain->dice;
    uint32_t size = dice_roll(dice, 1, dice_one_in(dice, 2) ? 100 : LONGEST_RANGE), address = 0;
    if (chain->trace.count > 0)
        address = chain->trace.items[dice_roll(dice, 0, chain->trace.count - 1)].address;
    uint32_t back = dice_roll(dice, 0, size - 1);
    return (struct view){address - YK_MIN(back, address % ROOT_BYTES), size};
}

static void give_host_command(struct chain *chain)
{
    struct dice *dice = &chain->dice;
    struct view range = any_range(chain);
    uint8_t *memory = chain->trial->memory, *bytes = memory + range.address;
    bool on_device = !chain->trial->footprints, by_map = dice_one_in(dice, 2);
    uint32_t choice = dice_roll(dice, 0, 5), written = range.address;
    if (choice < 2) {
        compare(chain, range, by_map);
        return;
    }
    if (choice < 4) {
        dice_fill(dice, bytes, range.size);
        if (on_device)
            device_write(range, bytes, by_map);
    } else if (choice < 5) {
        memset(bytes, (int)dice_roll(dice, 0, 255), range.size);
        if (on_device)
            device_fill(range, bytes[0]);
    } else {
        written = (range.address / ROOT_BYTES + dice_roll(dice, 1, 3)) % ROOT_COUNT * ROOT_BYTES;
        written += dice_roll(dice, 0, LONGEST_RANGE);
        memcpy(memory + written, bytes, range.size);
        if (on_device)
            device_copy(range, written);
    }
    memset(chain->writers + written, 0, range.size);
}

/* Returns the refusals. */
static uint32_t run_once(struct trial *trial, uint32_t first, bool is_rehearsal, uint32_t refusals)
{
    struct yk_arena arena = {0};
    struct chain *chain = yk_arena_take(&arena, 1, sizeof *chain);
    chain->trial = trial;
    chain->first = first;
    chain->is_rehearsal = is_rehearsal;
    chain->refusals = refusals;
    chain->dice.state = ~(uint64_t)first;
    chain->writers = yk_arena_take(&arena, MEMORY_BYTES, 1);
    dice_fill(&chain->dice, trial->memory, MEMORY_BYTES);
    if (!trial->footprints)
        device_begin(trial->memory);
    for (uint32_t number = first; number < first + CHAIN_KERNELS; number++) {
        struct kernel kernel = kernel_generate(number, &arena);
        bool ran = try_launch(chain, &kernel);
        while (dice_one_in(&chain->dice, 3))
            give_host_command(chain);
        if (dice_one_in(&chain->dice, 2))
            vary(&chain->dice, &kernel);
        ran |= try_launch(chain, &kernel);
        trial->kernels += ran && !is_rehearsal;
    }
    compare_all(chain);
    if (!trial->footprints)
        device_end();
    free(chain->trace.items);
    refusals = chain->refusals;
    yk_arena_free(&arena);
    return refusals;
}

void chain_run(struct trial *trial, uint32_t first)
{
    run_once(trial, first, false, trial->lacks_memory ? run_once(trial, first, true, 0) : 0);
}
