/* Seeded random image commands on both devices, against a model on the host. A command waits only
 * for the last ones that used its images. YOKE_TEST_SEED picks the first seed. */
#include "pictures.h"

enum { FLAT = 3, SUBJECTS = FLAT + IMAGE_TYPES, STEPS = 300, SEEDS = 4, SCRATCH = 256 * KIB };

struct subject {
    struct picture picture;
    cl_event last;
};

struct world {
    uint64_t random;
    struct subject subjects[SUBJECTS]; /* the first FLAT are 2D images of one size */
    cl_command_queue queues[4];
    cl_kernel triple;
    cl_mem scratch;
    uint8_t *scratch_model;
    cl_event scratch_last;
    struct reading readings[STEPS];
    size_t reading_count;
};

struct step {
    cl_command_queue queue;
    const struct picture *picture, *other;
    struct box box; /* within `picture` */
    struct order order;
};

static size_t below(struct world *world, size_t limit)
{
    return next_random(&world->random) % limit;
}

/* Along each coordinate, often all. */
static struct box some_box(struct world *world, const size_t size[3])
{
    struct box box;
    for (int i = 0; i < 3; i++) {
        box.region[i] = below(world, 3) ? 1 + below(world, size[i]) : size[i];
        box.origin[i] = below(world, size[i] - box.region[i] + 1);
    }
    return box;
}

static void do_read(struct world *world, struct step step)
{
    world->readings[world->reading_count++] =
        read_picture(step.queue, step.picture, step.box, below(world, 3), step.order);
}

static void do_write(struct world *world, struct step step)
{
    write_picture(step.queue, step.picture, step.box, below(world, 3), step.order);
}

static void do_fill(struct world *world, struct step step)
{
    (void)world;
    fill_picture(step.queue, step.picture, step.box, step.order);
}

static void do_copy(struct world *world, struct step step)
{
    size_t from[3];
    if ((step.picture->type == CL_MEM_OBJECT_IMAGE1D_ARRAY) !=
        (step.other->type == CL_MEM_OBJECT_IMAGE1D_ARRAY))
        step.box.region[1] = 1;
    for (int i = 0; i < 3; i++) {
        size_t room = step.other->whole.region[i];
        if (step.box.region[i] > room)
            step.box.region[i] = room;
        from[i] = below(world, room - step.box.region[i] + 1);
    }
    copy_picture(step.queue, step.picture, step.box, step.other, from, step.order);
}

static void do_copy_with_buffer(struct world *world, struct step step)
{
    const struct box *box = &step.box;
    struct pixels packed = make_pixels(step.picture->type, box->region, 0);
    struct pixels model = pixels_at(step.picture->model, box->origin);
    size_t offset = below(world, (SCRATCH - packed.size) / PIXEL / 16) * PIXEL;
    packed.bytes = world->scratch_model + offset;
    if (below(world, 2)) {
        copy_pixels(packed, model, box->region);
        OK(clEnqueueCopyImageToBuffer(step.queue, step.picture->image, world->scratch, box->origin,
                                      box->region, offset, step.order.count, step.order.after,
                                      step.order.event));
    } else {
        copy_pixels(model, packed, box->region);
        OK(clEnqueueCopyBufferToImage(step.queue, world->scratch, step.picture->image, offset,
                                      box->origin, box->region, step.order.count, step.order.after,
                                      step.order.event));
    }
}

static void do_map(struct world *world, struct step step)
{
    static const cl_map_flags choices[] = {CL_MAP_READ, CL_MAP_WRITE,
                                           CL_MAP_WRITE_INVALIDATE_REGION};
    cl_map_flags flags = choices[below(world, COUNT_OF(choices))];
    struct pixels model = pixels_at(step.picture->model, step.box.origin);
    cl_event *unmapped = step.order.event;
    step.order.event = NULL;
    struct pixels view = map_picture(step.queue, step.picture, step.box, flags, step.order);
    if (flags != CL_MAP_WRITE_INVALIDATE_REGION)
        ASSERT_PIXELS(view, model, step.box.region);
    if (flags != CL_MAP_READ) {
        copy_pixels(model, make_pixels(step.picture->type, step.box.region, 0), step.box.region);
        copy_pixels(view, model, step.box.region);
    }
    OK(clEnqueueUnmapMemObject(step.queue, step.picture->image, view.bytes, 0, NULL, unmapped));
}

