/* Seeded random programs on both devices, against a model on the host. Each command waits only for
 * what OpenCL requires, so that the rest is free to overlap. YOKE_TEST_SEED picks the first seed.
 */
#include "kernels.h"

enum { ROOTS = 3, VIEWS = 4, STEPS = 250, SEEDS = 6, MAX_READERS = 8 };

struct root {
    cl_event writer, readers[MAX_READERS];
    cl_uint reader_count;
};

/* A root buffer, or a sub-buffer of one. */
struct view {
    struct root *root;
    cl_mem buffer;
    uint8_t *model;
    size_t size;
};

struct check {
    uint8_t *got, *expected;
    size_t size;
};

struct world {
    uint64_t random;
    struct root roots[ROOTS];
    struct view views[ROOTS][VIEWS];
    cl_command_queue queues[4];
    cl_kernel add, mix;
    cl_event gate; /* unset, or NULL */
    struct check checks[STEPS];
    size_t check_count;
};

/* One command. `other` lies in another root than `view`. */
struct step {
    cl_command_queue queue;
    const struct view *view, *other;
    size_t offset, size; /* within `view` */
    cl_event after[2 * MAX_READERS + 3], *event;
    cl_uint count;
};

static size_t below(struct world *world, size_t limit)
{
    return next_random(&world->random) % limit;
}

/* Mostly small, and sometimes all. */
static size_t some_of(struct world *world, size_t limit)
{
    size_t scale = limit >> below(world, 12);
    return below(world, 8) == 0 ? limit : 1 + below(world, scale ? scale : 1);
}

static void wait_for(struct step *step, const struct root *root, bool writes)
{
    if (root->writer)
        step->after[step->count++] = root->writer;
    if (writes || root->reader_count == MAX_READERS)
        for (cl_uint i = 0; i < root->reader_count; i++)
            step->after[step->count++] = root->readers[i];
}

static void record(struct root *root, bool writes, cl_event event)
{
    if (writes || root->reader_count == MAX_READERS)
        *root = (struct root){.writer = event};
    else
        root->readers[root->reader_count++] = event;
}

static const cl_event *list_of(const struct step *step)
{
    return step->count ? step->after : NULL;
}

static struct order order_of(const struct step *step)
{
    return (struct order){step->count, step->after, step->event};
}

static size_t shared_size(const struct step *step)
{
    return step->size < step->other->size ? step->size : step->other->size;
}

static void open_gate(struct world *world)
{
    if (world->gate)
        OK(clSetUserEventStatus(world->gate, CL_COMPLETE));
    world->gate = NULL;
}

static void do_read(struct world *world, const struct step *step)
{
    struct check *check = &world->checks[world->check_count++];
    *check = (struct check){rig_bytes(step->size, 0), rig_bytes(step->size, 0), step->size};
    memcpy(check->expected, step->view->model + step->offset, step->size);
    OK(clEnqueueReadBuffer(step->queue, step->view->buffer, CL_FALSE, step->offset, step->size,
                           check->got, step->count, list_of(step), step->event));
}

static void do_write(struct world *world, const struct step *step)
{
    uint8_t *bytes = rig_bytes(step->size, next_random(&world->random));
    memcpy(step->view->model + step->offset, bytes, step->size);
    OK(clEnqueueWriteBuffer(step->queue, step->view->buffer, CL_FALSE, step->offset, step->size,
                            bytes, step->count, list_of(step), step->event));
}

static void do_write_rows(struct world *world, const struct step *step)
{
    size_t pitch = some_of(world, step->size), width = some_of(world, pitch);
    size_t rows = some_of(world, step->size / pitch < 300 ? step->size / pitch : 300);
    uint8_t *bytes = rig_bytes(width * rows, next_random(&world->random));
    for (size_t y = 0; y < rows; y++)
        memcpy(step->view->model + step->offset + y * pitch, bytes + y * width, width);
    OK(clEnqueueWriteBufferRect(step->queue, step->view->buffer, CL_FALSE,
                                (size_t[3]){step->offset}, (size_t[3]){0},
                                (size_t[3]){width, rows, 1}, pitch, 0, 0, 0, bytes, step->count,
                                list_of(step), step->event));
}

static void do_fill(struct world *world, const struct step *step)
{
    uint8_t byte = (uint8_t)below(world, 256);
    memset(step->view->model + step->offset, byte, step->size);
    OK(clEnqueueFillBuffer(step->queue, step->view->buffer, &byte, 1, step->offset, step->size,
                           step->count, list_of(step), step->event));
}

static void do_copy(struct world *world, const struct step *step)
{
    size_t size = shared_size(step), from = below(world, step->other->size - size + 1);
    memcpy(step->view->model + step->offset, step->other->model + from, size);
    OK(clEnqueueCopyBuffer(step->queue, step->other->buffer, step->view->buffer, from, step->offset,
                           size, step->count, list_of(step), step->event));
}

