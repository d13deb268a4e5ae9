/* A loader passes over a bad driver in silence. So the doctor finds the drivers as a loader does,
 * and loads each by itself. */
#include "cli/doctor.h"

#include "cli/display.h"
#include "cli/loader.h"
#include "cli/trial.h"

#include "base/alloc.h"

#include <CL/cl_icd.h>
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define TOPIC "driver"
#define USUAL_FOLDER "/etc/OpenCL/vendors"

enum { MAX_PLATFORMS = 64 };

struct entry {
    char *origin;  /* an .icd file, or a variable */
    char *library; /* NULL if the file cannot be read */
    int cause;     /* of that */
};

struct entries {
    struct entry *items;
    size_t count, capacity;
};

/* ---- Finding them ---- */

static const char *value_of(const char *variable)
{
    const char *value = getenv(variable);
    return value && *value ? value : NULL;
}

static void add(struct entries *entries, const char *origin, const char *library, int cause)
{
    entries->items =
        yk_grow(entries->items, &entries->capacity, entries->count + 1, sizeof *entries->items);
    entries->items[entries->count++] = (struct entry){
        yk_duplicate_text(origin), library ? yk_duplicate_text(library) : NULL, cause};
}

static void add_file(struct entries *entries, const char *path)
{
    char text[PATH_MAX] = "";
    /* Without O_NONBLOCK, a named pipe would be a wait for a writer. */
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    ssize_t size = file < 0 ? -1 : read(file, text, sizeof text - 1);
    int cause = errno;
    if (size > 0 && text[size - 1] == '\n')
        text[size - 1] = '\0';
    add(entries, path, size < 0 ? NULL : text, cause);
    if (file >= 0)
        close(file);
}

static bool is_icd_name(const char *name)
{
    size_t length = strlen(name);
    return length > 4 && strcmp(name + length - 4, ".icd") == 0;
}

static void add_folder(struct entries *entries, const char *folder)
{
    const char *slash = folder[strlen(folder) - 1] == '/' ? "" : "/";
    struct dirent **names = NULL;
    int count = scandir(folder, &names, NULL, alphasort);
    for (int i = 0; i < count; i++) {
        char *path = yk_format("%s%s%s", folder, slash, names[i]->d_name);
        if (is_icd_name(names[i]->d_name))
            add_file(entries, path);
        free(path);
        free(names[i]);
    }
    free(names);
}

/* To ocl-icd the variable is a folder, one .icd file, or the driver itself. */
static void add_vendors(struct entries *entries, const char *vendors, const char *folder)
{
    struct stat facts;
    char *in_folder = yk_format("%s/%s", folder, vendors);
    if (stat(vendors, &facts) == 0 && S_ISDIR(facts.st_mode))
        add_folder(entries, vendors);
    else if (!is_icd_name(vendors))
        add(entries, "OCL_ICD_VENDORS", vendors, 0);
    else
        add_file(entries,
                 !strchr(vendors, '/') && access(in_folder, F_OK) == 0 ? in_folder : vendors);
    free(in_folder);
}

/* Returns the variable that has taken the place of the usual folder, or NULL. */
static const char *find_entries(struct entries *entries)
{
    const char *vendors = value_of("OCL_ICD_VENDORS"), *folder = value_of("OPENCL_VENDOR_PATH");
    const char *libraries = value_of("OCL_ICD_FILENAMES");
    char *copy = libraries ? yk_duplicate_text(libraries) : NULL;
    for (char *rest = copy, *library; (library = strsep(&rest, ":"));)
        if (*library)
            add(entries, "OCL_ICD_FILENAMES", library, 0);
    free(copy);
    if (vendors)
        add_vendors(entries, vendors, folder ? folder : USUAL_FOLDER);
    else
        add_folder(entries, folder ? folder : USUAL_FOLDER);
    return vendors ? "OCL_ICD_VENDORS" : folder ? "OPENCL_VENDOR_PATH" : NULL;
}

static void free_entries(struct entries *entries)
{
    for (size_t i = 0; i < entries->count; i++) {
        free(entries->items[i].origin);
        free(entries->items[i].library);
    }
    free(entries->items);
}

static bool is_yoke(const char *library)
{
    return strncmp(basename(library), "libyoke.so", strlen("libyoke.so")) == 0;
}

/* ---- Loading one ---- */

struct loading {
    const struct entry *entry;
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
    const struct entry *entry = loading->entry;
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
    else if (!is_yoke(entry->library))
        count_devices(loading, (clIcdGetPlatformIDsKHR_fn)get_platforms);
    return EXIT_SUCCESS;
}

static bool is_legible(const struct entry *entry, enum yk_verdict verdict)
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

static void check_entry(const struct entry *entry, enum yk_verdict verdict,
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
    drivers->yoke_is_listed |= loading.is_loaded && is_yoke(entry->library);
}

/* ---- Variables that hide them ---- */

static bool lists(const struct entries *entries, const char *library)
{
    for (size_t i = 0; i < entries->count; i++)
        if (entries->items[i].library &&
            strcmp(basename(entries->items[i].library), basename(library)) == 0)
            return true;
    return false;
}

static void check_hidden_drivers(const struct entries *entries, const char *variable)
{
    struct entries usual = {0};
    add_folder(&usual, USUAL_FOLDER);
    for (size_t i = 0; i < usual.count; i++)
        if (usual.items[i].library && !lists(entries, usual.items[i].library))
            yk_finding_report(YK_FINDING_WARNING, "loader",
                              "%s hides %s; unset the variable to use that driver", variable,
                              usual.items[i].origin);
    free_entries(&usual);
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
    struct entries entries = {0};
    const char *variable = find_entries(&entries);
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
    free_entries(&entries);
    return drivers;
}
