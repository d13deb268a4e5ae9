/* Usage: collective_losses
 * Prints "working", and runs random collectives, several at a time, until well after a node is
 * lost. Every wait must end, and whatever can be read must be right. */
#include "collective_trial.h"

enum {
    MOST_DEVICES = 8,
    IN_FLIGHT = 4,
    ROUNDS_AFTER_LOSS = 8,
    MOST_BYTES = MIB,
    PART = 48 * KIB,
    OLD = 0xdb
};

struct run {
    struct trial trial;
    cl_event writes[MOST_MEMBERS], events[MOST_MEMBERS];
    unsigned places[MOST_MEMBERS]; /* of the queues' devices */
    bool follows_loss, has_lost_member, has_lost_source;
};

static unsigned device_count, failures;
static cl_device_id devices[MOST_DEVICES];
static cl_context context;
static cl_command_queue queues[MOST_DEVICES], readers[MOST_DEVICES];
static uint64_t dice;

static bool is_lost(unsigned place)
{
    cl_bool is_available;
    OK(clGetDeviceInfo(devices[place], CL_DEVICE_AVAILABLE, sizeof is_available, &is_available,
                       NULL));
    return !is_available;
}

static bool one_is_lost(void)
{
    for (unsigned place = 0; place < device_count; place++)
        if (is_lost(place))
            return true;
    return false;
}

/* With old bytes in the host's copy, which is what a careless reader would get. */
static cl_mem create(struct end *end, size_t size)
{
    cl_int status;
    end->size = size;
    end->bytes = malloc(size + 1);
    assert_non_null(end->bytes);
    memset(end->bytes, OLD, size + 1);
    end->parent = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, size + 1, end->bytes, &status);
    OK(status);
    return end->parent;
}

/* Sources lie on any node, so the one that goes may be the leader, a member or only a holder. */
static void begin(struct run *run)
{
    enum kind kind = (enum kind)roll(&dice, KIND_COUNT);
    unsigned count = 1 + (unsigned)roll(&dice, device_count + 1);
    *run = (struct run){.trial.call = random_collective(&dice, kind, count, MOST_BYTES),
                        .follows_loss = one_is_lost()};
    struct trial *trial = &run->trial;
    uint8_t *sources[MOST_MEMBERS];
    for (unsigned i = 0; i < source_count(&trial->call); i++) {
        struct end *end = &trial->from[i];
        unsigned place = (unsigned)roll(&dice, device_count);
        trial->srcs[i] = create(end, source_bytes(&trial->call, i));
        fill_source(&trial->call, &dice, sources[i] = end->bytes, end->size);
        run->has_lost_source |= is_lost(place);
        OK(clEnqueueWriteBuffer(queues[place], end->parent, CL_FALSE, 0, end->size + 1, end->bytes,
                                0, NULL, &run->writes[i]));
    }
    for (unsigned j = 0; j < target_count(&trial->call); j++) {
        run->places[j] = (unsigned)roll(&dice, device_count);
        run->has_lost_member |= is_lost(run->places[j]);
        trial->queues[j] = queues[run->places[j]];
        trial->dsts[j] = create(&trial->to[j], target_bytes(&trial->call, j));
        model_target(&trial->call, sources, j, trial->to[j].bytes);
    }
    /* Either the wait list may fail late, or the sources are in place and there is none. */
    if (roll(&dice, 2) || clWaitForEvents(source_count(&trial->call), run->writes) != CL_SUCCESS) {
        trial->wait_count = source_count(&trial->call);
        trial->wait_list = run->writes;
    }
    OK(enqueue(trial, run->events));
}

struct findings {
    bool has_error, has_new, has_old;
};

static void inspect(const struct end *target, struct findings *found)
{
    static uint8_t got[PART], old[PART];
    memset(old, OLD, PART);
    for (size_t at = 0; at < target->size; at += PART) {
        size_t size = target->size - at < PART ? target->size - at : PART;
        unsigned place = (unsigned)roll(&dice, device_count);
        place = is_lost(place) ? (place + 1) % device_count : place;
        if (clEnqueueReadBuffer(readers[place], target->parent, CL_TRUE, at, size, got, 0, NULL,
                                NULL) != CL_SUCCESS) {
            found->has_error = true;
            continue;
        }
        bool is_new = memcmp(got, target->bytes + at, size) == 0,
             is_old = memcmp(got, old, size) == 0;
        assert_true(is_new || is_old);
        found->has_new |= !is_old;
        found->has_old |= !is_new;
    }
}

static void release(struct end *end, cl_event event)
{
    (void)clWaitForEvents(1, &event); /* a write may still need its bytes */
    OK(clReleaseEvent(event));
    OK(clReleaseMemObject(end->parent));
    free(end->bytes);
}

static void finish(struct run *run)
{
    struct trial *trial = &run->trial;
    unsigned targets = target_count(&trial->call), successes = 0;
    for (unsigned j = 0; j < targets; j++)
        successes += clWaitForEvents(1, &run->events[j]) == CL_SUCCESS;
    struct findings found = {0};
    for (unsigned j = 0; j < targets; j++) {
        inspect(&trial->to[j], &found);
        release(&trial->to[j], run->events[j]);
    }
    for (unsigned i = 0; i < source_count(&trial->call); i++)
        release(&trial->from[i], run->writes[i]);

    failures += successes < targets;
    assert_false(found.has_old && (found.has_new || successes > 0));
    if (!run->follows_loss)
        return;
    bool is_doomed = run->has_lost_member || run->has_lost_source;
    assert_int_equal(successes, is_doomed ? 0 : targets);
    assert_false(found.has_error || (is_doomed && found.has_new));
}

static void open_devices(void)
{
    cl_platform_id platform;
    cl_int status;
    OK(clGetPlatformIDs(1, &platform, NULL));
    OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, MOST_DEVICES, devices, &device_count));
    assert_in_range(device_count, 2, MOST_DEVICES);
    context = clCreateContext(NULL, device_count, devices, NULL, NULL, &status);
    OK(status);
    for (unsigned i = 0; i < device_count; i++) {
        queues[i] = clCreateCommandQueue(
            context, devices[i], roll(&dice, 4) ? 0 : CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE,
            &status);
        OK(status);
        readers[i] = clCreateCommandQueue(context, devices[i], 0, &status);
        OK(status);
    }
}

static void a_loss_gives_errors_and_no_wrong_bytes(NO_STATE)
{
    static struct run runs[IN_FLIGHT];
    dice = first_seed();
    open_devices();
    puts("working");
    fflush(stdout);
    for (unsigned late = 0; late < ROUNDS_AFTER_LOSS || failures == 0; late += one_is_lost()) {
        for (unsigned i = 0; i < IN_FLIGHT; i++)
            begin(&runs[i]);
        for (unsigned i = 0; i < IN_FLIGHT; i++)
            finish(&runs[i]);
    }
    for (unsigned i = 0; i < device_count; i++) {
        (void)clFinish(queues[i]);
        OK(clReleaseCommandQueue(queues[i]));
        OK(clReleaseCommandQueue(readers[i]));
    }
    OK(clReleaseContext(context));
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_loss_gives_errors_and_no_wrong_bytes)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