static void do_add(struct world *world, const struct step *step)
{
    cl_uint amount = (cl_uint)below(world, 256);
    add_on_host(step->view->model, step->size, amount);
    OK(launch_add(step->queue, world->add, step->view->buffer, step->size, amount, order_of(step)));
}

static void do_mix(struct world *world, const struct step *step)
{
    mix_on_host(step->view->model, step->other->model, shared_size(step));
    OK(launch_mix(step->queue, world->mix, step->view->buffer, step->other->buffer,
                  shared_size(step), order_of(step)));
}

static void do_map(struct world *world, const struct step *step)
{
    cl_int status;
    uint8_t *model = step->view->model + step->offset;
    open_gate(world);
    uint8_t *bytes =
        clEnqueueMapBuffer(step->queue, step->view->buffer, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE,
                           step->offset, step->size, step->count, list_of(step), NULL, &status);
    OK(status);
    ASSERT_SAME(bytes, model, step->size);
    add_on_host(bytes, step->size, 1);
    add_on_host(model, step->size, 1);
    OK(clEnqueueUnmapMemObject(step->queue, step->view->buffer, bytes, 0, NULL, step->event));
}

static void do_migrate(struct world *world, const struct step *step)
{
    OK(clEnqueueMigrateMemObjects(step->queue, 1, &step->view->buffer,
                                  below(world, 2) ? CL_MIGRATE_MEM_OBJECT_HOST : 0, step->count,
                                  list_of(step), step->event));
}

static const struct action {
    void (*run)(struct world *world, const struct step *step);
    bool writes, reads_other;
} actions[] = {
    {do_read, false, false},      {do_read, false, false}, {do_write, true, false},
    {do_write_rows, true, false}, {do_fill, true, false},  {do_copy, true, true},
    {do_add, true, false},        {do_mix, true, true},    {do_map, true, false},
    {do_migrate, true, false},
};

static void take_step(struct world *world)
{
    const struct action *action = &actions[below(world, COUNT_OF(actions))];
    size_t root = below(world, ROOTS), other = (root + 1 + below(world, ROOTS - 1)) % ROOTS;
    struct step step = {.event = rig_event()};
    step.queue = world->queues[below(world, COUNT_OF(world->queues))];
    step.view = &world->views[root][below(world, VIEWS)];
    step.other = &world->views[other][below(world, VIEWS)];
    step.size = some_of(world, step.view->size);
    step.offset = below(world, step.view->size - step.size + 1);
    wait_for(&step, step.view->root, action->writes);
    if (action->reads_other)
        wait_for(&step, step.other->root, false);
    if (below(world, 16) == 0) {
        open_gate(world);
        step.after[step.count++] = world->gate = rig_gate();
    }
    action->run(world, &step);
    OK(clFlush(step.queue));
    record(step.view->root, action->writes, *step.event);
    if (action->reads_other)
        record(step.other->root, false, *step.event);
}

static void make_views(struct world *world, size_t root, size_t size)
{
    uint8_t *model = rig_bytes(size, root);
    cl_mem buffer = root == 1 ? rig_buffer(CL_MEM_USE_HOST_PTR, size, rig_bytes(size, root))
                              : rig_buffer_of(model, size);
    world->views[root][0] = (struct view){&world->roots[root], buffer, model, size};
    for (size_t i = 1; i < VIEWS; i++) {
        size_t origin = below(world, size) / rig.alignment * rig.alignment;
        size_t part = 1 + below(world, size - origin);
        world->views[root][i] = (struct view){
            &world->roots[root], rig_sub_buffer(buffer, 0, origin, part), model + origin, part};
    }
}

static void run_program(uint64_t seed)
{
    static const size_t sizes[ROOTS] = {4099, 100 * KIB + 1, 2 * MIB + 77};
    struct world world = {
        .random = seed, .add = rig_kernel(NULL, "add"), .mix = rig_kernel(NULL, "mix_in")};
    print_message("seed %ju\n", (uintmax_t)seed);
    for (int i = 0; i < 4; i++)
        world.queues[i] = rig_queue(i % 2, i < 2 ? 0 : CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    for (size_t root = 0; root < ROOTS; root++)
        make_views(&world, root, sizes[root]);
    for (int i = 0; i < STEPS; i++)
        take_step(&world);
    open_gate(&world);
    for (int i = 0; i < 4; i++)
        OK(clFinish(world.queues[i]));
    for (size_t i = 0; i < world.check_count; i++)
        ASSERT_SAME(world.checks[i].got, world.checks[i].expected, world.checks[i].size);
    for (size_t root = 0; root < ROOTS; root++)
        ASSERT_HOLDS(rig.queues[root % 2], world.views[root][0].buffer, world.views[root][0].model,
                     sizes[root]);
}

static void random_programs_match_the_model(NO_STATE)
{
    for (uint64_t i = 0; i < SEEDS; i++)
        run_program(first_seed() + i);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(random_programs_match_the_model),
    };
    return RUN_TESTS(tests, argc, argv);
}
