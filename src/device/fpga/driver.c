/* The driver's objects, its table of calls, and its settings. */
#include "device/fpga/fpga.h"
#include "device/fpga/objects.h"

#include "base/text.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>

struct yk_fpga_settings yk_fpga_settings;
static cl_icd_dispatch calls;

/* It is the device, and every context, too. */
static struct yk_fpga_object platform = {.dispatch = &calls};

void *yk_fpga_new(size_t size, void (*destroy)(struct yk_fpga_object *object))
{
    struct yk_fpga_object *object = yk_alloc(size);
    *object = (struct yk_fpga_object){&calls, 1, destroy};
    return object;
}

void *yk_fpga_hold(void *object)
{
    if (object)
        ((struct yk_fpga_object *)object)->holders++;
    return object;
}

cl_int yk_fpga_release(void *object)
{
    struct yk_fpga_object *it = object;
    if (it && --it->holders == 0) {
        it->destroy(it);
        free(it);
    }
    return CL_SUCCESS;
}

void *yk_fpga_made(void *object, cl_int status, cl_int *wanted_status)
{
    if (wanted_status)
        *wanted_status = status;
    return object;
}

cl_int yk_fpga_answer(struct yk_fpga_reply reply, const void *value, size_t size)
{
    if (reply.value && reply.room < size)
        return CL_INVALID_VALUE;
    if (reply.value && size > 0)
        memcpy(reply.value, value, size);
    if (reply.size)
        *reply.size = size;
    return CL_SUCCESS;
}

cl_int yk_fpga_answer_text(struct yk_fpga_reply reply, const char *text)
{
    return yk_fpga_answer(reply, text, strlen(text) + 1);
}

cl_int yk_fpga_answer_number(struct yk_fpga_reply reply, uint64_t number, size_t size)
{
    uint32_t word = (uint32_t)number;
    return yk_fpga_answer(reply, size == sizeof word ? (void *)&word : &number, size);
}

static yk_status read_variable(const char *name, uint32_t least, uint32_t most, uint32_t *number,
                               struct yk_error *error)
{
    const char *text = getenv(name);
    if (!text || !*text)
        return YK_OK;
    unsigned long long value = strtoull(text, NULL, 10);
    if (!yk_text_is_number(text) || value < least || value > most)
        return YK_FAIL(error, YK_ERR_INVALID, "%s cannot be '%.40s'; give a number from %u to %u",
                       name, text, least, most);
    *number = (uint32_t)value;
    return YK_OK;
}

/* A node's program lies in bin/ or in libexec/yoke/. */
static char *find_synthesiser(void)
{
    char prefix[PATH_MAX], *slash;
    if (!realpath("/proc/self/exe", prefix))
        return NULL;
    for (int level = 0; level < 3 && (slash = strrchr(prefix, '/')); level++) {
        *slash = '\0';
        char *path = yk_format("%s/" YK_SYNTHESISER, prefix);
        if (access(path, X_OK) == 0)
            return path;
        free(path);
    }
    return NULL;
}

static yk_status set_up(struct yk_error *error)
{
    struct yk_fpga_settings it = {.copies = 1, .latency = YK_CIRCUIT_LATENCY};
    if (read_variable("YOKE_FPGA_COPIES", 1, YK_CIRCUIT_MOST_COPIES, &it.copies, error) != YK_OK ||
        read_variable("YOKE_FPGA_LATENCY", 1, YK_CIRCUIT_MOST_LATENCY, &it.latency, error) !=
            YK_OK ||
        read_variable("YOKE_FPGA_STALLS", 0, INT32_MAX, &it.stall_seed, error) != YK_OK)
        return YK_ERR_INVALID;
    it.synthesiser = find_synthesiser();
    if (!it.synthesiser)
        return YK_FAIL(error, YK_ERR_SYSTEM,
                       "the simulated FPGA needs " YK_SYNTHESISER "; install llvm-16-dev and "
                       "libclang-16-dev, and build Yoke again");
    yk_fpga_settings = it;
    yk_fpga_offer_device(&calls);
    yk_fpga_offer_queues(&calls);
    yk_fpga_offer_buffers(&calls);
    yk_fpga_offer_programs(&calls);
    yk_fpga_offer_kernels(&calls);
    return YK_OK;
}

yk_status yk_fpga_find(cl_platform_id *found_platform, cl_device_id *device, struct yk_error *error)
{
    yk_status status = yk_fpga_settings.synthesiser ? YK_OK : set_up(error);
    if (status == YK_OK) {
        *found_platform = (cl_platform_id)&platform;
        *device = (cl_device_id)&platform;
    }
    return status;
}

bool yk_fpga_is_platform(cl_platform_id other)
{
    return other == (cl_platform_id)&platform;
}
