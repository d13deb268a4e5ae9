/* Questions about files, and changes to them. */
#include "mirror/files.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define LOOKS(name, parameters, arguments, detail, facts)                                          \
    YK_AGREED(int, name, parameters, arguments, yk_mirror_begin_look, path, detail, facts,         \
              sizeof *(facts))
#define TESTS(name, parameters, arguments)                                                         \
    YK_AGREED(int, name, parameters, arguments, yk_mirror_begin_look, path, mode, NULL, 0)
#define LOOKS_AT_OPEN(name, parameters, arguments, facts)                                          \
    YK_AGREED(int, name, parameters, arguments, yk_mirror_begin_on, file, 0, facts, sizeof *(facts))
#define CHANGES(name, parameters, arguments, detail)                                               \
    YK_AGREED(int, name, parameters, arguments, yk_mirror_begin_change, path, detail, NULL, 0)
#define CHANGES_OPEN(name, parameters, arguments, detail)                                          \
    YK_AGREED(int, name, parameters, arguments, yk_mirror_begin_on, file, detail, NULL, 0)
#define TEXT(text) yk_mirror_hash_text(0, text)

/* clang-format off */
LOOKS(stat, (const char *path, struct stat *facts), (path, facts), 0, facts)
LOOKS(lstat, (const char *path, struct stat *facts), (path, facts), 0, facts)
LOOKS(fstatat, (int at, const char *path, struct stat *facts, int flags),
      (at, path, facts, flags), flags, facts)
LOOKS(statx, (int at, const char *path, int flags, unsigned mask, struct statx *facts),
      (at, path, flags, mask, facts), flags, facts)
LOOKS(statfs, (const char *path, struct statfs *facts), (path, facts), 0, facts)
LOOKS(statvfs, (const char *path, struct statvfs *facts), (path, facts), 0, facts)
LOOKS_AT_OPEN(fstat, (int file, struct stat *facts), (file, facts), facts)
LOOKS_AT_OPEN(fstatfs, (int file, struct statfs *facts), (file, facts), facts)
LOOKS_AT_OPEN(fstatvfs, (int file, struct statvfs *facts), (file, facts), facts)

