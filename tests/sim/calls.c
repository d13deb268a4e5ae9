#include "sim/calls.h"

struct choice {
    struct sim_buffer *const *buffers;
    uint32_t count;
};

static struct sim_buffer *pick_buffer(struct choice choice)
{
    return choice.buffers[sim_roll(0, choice.count - 1)];
}

/* Views on a coarse grid meet and coincide often, which runs at random would not. */
static struct yk_region pick_run(const struct sim_buffer *buffer)
{
    enum { PARTS = 4, CRUMB = 8 };
    uint64_t size = buffer->size;
    if (buffer->crumbles && !sim_one_in(150)) {
        uint64_t width = sim_roll(1, CRUMB);
        return yk_region_of(sim_roll(0, size - width), width);
    }
    if (sim_one_in(5))
        return yk_region_of(0, size);
    if (size >= PARTS && sim_one_in(2)) {
        uint64_t first = sim_roll(0, PARTS - 1), parts = sim_roll(1, PARTS - first);
        return yk_region_of(first * (size / PARTS), parts * (size / PARTS));
    }
    uint64_t width = sim_roll_size(size);
    return yk_region_of(sim_roll(0, size - width), width);
}

static struct yk_region pick_region(const struct sim_buffer *buffer)
{
    enum { MANY = YK_REGION_MAX_TRACKED_ROWS };
    uint64_t size = buffer->size;
    if (buffer->crumbles)
        return pick_run(buffer);
    if (size >= 2 * (MANY + 8) && sim_one_in(3)) {
        struct yk_region shape = {.width = 1, .slices = sim_roll(1, 2)};
        shape.rows = MANY / shape.slices + sim_roll(0, 4);
        return dice_place(&sim_dice, shape, size);
    }
    return sim_one_in(3) ? dice_rectangle(&sim_dice, size) : pick_run(buffer);
}

static struct sim_command *make_transfer(struct sim_buffer *buffer, struct yk_region region,
                                         bool reads)
{
    struct sim_command *command = sim_command_create(reads ? YK_RECORD_READ : YK_RECORD_WRITE);
    sim_command_add_use(command, buffer, region, reads ? YK_ACCESS_READ : YK_ACCESS_OVERWRITE);
    uint64_t size = yk_region_bytes(&region);
    command->command.record.user_region =
        dice_place(&sim_dice, region, size + (sim_one_in(2) ? sim_roll(0, size) : 0));
    return command;
}

static struct sim_command *make_copy(struct choice choice)
{
    struct sim_buffer *source = pick_buffer(choice), *target = pick_buffer(choice);
    struct yk_region from = pick_region(source->size < target->size ? source : target);
    struct yk_region to = dice_place(&sim_dice, from, target->size);
    if (source == target && yk_region_overlaps(&from, &to))
        return make_transfer(source, from, true);
    struct sim_command *command = sim_command_create(YK_RECORD_COPY);
    sim_command_add_use(command, source, from, YK_ACCESS_READ);
    sim_command_add_use(command, target, to, YK_ACCESS_OVERWRITE);
    return command;
}

static struct sim_command *make_fill(struct sim_buffer *buffer)
{
    struct sim_command *command = sim_command_create(YK_RECORD_FILL);
    struct yk_region run = pick_run(buffer);
    size_t size = (size_t)1 << sim_roll(0, 3);
    while (run.width % size != 0)
        size /= 2;
    dice_fill(&sim_dice, command->values, size);
    command->command.record.pattern = (struct yk_span){command->values, size};
    sim_command_add_use(command, buffer, run, YK_ACCESS_OVERWRITE);
    return command;
}

static struct sim_command *make_launch(struct choice choice)
{
    struct sim_command *command = sim_command_create(YK_RECORD_LAUNCH);
    uint32_t count = sim_one_in(40) ? SIM_MAX_USES : sim_roll(0, 4);
    for (uint32_t i = 0; i < count; i++) {
        struct sim_buffer *buffer = pick_buffer(choice);
        struct yk_region view = pick_run(buffer);
        sim_command_add_use(command, buffer, view,
                            sim_one_in(3) ? YK_ACCESS_UPDATE : YK_ACCESS_READ);
        command->arguments[i] = (struct yk_argument){YK_ARGUMENT_BUFFER, i};
    }
    dice_fill(&sim_dice, command->values, sizeof command->values);
    command->arguments[count] = (struct yk_argument){YK_ARGUMENT_VALUE, sizeof command->values};
    command->command.record.launch =
        (struct yk_launch){.dimensions = 1,
                           .global = {1},
                           .argument_count = count + 1,
                           .arguments = command->arguments,
                           .values = {command->values, sizeof command->values}};
    return command;
}

static struct sim_command *make_migration(struct choice choice)
{
    struct sim_command *command =
        sim_command_create(sim_one_in(2) ? YK_RECORD_TOUCH : YK_RECORD_MARK);
    for (uint32_t count = sim_roll(1, 2); count > 0; count--) {
        struct sim_buffer *buffer = pick_buffer(choice);
        sim_command_add_use(command, buffer, pick_run(buffer), YK_ACCESS_READ);
    }
    return command;
}

struct sim_command *sim_call_make(struct sim_buffer *const *buffers, uint32_t buffer_count)
{
    struct choice choice = {buffers, buffer_count};
    struct sim_buffer *buffer = pick_buffer(choice);
    uint32_t roll = sim_roll(0, 99);
    if (roll < 40)
        return make_transfer(buffer, pick_region(buffer), roll < 24);
    if (roll < 70)
        return make_launch(choice);
    if (roll < 80)
        return make_copy(choice);
    if (roll < 88)
        return make_fill(buffer);
    if (roll < 93)
        return make_migration(choice);
    struct sim_command *command = sim_command_create(YK_RECORD_MARK);
    command->command.role = sim_one_in(2) ? YK_ROLE_MARKER : YK_ROLE_BARRIER;
    return command;
}

struct sim_command *sim_call_map(struct sim_buffer *buffer)
{
    struct sim_command *command = sim_command_create(YK_RECORD_TOUCH);
    struct yk_region run = pick_run(buffer);
    sim_command_add_use(command, buffer, run, sim_roll(YK_ACCESS_READ, YK_ACCESS_OVERWRITE));
    command->is_map = true;
    return command;
}

struct sim_command *sim_call_read_whole(struct sim_buffer *buffer)
{
    return make_transfer(buffer, yk_region_of(0, buffer->size), true);
}
