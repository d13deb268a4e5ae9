#include "drivers.h"

#include "child.h"
#include "fail.h"
#include "scratch.h"

#include <errno.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

void drivers_folder_for_library(const char *library, char folder[PATH_MAX])
{
    char path[PATH_MAX];
    /* With its final slash, since some loaders append a file's name without one. */
    scratch_make_folder(folder);
    format_or_fail(path, sizeof path, "%sdriver.icd", folder);
    FILE *file = fopen(path, "w");
    if (!file || fprintf(file, "%s\n", library) < 0 || fclose(file) != 0)
        fail(EXIT_FAILURE, "cannot write %s: %s", path, strerror(errno));
}

void drivers_select(const void *folder)
{
    setenv("OCL_ICD_VENDORS", folder, 1);
    unsetenv("OCL_ICD_FILENAMES");
}

static bool read_library_name(const char *icd_file, char library[PATH_MAX])
{
    FILE *file = fopen(icd_file, "r");
    if (!file)
        return false;
    bool found = fgets(library, PATH_MAX, file) != NULL;
    fclose(file);
    if (found)
        library[strcspn(library, "\r\n")] = '\0';
    return found;
}

/* Asks a child, because a loader reads its variables only once. */
static bool offers(const struct settings *settings, const char *folder, const char *kind)
{
    struct command command = {.prepare = drivers_select, .context = folder};
    struct child child;
    char path[PATH_MAX], line[LINE_SIZE];
    bool found = false;
    settings_program_path(settings, "kinds", path);
    command_add(&command, path, NULL);
    child_start(&child, "listing a driver's devices", &command, settings->time_limit);
    while (child_read_line(&child, line))
        found = found || strcmp(kind, "all") == 0 || strcmp(kind, line) == 0;
    return child_finish(&child) && found;
}

void drivers_folder_for_kind(const struct settings *settings, const char *kind,
                             char folder[PATH_MAX])
{
    const char *vendors = getenv("OCL_ICD_VENDORS");
    char pattern[PATH_MAX], library[PATH_MAX];
    struct stat status;
    glob_t files = {0};
    bool found = false;
    if (!vendors || !*vendors)
        vendors = "/etc/OpenCL/vendors";
    bool is_file = stat(vendors, &status) == 0 && S_ISREG(status.st_mode);
    format_or_fail(pattern, sizeof pattern, "%s%s", vendors, is_file ? "" : "/*.icd");
    glob(pattern, 0, NULL, &files);
    for (size_t i = 0; i < files.gl_pathc && !found; i++) {
        /* An installed Yoke is no native driver. */
        if (!read_library_name(files.gl_pathv[i], library) || strstr(library, "libyoke.so"))
            continue;
        drivers_folder_for_library(library, folder);
        found = offers(settings, folder, kind);
    }
    globfree(&files);
    if (!found)
        fail(EXIT_FAILURE,
             "no driver in %s has a device of kind %s; install one (pocl-opencl-icd is for CPUs) "
             "or change --devices",
             vendors, kind);
}
