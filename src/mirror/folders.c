/* Reading folders. */
#include "mirror/files.h"

#include "base/alloc.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* A follower's DIR. A real one begins with its descriptor, which is never negative. */
struct stand_in {
    int mark, file;
    struct dirent entry;
};

static struct stand_in *as_stand_in(DIR *folder)
{
    struct stand_in *stand_in = (struct stand_in *)folder;
    return stand_in && stand_in->mark < 0 ? stand_in : NULL;
}

static DIR *make_stand_in(int file)
{
    struct stand_in *stand_in = yk_alloc(sizeof *stand_in);
    stand_in->mark = -1;
    stand_in->file = file;
    return (DIR *)stand_in;
}

static DIR *open_folder(const void *caller, const char *path);
static struct dirent *read_folder(const void *caller, DIR *folder);

YK_WRAP(DIR *, opendir, (const char *path))
{
    return open_folder(YK_CALLER, path);
}

static DIR *open_folder(const void *caller, const char *path)
{
    struct yk_mirror_call call = yk_mirror_begin_look(caller, "opendir", path, 0);
    DIR *real = YK_UNLESS_FOLLOWING(&call, YK_NEXT(opendir)(path));
    int file = yk_mirror_file_agree(&call, real ? 0 : -1, O_RDONLY | O_CLOEXEC);
    return file >= 0 && yk_mirror_follows(&call) ? make_stand_in(file) : real;
}

YK_WRAP(DIR *, fdopendir, (int file))
{
    struct yk_mirror_call call = yk_mirror_begin_on(YK_CALLER, "fdopendir", file, 0);
    DIR *real = YK_UNLESS_FOLLOWING(&call, YK_NEXT(fdopendir)(file));
    bool is_open = yk_mirror_agree(&call, real != NULL, NULL, 0);
    return is_open && yk_mirror_follows(&call) ? make_stand_in(file) : real;
}

YK_WRAP(int, dirfd, (DIR * folder))
{
    return as_stand_in(folder) ? as_stand_in(folder)->file : YK_NEXT(dirfd)(folder);
}

YK_WRAP(int, closedir, (DIR * folder))
{
    if (!as_stand_in(folder))
        return YK_NEXT(closedir)(folder);
    int file = as_stand_in(folder)->file;
    free(folder);
    return close(file);
}

static struct yk_mirror_call begin_in(const void *caller, const char *name, DIR *folder)
{
    return as_stand_in(folder) ? yk_mirror_begin_change(caller, name, NULL, 0)
                               : yk_mirror_begin(caller, name, NULL, 0);
}

static size_t size_of(const struct dirent *entry)
{
    return offsetof(struct dirent, d_name) + strlen(entry->d_name) + 1;
}

YK_WRAP(struct dirent *, readdir, (DIR * folder))
{
    return read_folder(YK_CALLER, folder);
}

static struct dirent *read_folder(const void *caller, DIR *folder)
{
    static struct dirent spare; /* for a folder that another thread has opened */
    struct yk_mirror_call call = begin_in(caller, "readdir", folder);
    struct dirent *entry = as_stand_in(folder) ? &as_stand_in(folder)->entry : &spare;
    if (yk_mirror_follows(&call))
        return yk_mirror_agree(&call, 0, entry, sizeof *entry) ? entry : NULL;
    entry = YK_NEXT(readdir)(folder);
    yk_mirror_agree(&call, entry != NULL, entry, entry ? size_of(entry) : 0);
    return entry;
}

YK_WRAP(int, readdir_r, (DIR * folder, struct dirent *room, struct dirent **found))
{
    if (!as_stand_in(folder) && yk_mirror_role_of(YK_CALLER) < YK_MIRROR_LEAD)
        return YK_NEXT(readdir_r)(folder, room, found);
    errno = 0;
    struct dirent *entry = read_folder(YK_CALLER, folder);
    *found = entry ? memcpy(room, entry, size_of(entry)) : NULL;
    return entry ? 0 : errno;
}

YK_WRAP(long, telldir, (DIR * folder))
{
    struct yk_mirror_call call = begin_in(YK_CALLER, "telldir", folder);
    return yk_mirror_agree(&call, YK_UNLESS_FOLLOWING(&call, YK_NEXT(telldir)(folder)), NULL, 0);
}

YK_WRAP(void, seekdir, (DIR * folder, long place))
{
    if (!as_stand_in(folder))
        YK_NEXT(seekdir)(folder, place);
}

YK_WRAP(void, rewinddir, (DIR * folder))
{
    if (!as_stand_in(folder))
        YK_NEXT(rewinddir)(folder);
}

YK_WRAP(int, scandir,
        (const char *path, struct dirent ***list, int (*wants)(const struct dirent *),
         int (*compare)(const void *, const void *)))
{
    if (yk_mirror_role_of(YK_CALLER) == YK_MIRROR_ASIDE)
        return YK_NEXT(scandir)(path, list, wants, compare);
    DIR *folder = open_folder(YK_CALLER, path);
    if (!folder)
        return -1;
    struct dirent **entries = NULL, *entry;
    size_t count = 0, capacity = 0;
    while ((entry = read_folder(YK_CALLER, folder))) {
        if (wants && !wants(entry))
            continue;
        entries = yk_grow(entries, &capacity, count + 1, sizeof *entries);
        entries[count++] = yk_duplicate(entry, size_of(entry));
    }
    closedir(folder);
    if (compare && entries)
        qsort(entries, count, sizeof *entries, compare);
    *list = entries;
    return (int)count;
}

static void *open_for_glob(const char *path)
{
    return open_folder(YK_MIRROR_PROGRAM, path);
}

static struct dirent *read_for_glob(void *folder)
{
    return read_folder(YK_MIRROR_PROGRAM, folder);
}

static void close_for_glob(void *folder)
{
    closedir(folder);
}

static int look_for_glob(const char *path, struct stat *facts, int flags)
{
    struct yk_mirror_call call = yk_mirror_begin_look(YK_MIRROR_PROGRAM, "glob", path, 0);
    int result = YK_UNLESS_FOLLOWING(&call, fstatat(AT_FDCWD, path, facts, flags));
    return (int)yk_mirror_agree(&call, result, facts, sizeof *facts);
}

static int stat_for_glob(const char *path, struct stat *facts)
{
    return look_for_glob(path, facts, 0);
}

static int lstat_for_glob(const char *path, struct stat *facts)
{
    return look_for_glob(path, facts, AT_SYMLINK_NOFOLLOW);
}

YK_WRAP(int, glob, (const char *pattern, int flags, int (*fail)(const char *, int), glob_t *found))
{
    if (yk_mirror_role_of(YK_CALLER) != YK_MIRROR_ASIDE && !(flags & GLOB_ALTDIRFUNC)) {
        flags |= GLOB_ALTDIRFUNC;
        found->gl_opendir = open_for_glob;
        found->gl_readdir = read_for_glob;
        found->gl_closedir = close_for_glob;
        found->gl_stat = stat_for_glob;
        found->gl_lstat = lstat_for_glob;
    }
    return YK_NEXT(glob)(pattern, flags, fail, found);
}

YK_ALIAS(readdir64, readdir);
YK_ALIAS(readdir64_r, readdir_r);
YK_ALIAS(scandir64, scandir);
YK_ALIAS(glob64, glob);
