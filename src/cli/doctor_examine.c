/* `yoke examine` is the program that the doctor runs on the nodes. It is an ordinary OpenCL client,
 * so what it measures is what any program gets. */
#include "cli/doctor.h"

#include "cli/command.h"
#include "cli/trial.h"
#include "cli/watch.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "net/address.h"

#include <CL/cl_yoke.h>
#include <string.h>

/* For kernels, and again for links: a large cluster gets a warning, not a long wait. */
#define PHASE_NS (60 * (uint64_t)1000000000)

static void report_node(const struct yk_sample *sample, bool has_key)
{
    char *types = yk_sample_device_types(sample);
    if (!sample->has_answered)
        yk_finding_report(YK_FINDING_PROBLEM, "node", "%s", sample->problem.text);
    else if (sample->problem.text[0])
        yk_finding_report(YK_FINDING_PROBLEM, "node", "%s: %s", sample->name, sample->problem.text);
    else if (sample->is_full)
        yk_finding_report(YK_FINDING_WARNING, "node",
                          "%s offers %s but is full, so its devices and links are not checked; try "
                          "again when a client has left, or raise the node's --max-clients",
                          sample->name, types);
    else if (sample->device_count == 0)
        yk_finding_report(YK_FINDING_WARNING, "node",
                          "%s has no device of the kind asked for; check --devices, here and there",
                          sample->name);
    else
        yk_finding_report(YK_FINDING_OK, "node", "%s answers%s and offers %s", sample->name,
                          has_key ? ", accepts the key" : "", types);
    free(types);
}

yk_status yk_doctor_check_nodes(const struct yk_options *options, bool *can_serve,
                                struct yk_error *error)
{
    yk_trial_announce("node", "ask fewer nodes at a time", "the call to the nodes");
    struct yk_watch *watch;
    yk_status status = yk_watch_start(options, &watch, error);
    if (status != YK_OK)
        return status;
    yk_watch_try_seats(watch);
    const struct yk_sample *samples = yk_watch_sample(watch, 0);
    for (size_t i = 0; i < options->node_count; i++) {
        report_node(&samples[i], yk_options_transport_of(options, i) != YK_TRANSPORT_SHM);
        can_serve[i] = samples[i].has_answered && !samples[i].is_full;
    }
    return YK_OK;
}

static void describe(struct yk_doctor_device *device, cl_device_id id,
                     const struct yk_options *options)
{
    device->id = id;
    clGetDeviceInfo(id, CL_DEVICE_NODE_INDEX_YOKE, sizeof device->node, &device->node, NULL);
    char *title = yk_address_title(options->nodes[device->node]);
    snprintf(device->node_name, sizeof device->node_name, "%s", title);
    free(title);
    char name[1024] = "";
    clGetDeviceInfo(id, CL_DEVICE_NAME, sizeof name - 1, name, NULL);
    memcpy(device->name, name, sizeof device->name - 1);
}

static bool has_null_device(const struct yk_options *options)
{
    for (size_t i = 0; i < options->node_count; i++)
        if (yk_options_devices_of(options, i) == YK_DEVICES_NULL)
            return true;
    return false;
}

static int examine_devices(const struct yk_options *options)
{
    if (has_null_device(options)) {
        yk_finding_report(YK_FINDING_WARNING, "device",
                          "kernels and links are not checked, since a null device computes "
                          "nothing; give --devices all for that");
        return EXIT_SUCCESS;
    }
    yk_trial_announce("device", "see the nodes' own messages", "the opening of the devices");
    cl_platform_id platform;
    cl_uint count = 0;
    if (clGetPlatformIDs(1, &platform, NULL) != CL_SUCCESS ||
        clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, NULL, &count) != CL_SUCCESS || count == 0) {
        yk_finding_report(YK_FINDING_PROBLEM, "device",
                          "a program would see no device; try --devices all, and run 'yoke doctor' "
                          "on each node");
        return EXIT_SUCCESS;
    }
    cl_device_id *ids = yk_alloc_array(count, sizeof *ids);
    struct yk_doctor_device *devices = yk_alloc_array(count, sizeof *devices);
    clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, count, ids, NULL);
    for (cl_uint i = 0; i < count; i++)
        describe(&devices[i], ids[i], options);
    cl_int status;
    cl_context context = clCreateContext(NULL, count, ids, NULL, NULL, &status);
    if (context) {
        yk_doctor_check_kernels(context, devices, count, yk_clock_now() + PHASE_NS);
        yk_doctor_check_links(context, devices, count, options, yk_clock_now() + PHASE_NS);
        clReleaseContext(context);
    } else {
        yk_finding_report(YK_FINDING_PROBLEM, "device",
                          "cannot make a context of the devices: OpenCL error %d; see the nodes' "
                          "own messages",
                          status);
    }
    free(devices);
    free(ids);
    yk_trial_announce("node", "look for a driver that does not let go", "the end of the run");
    return EXIT_SUCCESS;
}

static int examine_all(const struct yk_options *options)
{
    struct yk_error error;
    bool *can_serve = yk_alloc_array(options->node_count, sizeof *can_serve);
    yk_status status = yk_doctor_check_nodes(options, can_serve, &error);
    bool all_can_serve = !memchr(can_serve, false, options->node_count);
    free(can_serve);
    if (status != YK_OK)
        return yk_command_fail(YK_EXIT_FAILURE, "%s", error.text);
    return all_can_serve ? examine_devices(options) : EXIT_SUCCESS;
}

/* For a job that is only a test of MPI, whose nodes deserve no lines of their own. */
static int examine_job(const struct yk_options *options)
{
    struct yk_error error;
    struct yk_watch *watch;
    if (yk_watch_start(options, &watch, &error) != YK_OK)
        return yk_command_fail(YK_EXIT_FAILURE, "%s", error.text);
    const struct yk_sample *samples = yk_watch_sample(watch, 0);
    for (size_t i = 0; i < options->node_count; i++)
        if (!samples[i].has_answered)
            return yk_command_fail(YK_EXIT_FAILURE, "%s", samples[i].problem.text);
    return EXIT_SUCCESS;
}

static int examine(struct yk_options *options, char **operands)
{
    const char *what = operands[0] ? operands[0] : "";
    if (options->node_count > 0 && strcmp(what, "all") == 0)
        return examine_all(options);
    if (options->node_count > 0 && strcmp(what, "devices") == 0)
        return examine_devices(options);
    if (options->node_count > 0 && strcmp(what, "job") == 0)
        return examine_job(options);
    return yk_command_fail(YK_EXIT_USAGE, "'yoke examine' is a part of 'yoke doctor'; run that");
}

const struct yk_command yk_command_examine = {
    .name = "examine",
    .operands = " all|devices|job",
    .description = "The program that 'yoke doctor' runs.",
    .scope = YK_SCOPE_CLIENT,
    .main = examine,
};
