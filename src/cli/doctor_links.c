/* Measures links by sending a buffer on a tour: up to one node, across to another if there are two,
 * and down again, where every byte is compared. The buffer grows only while tours are quick, so a
 * slow link costs no more time than a fast one. */
#include "cli/doctor.h"

#include "cli/display.h"
#include "cli/trial.h"

#include "base/alloc.h"
#include "base/clock.h"

#include <CL/cl_yoke.h>
#include <string.h>

#define TOPIC "link"
#define HOST_CURE "see that node's own messages, and check the network"
#define PAIR_CURE                                                                                  \
    "list nodes of one kind, by addresses that they can reach one another at, and open their "     \
    "ports between them"

enum {
    LEAST_BYTES = 4,
    FIRST_BYTES = 64 << 10,
    MOST_BYTES = 16 << 20,
    BYTES_FOR_ALL_NODES = 256 << 20, /* the sum of their greatest buffers */
    GROWTH = 4,
    ENOUGH_NS = 100 * 1000 * 1000, /* a tour that takes this much beyond its latency is the last */
    MAX_TRIPS = 20,
    MAX_MESH_NODES = 8, /* with more, only neighbours are tried */

    /* Gigabit Ethernet passes both with room to spare. */
    SLOW_TRIP_NS = 2 * 1000 * 1000,
    SLOW_BYTES_PER_SECOND = 50 * 1000 * 1000,
};

enum leg { UP, ACROSS, DOWN, LEG_COUNT };

/* Not one of OpenCL's codes, which are negative. */
enum { CHANGED_BYTES = 1 };

struct route {
    cl_context context;
    const struct yk_doctor_device *first, *second; /* the same for a tour of one node */
    cl_command_queue queues[2];
    uint8_t *sent, *received;
    size_t most_bytes;
    uint32_t noise;

    uint64_t latency[LEG_COUNT]; /* the best times with the least bytes */
    uint64_t time[LEG_COUNT];    /* the best times with `bytes` */
    size_t bytes;
};

/* ---- Measuring ---- */

/* New bytes for every tour, so that stale ones cannot pass. */
static void scramble(struct route *route, size_t size)
{
    uint32_t noise = route->noise;
    for (size_t at = 0; at < size; at += sizeof noise) {
        noise = noise * 1664525 + 1013904223;
        memcpy(route->sent + at, &noise, sizeof noise);
    }
    route->noise = noise;
}

static cl_int travel(const struct route *route, enum leg leg, cl_mem buffer, size_t size)
{
    cl_command_queue queue = route->queues[leg != UP];
    cl_int status = CL_SUCCESS;
    if (leg == UP)
        status = clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, size, route->sent, 0, NULL, NULL);
    else if (leg == DOWN)
        status =
            clEnqueueReadBuffer(queue, buffer, CL_FALSE, 0, size, route->received, 0, NULL, NULL);
    else if (route->first != route->second)
        status = clEnqueueMigrateMemObjects(queue, 1, &buffer, 0, 0, NULL, NULL);
    return status == CL_SUCCESS ? clFinish(queue) : status;
}

static uint64_t sum_of(const uint64_t times[LEG_COUNT])
{
    return times[UP] + times[ACROSS] + times[DOWN];
}

/* Keeps the best time of each leg. The first tour also pays for new memory and new links, so there
 * are always two; more only while they are cheap. */
static cl_int tour(struct route *route, size_t size, unsigned most_tours, uint64_t best[LEG_COUNT])
{
    cl_int status;
    cl_mem buffer = clCreateBuffer(route->context, CL_MEM_READ_WRITE, size, NULL, &status);
    for (enum leg leg = 0; leg < LEG_COUNT; leg++)
        best[leg] = UINT64_MAX;
    uint64_t enough = yk_clock_now() + ENOUGH_NS;
    for (unsigned i = 0;
         status == CL_SUCCESS && i < most_tours && (i < 2 || yk_clock_now() < enough); i++) {
        scramble(route, size);
        for (enum leg leg = 0; status == CL_SUCCESS && leg < LEG_COUNT; leg++) {
            uint64_t start = yk_clock_now();
            status = travel(route, leg, buffer, size);
            uint64_t time = yk_clock_now() - start + 1;
            best[leg] = YK_MIN(best[leg], time);
        }
        if (status == CL_SUCCESS && memcmp(route->sent, route->received, size) != 0)
            status = CHANGED_BYTES;
    }
    if (buffer)
        clReleaseMemObject(buffer);
    return status;
}

