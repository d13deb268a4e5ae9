/* Usage: collectives ROUNDS MOST-KIB
 * Every collective against its model, on 1 to 9 queues of all the devices that there are. Nothing
 * waits between a collective and the commands around it. */
#include "collective_trial.h"

enum { MARGIN = 70, MOST_DEVICES = 32 };

static unsigned rounds, device_count;
static size_t most_bytes;
static cl_context context;
static cl_command_queue all_queues[MOST_DEVICES];
static uint64_t dice;

static cl_command_queue any_queue(void)
{
    return all_queues[roll(&dice, device_count)];
}

static cl_mem create(struct end *end, bool starts_on_host)
{
    cl_int status;
    cl_buffer_region region = {starts_on_host ? 0 : roll(&dice, 2) * 4096, end->size};
    end->parent =
        clCreateBuffer(context, starts_on_host ? CL_MEM_COPY_HOST_PTR : 0,
                       region.origin + end->size, starts_on_host ? end->bytes : NULL, &status);
    OK(status);
    cl_mem buffer = end->parent;
    if (region.origin > 0)
        buffer = clCreateSubBuffer(end->parent, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, &status);
    else
        OK(clRetainMemObject(buffer));
    OK(status);
    return buffer;
}

static size_t make_room(const struct trial *trial, struct end *end, size_t size)
{
    size_t offset = !trial->has_offsets ? 0
                    : roll(&dice, 2)    ? roll(&dice, MARGIN)
                                        : 8 * roll(&dice, MARGIN / 8);
    end->size = offset + size + 1 + roll(&dice, MARGIN);
    end->bytes = calloc(end->size, 1);
    assert_non_null(end->bytes);
    return offset;
}

/* On its own queue, or else unwritten, on the host, or with a part on another device. */
static void prepare_source(struct trial *trial, unsigned i)
{
    struct end *end = &trial->from[i];
    size_t size = source_bytes(&trial->call, i),
           offset = trial->src_offsets[i] = make_room(trial, end, size);
    uint64_t way = roll(&dice, 8);
    if (way > 0)
        fill_source(&trial->call, &dice, end->bytes + offset, size);
    cl_mem buffer = trial->srcs[i] = create(end, way == 1);
    size_t cut = way == 2 ? 1 + roll(&dice, end->size) : end->size;
    if (way > 1)
        OK(clEnqueueWriteBuffer(trial->queues[i], buffer, CL_FALSE, 0, cut, end->bytes, 0, NULL,
                                NULL));
    if (cut < end->size)
        OK(clEnqueueWriteBuffer(any_queue(), buffer, CL_TRUE, cut, end->size - cut,
                                end->bytes + cut, 0, NULL, NULL));
}

static void prepare_target(struct trial *trial, unsigned j)
{
    struct end *end = &trial->to[j];
    uint8_t *sources[MOST_MEMBERS];
    size_t offset = trial->dst_offsets[j] = make_room(trial, end, target_bytes(&trial->call, j));
    bool has_old_bytes = roll(&dice, 2);
    memset(end->bytes, has_old_bytes ? 0xdb : 0, end->size);
    trial->dsts[j] = create(end, has_old_bytes);
    for (unsigned i = 0; i < source_count(&trial->call); i++)
        sources[i] = trial->from[i].bytes + trial->src_offsets[i];
    model_target(&trial->call, sources, j, end->bytes + offset);
}

static void release(cl_mem buffer, struct end *end)
{
    OK(clReleaseMemObject(buffer));
    OK(clReleaseMemObject(end->parent));
    free(end->bytes);
}

static void try_once(enum kind kind, unsigned count)
{
    struct trial trial = {.call = random_collective(&dice, kind, count, most_bytes)};
    unsigned sources = source_count(&trial.call), targets = target_count(&trial.call);
    trial.has_offsets = roll(&dice, 4) > 0;
    uint64_t first = roll(&dice, device_count), step = roll(&dice, 2) ? 1 : device_count - 1;
    for (unsigned i = 0; i < count; i++)
        trial.queues[i] = all_queues[(first + i * step) % device_count];
    for (unsigned i = 0; i < sources; i++)
        prepare_source(&trial, i);
    for (unsigned j = 0; j < targets; j++)
        prepare_target(&trial, j);
    cl_event events[MOST_MEMBERS];
    bool has_events = roll(&dice, 2);
    OK(enqueue(&trial, has_events ? events : NULL));
    /* The sources are free again for whatever comes later in those queues. */
    for (unsigned i = 0; i < sources; i++)
        OK(clEnqueueFillBuffer(trial.queues[i % targets], trial.srcs[i], "x", 1, 0,
                               trial.from[i].size, 0, NULL, NULL));
    for (unsigned j = 0; j < targets; j++) {
        if (has_events) {
            OK(clWaitForEvents(1, &events[j]));
            OK(clReleaseEvent(events[j]));
        }
        ASSERT_HOLDS(has_events ? any_queue() : trial.queues[j], trial.dsts[j], trial.to[j].bytes,
                     trial.to[j].size);
        release(trial.dsts[j], &trial.to[j]);
    }
    for (unsigned i = 0; i < sources; i++) {
        OK(clFinish(trial.queues[i]));
        release(trial.srcs[i], &trial.from[i]);
    }
}

static void every_collective_matches_its_model(NO_STATE)
{
    cl_platform_id platform;
    cl_device_id devices[MOST_DEVICES];
    cl_int status;
    OK(clGetPlatformIDs(1, &platform, NULL));
    OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, MOST_DEVICES, devices, &device_count));
    assert_in_range(device_count, 1, MOST_DEVICES);
    context = clCreateContext(NULL, device_count, devices, NULL, NULL, &status);
    OK(status);
    for (unsigned i = 0; i < device_count; i++) {
        all_queues[i] = clCreateCommandQueue(context, devices[i], 0, &status);
        OK(status);
    }
    dice = first_seed();
    for (unsigned round = 0; round < rounds; round++)
        for (unsigned count = 1; count <= MOST_MEMBERS; count++)
            for (enum kind kind = 0; kind < KIND_COUNT; kind++)
                try_once(kind, count);
    for (unsigned i = 0; i < device_count; i++)
        OK(clReleaseCommandQueue(all_queues[i]));
    OK(clReleaseContext(context));
    printf("%u devices\n", device_count);
}

int main(int argc, char **argv)
{
    rounds = argc > 1 ? (unsigned)strtoul(argv[1], NULL, 10) : 1;
    most_bytes = (argc > 2 ? strtoul(argv[2], NULL, 10) : 1024) * KIB;
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_collective_matches_its_model)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
