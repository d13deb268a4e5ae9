#include "cli/search.h"

#include "base/alloc.h"

#include <stdbool.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_program(const char *path)
{
    struct stat facts;
    return stat(path, &facts) == 0 && S_ISREG(facts.st_mode) && access(path, X_OK) == 0;
}

char *yk_search_program(const char *name)
{
    if (strchr(name, '/'))
        return is_program(name) ? yk_duplicate_text(name) : NULL;
    const char *listed = getenv("PATH");
    char *folders = yk_duplicate_text(listed ? listed : "/bin:/usr/bin"), *found = NULL;
    for (char *rest = folders, *folder; !found && (folder = strsep(&rest, ":"));) {
        char *path = yk_format("%s/%s", *folder ? folder : ".", name);
        if (is_program(path))
            found = path;
        else
            free(path);
    }
    free(folders);
    return found;
}

void yk_search_put_first(const char *variable, const char *entry)
{
    const char *others = getenv(variable);
    /* An empty entry would stand for the working folder. */
    if (!others || !*others) {
        setenv(variable, entry, 1);
        return;
    }
    size_t length = strlen(entry);
    if (strncmp(others, entry, length) == 0 && (!others[length] || others[length] == ':'))
        return;
    char *value = yk_format("%s:%s", entry, others);
    setenv(variable, value, 1);
    free(value);
}