static cl_int grow(struct route *route)
{
    cl_int status = tour(route, LEAST_BYTES, MAX_TRIPS, route->latency);
    for (size_t size = FIRST_BYTES; status == CL_SUCCESS && size <= route->most_bytes;
         size *= GROWTH) {
        route->bytes = size;
        status = tour(route, size, 2, route->time);
        if (status == CL_SUCCESS && sum_of(route->time) > sum_of(route->latency) + ENOUGH_NS)
            break;
    }
    return status;
}

static cl_int measure(struct route *route, bool only_reaches)
{
    cl_int status = CL_SUCCESS;
    size_t count = 0;
    while (count < 2 &&
           (route->queues[count] = clCreateCommandQueueWithProperties(
                route->context, (count ? route->second : route->first)->id, NULL, &status)))
        count++;
    if (count == 2)
        status = only_reaches ? tour(route, LEAST_BYTES, 1, route->latency) : grow(route);
    while (count > 0)
        clReleaseCommandQueue(route->queues[--count]);
    return status;
}

/* ---- Judging ---- */

static double speed_of(const struct route *route, enum leg leg)
{
    return (double)route->bytes * 1e9 / (double)route->time[leg];
}

/* A time that is mostly latency says nothing of the bandwidth. */
static bool is_narrow(const struct route *route, enum leg leg)
{
    return speed_of(route, leg) < SLOW_BYTES_PER_SECOND &&
           route->time[leg] > 2 * route->latency[leg];
}

static const char *cure_for_slowness(enum yk_transport transport, bool is_far)
{
    if (transport == YK_TRANSPORT_SHM)
        return "look for other load on the machines, and in a job choose MPI's fastest network "
               "with --mpirun-args";
    if (is_far)
        return "look for other load, or run the program nearer to its nodes";
    return transport == YK_TRANSPORT_TLS
               ? "check the network's speed with 'ethtool', or try --transport tcp if you trust it"
               : "check the network's speed with 'ethtool', and look for other load on it";
}

static void report_speed(const struct route *route, const char *name, enum yk_transport transport)
{
    char figures[128];
    bool is_pair = route->first != route->second;
    /* A hop is timed from here, so it includes the way to one node and back from the other. */
    uint64_t trip = route->latency[is_pair ? ACROSS : DOWN];
    bool is_far = trip > (is_pair ? 2 : 1) * (uint64_t)SLOW_TRIP_NS;
    bool is_slow =
        is_pair ? is_narrow(route, ACROSS) : is_narrow(route, UP) || is_narrow(route, DOWN);
    if (is_pair)
        snprintf(figures, sizeof figures, "hop %.0f us, %.1f MB/s", (double)trip / 1e3,
                 speed_of(route, ACROSS) / 1e6);
    else
        snprintf(figures, sizeof figures,
                 "round trip %.0f us, upload %.1f MB/s, download %.1f MB/s", (double)trip / 1e3,
                 speed_of(route, UP) / 1e6, speed_of(route, DOWN) / 1e6);
    if (is_slow || is_far)
        yk_finding_report(YK_FINDING_WARNING, TOPIC, "%s is slow: %s; %s", name, figures,
                          cure_for_slowness(transport, !is_slow));
    else
        yk_finding_report(YK_FINDING_OK, TOPIC, "%s: %s", name, figures);
}