/* What programs call that were linked against glibc before 2.33. */
#define OLD_STAT(name, parameters, begin, subject, real)                                           \
    YK_WRAP(int, name, parameters)                                                                 \
    {                                                                                              \
        (void)version;                                                                             \
        struct yk_mirror_call call = begin(YK_CALLER, #name, subject, 0);                          \
        int result = YK_UNLESS_FOLLOWING(&call, real);                                             \
        return (int)yk_mirror_agree(&call, result, facts, sizeof *facts);                          \
    }
OLD_STAT(__xstat, (int version, const char *path, struct stat *facts),
         yk_mirror_begin_look, path, YK_NEXT(stat)(path, facts))
OLD_STAT(__lxstat, (int version, const char *path, struct stat *facts),
         yk_mirror_begin_look, path, YK_NEXT(lstat)(path, facts))
OLD_STAT(__fxstat, (int version, int file, struct stat *facts),
         yk_mirror_begin_on, file, YK_NEXT(fstat)(file, facts))
OLD_STAT(__fxstatat, (int version, int at, const char *path, struct stat *facts, int flags),
         yk_mirror_begin_look, path, YK_NEXT(fstatat)(at, path, facts, flags))

TESTS(access, (const char *path, int mode), (path, mode))
TESTS(eaccess, (const char *path, int mode), (path, mode))
TESTS(faccessat, (int at, const char *path, int mode, int flags), (at, path, mode, flags))
YK_AGREED(long, pathconf, (const char *path, int name), (path, name),
          yk_mirror_begin_look, path, name, NULL, 0)
YK_AGREED(long, fpathconf, (int file, int name), (file, name),
          yk_mirror_begin_on, file, name, NULL, 0)

#define FETCHES(name, parameters, arguments, detail)                                               \
    YK_AGREED_BYTES(name, parameters, arguments, yk_mirror_begin_look, path,                       \
                    YK_BOTH(size, detail), to, size)
#define FETCHES_OF_OPEN(name, parameters, arguments, detail)                                       \
    YK_AGREED_BYTES(name, parameters, arguments, yk_mirror_begin_on, file, YK_BOTH(size, detail),  \
                    to, size)
FETCHES(readlink, (const char *path, char *to, size_t size), (path, to, size), 0)
FETCHES(readlinkat, (int at, const char *path, char *to, size_t size), (at, path, to, size), 0)
FETCHES(__readlink_chk, (const char *path, char *to, size_t size, size_t room),
        (path, to, size, room), 0)
FETCHES(__readlinkat_chk, (int at, const char *path, char *to, size_t size, size_t room),
        (at, path, to, size, room), 0)
FETCHES(getxattr, (const char *path, const char *key, void *to, size_t size),
        (path, key, to, size), TEXT(key))
FETCHES(lgetxattr, (const char *path, const char *key, void *to, size_t size),
        (path, key, to, size), TEXT(key))
FETCHES(listxattr, (const char *path, char *to, size_t size), (path, to, size), 0)
FETCHES(llistxattr, (const char *path, char *to, size_t size), (path, to, size), 0)
FETCHES_OF_OPEN(fgetxattr, (int file, const char *key, void *to, size_t size),
                (file, key, to, size), TEXT(key))
FETCHES_OF_OPEN(flistxattr, (int file, char *to, size_t size), (file, to, size), 0)
FETCHES_OF_OPEN(getdents64, (int file, void *to, size_t size), (file, to, size), 0)

CHANGES(unlink, (const char *path), (path), 0)
CHANGES(unlinkat, (int at, const char *path, int flags), (at, path, flags), flags)
CHANGES(shm_unlink, (const char *path), (path), 0)
CHANGES(remove, (const char *path), (path), 0)
CHANGES(rmdir, (const char *path), (path), 0)
CHANGES(mkdir, (const char *path, mode_t mode), (path, mode), 0)
CHANGES(mkdirat, (int at, const char *path, mode_t mode), (at, path, mode), 0)
CHANGES(mkfifo, (const char *path, mode_t mode), (path, mode), 0)
CHANGES(mkfifoat, (int at, const char *path, mode_t mode), (at, path, mode), 0)
CHANGES(mknod, (const char *path, mode_t mode, dev_t device), (path, mode, device), 0)
CHANGES(mknodat, (int at, const char *path, mode_t mode, dev_t device),
        (at, path, mode, device), 0)
CHANGES(rename, (const char *path, const char *to), (path, to), TEXT(to))
CHANGES(renameat, (int at, const char *path, int to_at, const char *to),
        (at, path, to_at, to), TEXT(to))
CHANGES(renameat2, (int at, const char *path, int to_at, const char *to, unsigned flags),
        (at, path, to_at, to, flags), TEXT(to))
CHANGES(link, (const char *path, const char *to), (path, to), TEXT(to))
CHANGES(linkat, (int at, const char *path, int to_at, const char *to, int flags),
        (at, path, to_at, to, flags), TEXT(to))
CHANGES(symlink, (const char *text, const char *path), (text, path), TEXT(text))
CHANGES(symlinkat, (const char *text, int at, const char *path), (text, at, path), TEXT(text))
CHANGES(truncate, (const char *path, off_t size), (path, size), size)
CHANGES(chmod, (const char *path, mode_t mode), (path, mode), 0)
CHANGES(lchmod, (const char *path, mode_t mode), (path, mode), 0)
CHANGES(fchmodat, (int at, const char *path, mode_t mode, int flags), (at, path, mode, flags), 0)
CHANGES(chown, (const char *path, uid_t user, gid_t group), (path, user, group), 0)
CHANGES(lchown, (const char *path, uid_t user, gid_t group), (path, user, group), 0)
CHANGES(fchownat, (int at, const char *path, uid_t user, gid_t group, int flags),
        (at, path, user, group, flags), 0)
CHANGES(utime, (const char *path, const void *times), (path, times), 0)
CHANGES(utimes, (const char *path, const void *times), (path, times), 0)
CHANGES(lutimes, (const char *path, const void *times), (path, times), 0)
CHANGES(futimesat, (int at, const char *path, const void *times), (at, path, times), 0)
CHANGES(utimensat, (int at, const char *path, const void *times, int flags),
        (at, path, times, flags), 0)
CHANGES(setxattr, (const char *path, const char *key, const void *value, size_t size, int flags),
        (path, key, value, size, flags), TEXT(key))
CHANGES(lsetxattr, (const char *path, const char *key, const void *value, size_t size, int flags),
        (path, key, value, size, flags), TEXT(key))
CHANGES(removexattr, (const char *path, const char *key), (path, key), TEXT(key))
CHANGES(lremovexattr, (const char *path, const char *key), (path, key), TEXT(key))

CHANGES_OPEN(ftruncate, (int file, off_t size), (file, size), 0)
CHANGES_OPEN(fallocate, (int file, int mode, off_t offset, off_t size),
             (file, mode, offset, size), mode)
CHANGES_OPEN(posix_fallocate, (int file, off_t offset, off_t size), (file, offset, size), 0)
CHANGES_OPEN(fchmod, (int file, mode_t mode), (file, mode), 0)
CHANGES_OPEN(fchown, (int file, uid_t user, gid_t group), (file, user, group), 0)
CHANGES_OPEN(futimes, (int file, const void *times), (file, times), 0)
CHANGES_OPEN(futimens, (int file, const void *times), (file, times), 0)
CHANGES_OPEN(fsetxattr, (int file, const char *key, const void *value, size_t size, int flags),
             (file, key, value, size, flags), TEXT(key))
CHANGES_OPEN(fremovexattr, (int file, const char *key), (file, key), TEXT(key))
CHANGES_OPEN(fsync, (int file), (file), 0)
CHANGES_OPEN(fdatasync, (int file), (file), 0)
CHANGES_OPEN(flock, (int file, int how), (file, how), how)
CHANGES_OPEN(lockf, (int file, int how, off_t size), (file, how, size), how)
/* clang-format on */

YK_ALIAS(stat64, stat);
YK_ALIAS(lstat64, lstat);
YK_ALIAS(fstat64, fstat);
YK_ALIAS(fstatat64, fstatat);
YK_ALIAS(statfs64, statfs);
YK_ALIAS(fstatfs64, fstatfs);
YK_ALIAS(statvfs64, statvfs);
YK_ALIAS(fstatvfs64, fstatvfs);
YK_ALIAS(__xstat64, __xstat);
YK_ALIAS(__lxstat64, __lxstat);
YK_ALIAS(__fxstat64, __fxstat);
YK_ALIAS(__fxstatat64, __fxstatat);
YK_ALIAS(euidaccess, eaccess);
YK_ALIAS(truncate64, truncate);
YK_ALIAS(ftruncate64, ftruncate);
YK_ALIAS(fallocate64, fallocate);
YK_ALIAS(posix_fallocate64, posix_fallocate);
YK_ALIAS(lockf64, lockf);

static char *resolve(const void *caller, const char *path, char *resolved);

YK_WRAP(char *, realpath, (const char *path, char *resolved))
{
    return resolve(YK_CALLER, path, resolved);
}

static char *resolve(const void *caller, const char *path, char *resolved)
{
    struct yk_mirror_call call = yk_mirror_begin_look(caller, "realpath", path, !resolved);
    char *found = YK_UNLESS_FOLLOWING(&call, YK_NEXT(realpath)(path, resolved));
    if (!resolved)
        return yk_mirror_agree_path(&call, found);
    return yk_mirror_agree_text(&call, found != NULL, resolved, PATH_MAX) ? resolved : NULL;
}

YK_WRAP(char *, __realpath_chk, (const char *path, char *resolved, size_t room))
{
    if (room < PATH_MAX)
        __chk_fail();
    return resolve(YK_CALLER, path, resolved);
}

YK_WRAP(char *, canonicalize_file_name, (const char *path))
{
    return resolve(YK_CALLER, path, NULL);
}

static char *name_working_folder(const void *caller, char *path, size_t size);

YK_WRAP(char *, getcwd, (char *path, size_t size))
{
    return name_working_folder(YK_CALLER, path, size);
}

static char *name_working_folder(const void *caller, char *path, size_t size)
{
    struct yk_mirror_call call = yk_mirror_begin(caller, "getcwd", NULL, YK_BOTH(size, !path));
    char *found = YK_UNLESS_FOLLOWING(&call, YK_NEXT(getcwd)(path, size));
    if (path)
        return yk_mirror_agree_text(&call, found != NULL, path, size) ? path : NULL;
    found = yk_mirror_agree_path(&call, found);
    return found && size > 0 && yk_mirror_follows(&call) ? realloc(found, size) : found;
}

YK_WRAP(char *, __getcwd_chk, (char *path, size_t size, size_t room))
{
    if (size > room)
        __chk_fail();
    return name_working_folder(YK_CALLER, path, size);
}

YK_WRAP(char *, get_current_dir_name, (void))
{
    struct yk_mirror_call call = yk_mirror_begin(YK_CALLER, "get_current_dir_name", NULL, 0);
    return yk_mirror_agree_path(&call, YK_UNLESS_FOLLOWING(&call, YK_NEXT(get_current_dir_name)()));
}

/* A follower goes along if its host has the folder, for the programs and libraries that it loads.
 * If not, it goes where no relative path finds a wrong one. */
static int end_move(const struct yk_mirror_call *call, int result)
{
    char path[PATH_MAX] = "";
    if (call->role == YK_MIRROR_LEAD && result == 0 && !getcwd(path, sizeof path))
        path[0] = '\0';
    if (!yk_mirror_agree_text(call, result == 0, path, sizeof path))
        return -1;
    int error = errno;
    if (yk_mirror_follows(call) && chdir(path) != 0)
        (void)!chdir("/proc/self/fdinfo");
    errno = error;
    return 0;
}

YK_WRAP(int, chdir, (const char *path))
{
    struct yk_mirror_call call = yk_mirror_begin_change(YK_CALLER, "chdir", path, 0);
    return end_move(&call, YK_UNLESS_FOLLOWING(&call, YK_NEXT(chdir)(path)));
}

YK_WRAP(int, fchdir, (int file))
{
    struct yk_mirror_call call = yk_mirror_begin_change(YK_CALLER, "fchdir", NULL, 0);
    return end_move(&call, YK_UNLESS_FOLLOWING(&call, YK_NEXT(fchdir)(file)));
}
