#include "scratch.h"

#include "fail.h"

#include <errno.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { OPEN_FOLDERS = 8 };

static struct {
    char path[PATH_MAX];
    pid_t owner;
    unsigned folders;
} scratch;

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    remove(path);
    return 0;
}

static void remove_scratch(void)
{
    if (getpid() == scratch.owner)
        nftw(scratch.path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
}

static void create_scratch(void)
{
    const char *parent = getenv("TMPDIR");
    if (!parent || !*parent)
        parent = "/tmp";
    format_or_fail(scratch.path, PATH_MAX, "%s/yoke-bench-XXXXXX", parent);
    if (!mkdtemp(scratch.path))
        fail(EXIT_FAILURE, "cannot make a folder in %s: %s; set TMPDIR", parent, strerror(errno));
    scratch.owner = getpid();
    atexit(remove_scratch);
}

void scratch_make_folder(char folder[PATH_MAX])
{
    if (!scratch.owner)
        create_scratch();
    format_or_fail(folder, PATH_MAX, "%s/%u/", scratch.path, scratch.folders++);
    if (mkdir(folder, 0700) != 0)
        fail(EXIT_FAILURE, "cannot make %s: %s", folder, strerror(errno));
}