static bool is_relayed(const struct route *route)
{
    cl_uint places[YK_MAX_NODES];
    size_t size = 0;
    clGetDeviceInfo(route->second->id, CL_DEVICE_RELAYED_NODES_YOKE, sizeof places, places, &size);
    for (size_t i = 0; i < size / sizeof *places; i++)
        if (places[i] == route->first->node)
            return true;
    return false;
}

/* Returns whether the bytes came back by that route. Says nothing if they did and `only_reaches`.
 */
static bool check_route(struct route *route, const struct yk_doctor_device *first,
                        const struct yk_doctor_device *second, bool only_reaches,
                        const struct yk_options *options)
{
    route->first = first;
    route->second = second;
    char *name = first == second ? yk_duplicate_text(first->node_name)
                                 : yk_format("%s to %s", first->node_name, second->node_name);
    const char *cure = first == second ? HOST_CURE : PAIR_CURE;
    yk_trial_announce(TOPIC, cure, "%s: the test of the link", name);
    cl_int status = measure(route, only_reaches);
    bool took_detour = status == CL_SUCCESS && is_relayed(route);
    if (took_detour)
        yk_finding_report(YK_FINDING_WARNING, TOPIC,
                          "%s: data passes through the program, which is slower; %s", name, cure);
    else if (status == CHANGED_BYTES)
        yk_finding_report(YK_FINDING_PROBLEM, TOPIC,
                          "%s: bytes came back changed; test the machines' memory and network "
                          "cards, and use --transport tls, which notices damage on the way",
                          name);
    else if (status != CL_SUCCESS)
        yk_finding_report(YK_FINDING_PROBLEM, TOPIC,
                          "%s: a transfer failed with OpenCL error %d; %s", name, status, cure);
    else if (!only_reaches)
        report_speed(route, name, yk_options_transport_of(options, first->node));
    free(name);
    return status == CL_SUCCESS && !took_detour;
}

/* Returns how many routes there was no time for. */
static size_t check_pairs(struct route *route, const struct yk_doctor_device **nodes, size_t count,
                          const struct yk_options *options, uint64_t deadline)
{
    size_t skipped = 0, reach = count <= MAX_MESH_NODES ? count : 2;
    bool all_are_linked = true;
    for (size_t distance = 1; distance < reach; distance++) {
        for (size_t i = 0; i + distance < count; i++) {
            if (yk_clock_now() >= deadline)
                skipped++;
            else if (!check_route(route, nodes[i], nodes[i + distance], distance > 1, options))
                all_are_linked = false;
        }
    }
    if (reach > 2 && all_are_linked && skipped == 0)
        yk_finding_report(YK_FINDING_OK, TOPIC, "each of %zu nodes reaches every other", count);
    return skipped;
}

void yk_doctor_check_links(cl_context context, const struct yk_doctor_device *devices, size_t count,
                           const struct yk_options *options, uint64_t deadline)
{
    size_t share = YK_MAX(BYTES_FOR_ALL_NODES / options->node_count, FIRST_BYTES);
    struct route route = {.context = context, .most_bytes = YK_MIN(share, MOST_BYTES)};
    route.sent = yk_alloc(route.most_bytes);
    route.received = yk_alloc(route.most_bytes);

    /* A node whose own link is bad would only spoil the tests of its neighbours. */
    const struct yk_doctor_device **sound = yk_alloc_array(count, sizeof *sound);
    size_t sound_count = 0, skipped = 0;
    for (size_t i = 0; i < count; i++) {
        if (i > 0 && devices[i].node == devices[i - 1].node)
            continue;
        if (yk_clock_now() >= deadline)
            skipped++;
        else if (check_route(&route, &devices[i], &devices[i], false, options))
            sound[sound_count++] = &devices[i];
    }
    skipped += check_pairs(&route, sound, sound_count, options, deadline);
    if (skipped > 0)
        yk_finding_report(YK_FINDING_WARNING, TOPIC,
                          "no time was left for the last %zu link%s; check fewer nodes at a time",
                          skipped, yk_display_plural(skipped));
    free(sound);
    free(route.received);
    free(route.sent);
}
