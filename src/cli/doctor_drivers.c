/* A loader passes over a bad driver in silence. So the doctor finds the drivers as a loader does,
 * and loads each by itself. */
#include "cli/doctor.h"

#include "cli/display.h"
#include "cli/loader.h"
#include "cli/trial.h"
#include "cli/vendors.h"

#include "base/alloc.h"

#include <CL/cl_icd.h>
#include <dlfcn.h>
#include <string.h>
#include <unistd.h>

#define TOPIC "driver"

enum { MAX_PLATFORMS = 64 };

/* ---- Loading one ---- */

struct loading {
    const struct yk_vendor *entry;
    enum yk_verdict verdict; /* of a fault */
    size_t device_count;
    bool is_loaded;
};

/* Through the driver's own table, since a call of the loader would load all drivers. */
static void count_devices(struct loading *loading, clIcdGetPlatformIDsKHR_fn get_platforms)
{
    cl_platform_id platforms[MAX_PLATFORMS];
    cl_uint count = 0;
    if (get_platforms(MAX_PLATFORMS, platforms, &count) != CL_SUCCESS)
        count = 0;
    char name[128] = "";
    for (cl_uint i = 0; i < count && i < MAX_PLATFORMS; i++) {
        const cl_icd_dispatch *calls = *(const cl_icd_dispatch *const *)platforms[i];
        cl_uint found = 0;
        if (calls->clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, 0, NULL, &found) != CL_SUCCESS)
            continue;
        loading->device_count += found;
        calls->clGetPlatformInfo(platforms[i], CL_PLATFORM_NAME, sizeof name - 1, name, NULL);
    }
    if (loading->device_count > 0)
        yk_finding_report(YK_FINDING_OK, TOPIC, "%s: %s, with %zu device%s", loading->entry->origin,
                          name, loading->device_count, yk_display_plural(loading->device_count));
    else
        yk_finding_report(YK_FINDING_WARNING, TOPIC,
                          "%s: %s loads, but has no device; if this machine has one for it, check "
                          "its kernel module and your access to it in /dev",
                          loading->entry->origin, loading->entry->library);
}

static int load(void *subject)
{
    struct loading *loading = subject;
    const struct yk_vendor *entry = loading->entry;
    void *library = dlopen(entry->library, RTLD_LAZY | RTLD_LOCAL);
    if (!library) {
        yk_finding_report(loading->verdict, TOPIC,
                          "%s: cannot load %s; install that library again, or remove the entry",
                          entry->origin, dlerror());
        return EXIT_SUCCESS;
    }
    void *(*look_up)(const char *) =
        (void *(*)(const char *))dlsym(library, "clGetExtensionFunctionAddress");
    void *get_platforms = look_up ? look_up("clIcdGetPlatformIDsKHR") : NULL;
    loading->is_loaded = get_platforms != NULL;
    if (!get_platforms)
        yk_finding_report(loading->verdict, TOPIC,
                          "%s: %s is not an OpenCL driver; name the vendor's library there",
                          entry->origin, entry->library);
    else if (!yk_vendors_is_yoke(entry->library))
        count_devices(loading, (clIcdGetPlatformIDsKHR_fn)get_platforms);
    return EXIT_SUCCESS;
}

static bool is_legible(const struct yk_vendor *entry, enum yk_verdict verdict)
{
    const char *library = entry->library;
    if (!library)
        yk_finding_report(verdict, TOPIC, "cannot read %s: %s; make it a file that all can read",
                          entry->origin, strerror(entry->cause));
    else if (!*library)
        yk_finding_report(verdict, TOPIC, "%s is empty; write the driver's library in it",
                          entry->origin);
    else if (strpbrk(library, "\r\n") || strchr(" \t", library[strlen(library) - 1]) ||
             strncmp(library, "\xef\xbb\xbf", 3) == 0)
        yk_finding_report(verdict, TOPIC,
                          "%s holds more than a library's name, which loaders do not forgive; "
                          "make it one line, with no carriage return, space or byte order mark",
                          entry->origin);
    else
        return true;
    return false;
}

static void check_entry(const struct yk_vendor *entry, enum yk_verdict verdict,
                        struct yk_doctor_drivers *drivers)
{
    if (!is_legible(entry, verdict))
        return;
    struct loading loading = {.entry = entry, .verdict = verdict};
    char *step = yk_format("%s: the start of %s", entry->origin, entry->library);
    drivers->any_is_unsafe |= !yk_trial_run(&(struct yk_trial){
        .body = load,
        .subject = &loading,
        .subject_size = sizeof loading,
        .verdict = verdict,
        .topic = TOPIC,
        .step = step,
        .cure = "install that driver again, or remove the entry: it stops every OpenCL program"});
    free(step);
    drivers->device_count += loading.device_count;
    drivers->yoke_is_listed |= loading.is_loaded && yk_vendors_is_yoke(entry->library);
}

/* ---- Variables that hide them ---- */

static bool lists(const struct yk_vendors *entries, const char *library)
{
    for (size_t i = 0; i < entries->count; i++)
        if (entries->items[i].library &&
            strcmp(basename(entries->items[i].library), basename(library)) == 0)
            return true;
    return false;
}

static void check_hidden_drivers(const struct yk_vendors *entries, const char *variable)
{
    struct yk_vendors usual = {0};
    yk_vendors_add_folder(&usual, YK_VENDORS_USUAL_FOLDER);
    for (size_t i = 0; i < usual.count; i++)
        if (usual.items[i].library && !lists(entries, usual.items[i].library))
            yk_finding_report(YK_FINDING_WARNING, "loader",
                              "%s hides %s; unset the variable to use that driver", variable,
                              usual.items[i].origin);
    yk_vendors_free(&usual);
}

static void check_hidden_devices(void)
{
    static const char *const VARIABLES[] = {"CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES"};
    for (size_t i = 0; i < YK_COUNT_OF(VARIABLES); i++) {
        const char *value = getenv(VARIABLES[i]);
        if (value && (!*value || strcmp(value, "-1") == 0))
            yk_finding_report(YK_FINDING_WARNING, "loader",
                              "%s='%s' hides all GPUs of that vendor; unset it to use them",
                              VARIABLES[i], value);
    }
}

struct yk_doctor_drivers yk_doctor_check_drivers(bool are_needed)
{
    struct yk_doctor_drivers drivers = {0};
    struct yk_vendors entries = {0};
    const char *variable = yk_vendors_find(&entries);
    for (size_t i = 0; i < entries.count; i++)
        check_entry(&entries.items[i], are_needed ? YK_FINDING_PROBLEM : YK_FINDING_WARNING,
                    &drivers);

    struct yk_error error = {"no driver has a device; mend those above, or install one for the CPU "
                             "with 'apt install pocl-opencl-icd'"};
    if (drivers.device_count == 0 && are_needed) {
        (void)yk_loader_check_drivers(&error); /* has better words for a machine with none */
        yk_finding_report(YK_FINDING_PROBLEM, TOPIC, "%s", error.text);
    } else if (drivers.device_count == 0) {
        yk_finding_report(YK_FINDING_OK, TOPIC, "this machine has no device, and needs none");
    }
    if (variable)
        check_hidden_drivers(&entries, variable);
    check_hidden_devices();
    yk_vendors_free(&entries);
    return drivers;
}