static void do_migrate(struct world *world, struct step step)
{
    OK(clEnqueueMigrateMemObjects(step.queue, 1, &step.picture->image,
                                  below(world, 2) ? CL_MIGRATE_MEM_OBJECT_HOST : 0,
                                  step.order.count, step.order.after, step.order.event));
}

static void do_triple(struct world *world, struct step step)
{
    launch_triple(step.queue, world->triple, step.picture, step.other, volume_of(step.box.region),
                  step.order);
}

static const struct action {
    void (*run)(struct world *world, struct step step);
    size_t subjects; /* it chooses among the first so many */
    bool uses_other, uses_scratch;
} actions[] = {
    {do_read, SUBJECTS, false, false},  {do_read, SUBJECTS, false, false},
    {do_write, SUBJECTS, false, false}, {do_fill, SUBJECTS, false, false},
    {do_copy, SUBJECTS, true, false},   {do_copy_with_buffer, SUBJECTS, false, true},
    {do_map, SUBJECTS, false, false},   {do_migrate, SUBJECTS, false, false},
    {do_triple, FLAT, true, false},     {do_triple, FLAT, true, false},
};

static void take_step(struct world *world)
{
    const struct action *action = &actions[below(world, COUNT_OF(actions))];
    size_t first = below(world, action->subjects);
    size_t second = (first + 1 + below(world, action->subjects - 1)) % action->subjects;
    struct subject *subject = &world->subjects[first], *other = &world->subjects[second];
    cl_event *also = action->uses_other     ? &other->last
                     : action->uses_scratch ? &world->scratch_last
                                            : &subject->last;
    cl_event after[] = {subject->last, *also};
    struct step step = {.picture = &subject->picture,
                        .other = &other->picture,
                        .order = {after[0] == after[1] ? 1 : 2, after, rig_event()}};
    step.queue = world->queues[below(world, COUNT_OF(world->queues))];
    step.box = some_box(world, subject->picture.whole.region);
    action->run(world, step);
    OK(clFlush(step.queue));
    subject->last = *also = *step.order.event;
}

static void make_subjects(struct world *world, cl_event start)
{
    for (size_t i = 0; i < SUBJECTS; i++) {
        cl_mem_object_type type = i < FLAT ? CL_MEM_OBJECT_IMAGE2D : image_types[i - FLAT];
        struct box box = i < FLAT ? (struct box){.region = {211, 97, 1}} : usual_box(type);
        cl_mem_flags flags = below(world, 3) ? CL_MEM_COPY_HOST_PTR : CL_MEM_USE_HOST_PTR;
        world->subjects[i] =
            (struct subject){make_picture(type, box.region, flags, below(world, 3)), start};
    }
    world->scratch_model = rig_bytes(SCRATCH, 1);
    world->scratch = rig_buffer_of(world->scratch_model, SCRATCH);
    world->scratch_last = start;
}

static void run_program(cl_kernel triple, uint64_t seed)
{
    struct world world = {.random = seed, .triple = triple};
    cl_event start = rig_gate();
    print_message("seed %ju\n", (uintmax_t)seed);
    for (int i = 0; i < 4; i++)
        world.queues[i] = rig_queue(i % 2, i < 2 ? 0 : CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    make_subjects(&world, start);
    OK(clSetUserEventStatus(start, CL_COMPLETE));
    for (int i = 0; i < STEPS; i++)
        take_step(&world);
    for (int i = 0; i < 4; i++)
        OK(clFinish(world.queues[i]));
    for (size_t i = 0; i < world.reading_count; i++)
        ASSERT_READING(world.readings[i]);
    for (size_t i = 0; i < SUBJECTS; i++)
        ASSERT_SHOWS(rig.queues[i % 2], &world.subjects[i].picture);
    ASSERT_HOLDS(rig.queues[0], world.scratch, world.scratch_model, SCRATCH);
}

static void random_image_commands_match_the_model(NO_STATE)
{
    cl_kernel triple = rig_kernel(picture_program(), "triple");
    for (uint64_t i = 0; i < SEEDS; i++)
        run_program(triple, first_seed() + i);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(random_image_commands_match_the_model),
    };
    return RUN_TESTS(tests, argc, argv);
}
