#include "cli/vendors.h"

#include "base/alloc.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *value_of(const char *variable)
{
    const char *value = getenv(variable);
    return value && *value ? value : NULL;
}

static void add(struct yk_vendors *entries, const char *origin, const char *library, int cause)
{
    entries->items =
        yk_grow(entries->items, &entries->capacity, entries->count + 1, sizeof *entries->items);
    entries->items[entries->count++] = (struct yk_vendor){
        yk_duplicate_text(origin), library ? yk_duplicate_text(library) : NULL, cause};
}

static void add_file(struct yk_vendors *entries, const char *path)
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

void yk_vendors_add_folder(struct yk_vendors *entries, const char *folder)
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
static void add_vendors(struct yk_vendors *entries, const char *vendors, const char *folder)
{
    struct stat facts;
    char *in_folder = yk_format("%s/%s", folder, vendors);
    if (stat(vendors, &facts) == 0 && S_ISDIR(facts.st_mode))
        yk_vendors_add_folder(entries, vendors);
    else if (!is_icd_name(vendors))
        add(entries, "OCL_ICD_VENDORS", vendors, 0);
    else
        add_file(entries,
                 !strchr(vendors, '/') && access(in_folder, F_OK) == 0 ? in_folder : vendors);
    free(in_folder);
}

const char *yk_vendors_find(struct yk_vendors *entries)
{
    const char *vendors = value_of("OCL_ICD_VENDORS"), *folder = value_of("OPENCL_VENDOR_PATH");
    const char *libraries = value_of("OCL_ICD_FILENAMES");
    char *copy = libraries ? yk_duplicate_text(libraries) : NULL;
    for (char *rest = copy, *library; (library = strsep(&rest, ":"));)
        if (*library)
            add(entries, "OCL_ICD_FILENAMES", library, 0);
    free(copy);
    if (vendors)
        add_vendors(entries, vendors, folder ? folder : YK_VENDORS_USUAL_FOLDER);
    else
        yk_vendors_add_folder(entries, folder ? folder : YK_VENDORS_USUAL_FOLDER);
    return vendors ? "OCL_ICD_VENDORS" : folder ? "OPENCL_VENDOR_PATH" : NULL;
}

void yk_vendors_free(struct yk_vendors *entries)
{
    for (size_t i = 0; i < entries->count; i++) {
        free(entries->items[i].origin);
        free(entries->items[i].library);
    }
    free(entries->items);
}

bool yk_vendors_is_yoke(const char *library)
{
    return strncmp(basename(library), "libyoke.so", strlen("libyoke.so")) == 0;
}
