#include "cli/loader.h"

#include "cli/vendors.h"

#include "base/alloc.h"
#include "base/folder.h"

#include <errno.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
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

yk_status yk_loader_find_library(char **library, struct yk_error *error)
{
    return yk_loader_find_file("lib/" LIBRARY, "run make, and keep bin/ and lib/ side by side",
                               library, error);
}

yk_status yk_loader_make_vendors(const char *folder, struct yk_error *error)
{
    char *library;
    yk_status status = yk_loader_find_library(&library, error);
    if (status != YK_OK)
        return status;
    status = yk_folder_offer_library(folder, library, error);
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
    char *value = yk_folder_vendors(folder);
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

static bool is_driver(const struct yk_vendor *entry)
{
    const char *library = entry->library;
    if (!library || !library[strspn(library, " \t\r\n")] || yk_vendors_is_yoke(library))
        return false;
    /* A path in that variable that leads nowhere was most likely meant as a folder. */
    return strcmp(entry->origin, VENDORS) != 0 || !strchr(library, '/') ||
           access(library, F_OK) == 0;
}

yk_status yk_loader_check_drivers(struct yk_error *error)
{
    struct yk_vendors entries = {0};
    const char *variable = yk_vendors_find(&entries);
    bool found = false;
    for (size_t i = 0; i < entries.count; i++)
        found |= is_driver(&entries.items[i]);
    yk_vendors_free(&entries);
    if (found)
        return YK_OK;
    return YK_FAIL(error, YK_ERR_RESOURCES,
                   "no OpenCL driver in %.200s; install your GPU's, or one for the CPU with "
                   "'apt install pocl-opencl-icd'%s%s",
                   variable ? getenv(variable) : YK_VENDORS_USUAL_FOLDER,
                   variable ? ", or unset " : "", variable ? variable : "");
}
