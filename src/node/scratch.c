#include "node/scratch.h"

#include "base/alloc.h"
#include "base/folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define UNIQUE_PART "XXXXXX"

enum { TRIES = 3 };

const char *yk_scratch_parent(void)
{
    const char *chosen = getenv("TMPDIR");
    return chosen && chosen[0] == '/' ? chosen : "/tmp";
}

/* With the machine's name, because a shared file system may keep each machine's locks apart. */
static char *name_start(void)
{
    char host[256] = "";
    gethostname(host, sizeof host - 1);
    return yk_format("yoke-worker-%s-", host);
}

static int open_folder(const char *path)
{
    return open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

/* Another node's sweep can take a folder for a leftover until it is locked. Where locks do not
 * work, no sweep gets one either. */
static bool keep_from_sweeps(struct yk_scratch *scratch)
{
    scratch->lock = open_folder(scratch->path);
    if (scratch->lock < 0)
        return false;
    if ((flock(scratch->lock, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) &&
        access(scratch->path, F_OK) == 0)
        return true;
    close(scratch->lock);
    return false;
}

struct yk_scratch yk_scratch_open(void)
{
    char *start = name_start();
    struct yk_scratch scratch = {0};
    for (int i = 0; i < TRIES && !scratch.path; i++) {
        scratch.path = yk_format("%s/%s" UNIQUE_PART, yk_scratch_parent(), start);
        bool is_made = mkdtemp(scratch.path);
        if (is_made && keep_from_sweeps(&scratch))
            break;
        if (is_made)
            rmdir(scratch.path);
        free(scratch.path);
        scratch.path = NULL;
    }
    free(start);
    return scratch;
}

void yk_scratch_close(struct yk_scratch *scratch)
{
    if (!scratch->path)
        return;
    yk_folder_remove(scratch->path);
    close(scratch->lock);
    free(scratch->path);
    scratch->path = NULL;
}

static void remove_if_left(const char *name)
{
    char *path = yk_format("%s/%s", yk_scratch_parent(), name);
    int folder = open_folder(path);
    struct stat facts;
    if (folder >= 0 && fstat(folder, &facts) == 0 && facts.st_uid == geteuid() &&
        flock(folder, LOCK_EX | LOCK_NB) == 0)
        yk_folder_remove(path);
    if (folder >= 0)
        close(folder);
    free(path);
}

void yk_scratch_sweep(void)
{
    DIR *parent = opendir(yk_scratch_parent());
    if (!parent)
        return;
    char *start = name_start();
    for (const struct dirent *entry; (entry = readdir(parent));)
        if (strlen(entry->d_name) == strlen(start) + strlen(UNIQUE_PART) &&
            strncmp(entry->d_name, start, strlen(start)) == 0)
            remove_if_left(entry->d_name);
    free(start);
    closedir(parent);
}
