#include "cli/loader.h"

#include "base/alloc.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define LIBRARY "libyoke.so"
#define VENDORS "OCL_ICD_VENDORS"
#define FILENAMES "OCL_ICD_FILENAMES"
#define VENDOR_PATH "OPENCL_VENDOR_PATH"
#define DEFAULT_PLATFORM "OCL_ICD_DEFAULT_PLATFORM"

/* What VENDORS was set to, which tells our value from one that the user has set since. */
#define REDIRECTED "YOKE_VENDORS"

static const struct {
    const char *name, *saved_as;
} variables[] = {
    {VENDORS, "YOKE_SAVED_" VENDORS},
    {FILENAMES, "YOKE_SAVED_" FILENAMES},
    {VENDOR_PATH, "YOKE_SAVED_" VENDOR_PATH},
    {DEFAULT_PLATFORM, "YOKE_SAVED_" DEFAULT_PLATFORM},
};

static const char *value_of(const char *variable)
{
    const char *value = getenv(variable);
    return value && *value ? value : NULL;
}

yk_status yk_loader_find_file(const char *name, const char *cure, char **found,
                              struct yk_error *error)
{
    char prefix[PATH_MAX];
    if (!realpath("/proc/self/exe", prefix))
        return YK_FAIL(error, YK_ERR_SYSTEM, "cannot find where yoke lies: %s; mount /proc",
                       strerror(errno));
    for (int level = 0; level < 2; level++) {
        char *slash = strrchr(prefix, '/');
        if (slash)
            *slash = '\0';
    }
    char *path = yk_format("%s/%s", prefix, name);
    if (access(path, R_OK) != 0) {
        yk_error_set(error, "cannot read %s: %s; %s", path, strerror(errno), cure);
        free(path);
        return YK_ERR_SYSTEM;
    }
    *found = path;
    return YK_OK;
}

static yk_status find_library(char **library, struct yk_error *error)
{
    return yk_loader_find_file("lib/" LIBRARY, "run make, and keep bin/ and lib/ side by side",
                               library, error);
}

yk_status yk_loader_make_vendors(const char *folder, struct yk_error *error)
{
    char *library;
    yk_status status = find_library(&library, error);
    if (status != YK_OK)
        return status;
    char *path = yk_format("%s/yoke.icd", folder);
    FILE *file = mkdir(folder, 0700) == 0 ? fopen(path, "we") : NULL;
    if (file)
        fprintf(file, "%s\n", library);
    if (!file || fclose(file) != 0)
        status =
            YK_FAIL(error, YK_ERR_SYSTEM, "cannot write %s: %s; set TMPDIR to a folder with room",
                    path, strerror(errno));
    free(path);
    free(library);
    return status;
}

static void move_variable(const char *from, const char *to)
{
    const char *value = getenv(from);
    if (value)
        setenv(to, value, 0);
    unsetenv(from);
}

void yk_loader_redirect(const char *folder)
{
    for (size_t i = 0; i < YK_COUNT_OF(variables); i++)
        move_variable(variables[i].name, variables[i].saved_as);
    /* NVIDIA's loader puts no slash between the folder and a file's name. */
    char *value = yk_format("%s/", folder);
    setenv(VENDORS, value, 1);
    setenv(REDIRECTED, value, 1);
    free(value);
}

void yk_loader_restore(void)
{
    const char *ours = getenv(REDIRECTED), *present = getenv(VENDORS);
    if (ours && present && strcmp(ours, present) == 0)
        unsetenv(VENDORS);
    unsetenv(REDIRECTED);
    for (size_t i = 0; i < YK_COUNT_OF(variables); i++)
        move_variable(variables[i].saved_as, variables[i].name);
}

static bool is_driver(const char *library)
{
    return library[strspn(library, " \t\r\n")] &&
           strncmp(basename(library), LIBRARY, strlen(LIBRARY)) != 0;
}

static bool is_icd_name(const char *name)
{
    const char *dot = strrchr(name, '.');
    return dot && strcmp(dot, ".icd") == 0;
}

static bool file_names_driver(const char *folder, const char *name)
{
    char line[PATH_MAX], *path = yk_format("%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    free(path);
    if (!file)
        return false;
    bool found = fgets(line, sizeof line, file) && is_driver(line);
    fclose(file);
    return found;
}

static bool folder_names_driver(const char *folder)
{
    DIR *listing = opendir(folder);
    if (!listing)
        return false;
    bool found = false;
    for (const struct dirent *entry; !found && (entry = readdir(listing));)
        found = is_icd_name(entry->d_name) && file_names_driver(folder, entry->d_name);
    closedir(listing);
    return found;
}

static bool list_names_driver(const char *libraries)
{
    char *copy = yk_duplicate_text(libraries);
    bool found = false;
    for (char *rest = copy; !found && rest;)
        found = is_driver(strsep(&rest, ":"));
    free(copy);
    return found;
}

/* To ocl-icd the variable may also be one .icd file, or the driver itself. */
static bool vendors_name_driver(const char *vendors, const char *usual_folder)
{
    struct stat facts;
    bool exists = stat(vendors, &facts) == 0, is_bare = !strchr(vendors, '/');
    if (exists && S_ISDIR(facts.st_mode))
        return folder_names_driver(vendors);
    if (is_icd_name(vendors))
        return (is_bare && file_names_driver(usual_folder, vendors)) ||
               file_names_driver(vendors[0] == '/' ? "" : ".", vendors);
    return (exists || is_bare) && is_driver(vendors);
}

yk_status yk_loader_check_drivers(struct yk_error *error)
{
    const char *libraries = value_of(FILENAMES), *vendors = value_of(VENDORS);
    const char *chosen_folder = value_of(VENDOR_PATH);
    const char *folder = chosen_folder ? chosen_folder : "/etc/OpenCL/vendors";
    if ((libraries && list_names_driver(libraries)) ||
        (vendors ? vendors_name_driver(vendors, folder) : folder_names_driver(folder)))
        return YK_OK;
    const char *variable = vendors ? VENDORS : VENDOR_PATH;
    bool is_chosen = vendors || chosen_folder;
    return YK_FAIL(error, YK_ERR_RESOURCES,
                   "no OpenCL driver in %.200s; install your GPU's, or one for the CPU with "
                   "'apt install pocl-opencl-icd'%s%s",
                   vendors ? vendors : folder, is_chosen ? ", or unset " : "",
                   is_chosen ? variable : "");
}
