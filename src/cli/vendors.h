/* The drivers that an OpenCL loader in this process would try. None is loaded. */
#ifndef YK_CLI_VENDORS_H
#define YK_CLI_VENDORS_H

#include <stdbool.h>
#include <stddef.h>

#define YK_VENDORS_USUAL_FOLDER "/etc/OpenCL/vendors"

struct yk_vendor {
    char *origin;  /* an .icd file, or a variable */
    char *library; /* NULL if the file cannot be read */
    int cause;     /* of that */
};

/* All zeros is an empty list. */
struct yk_vendors {
    struct yk_vendor *items;
    size_t count, capacity;
};

/* Returns the variable that has taken the place of the usual folder, or NULL. */
const char *yk_vendors_find(struct yk_vendors *entries);
void yk_vendors_add_folder(struct yk_vendors *entries, const char *folder);
void yk_vendors_free(struct yk_vendors *entries);

bool yk_vendors_is_yoke(const char *library);

#endif
