/* The calls that make descriptors and temporary names. */
#include "mirror/files.h"

#include "base/alloc.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>

/* The descriptor that a path such as /dev/fd/63 names, or -1. */
static int descriptor_named(const char *path)
{
    static const char *const STANDARD[] = {"/dev/stdin", "/dev/stdout", "/dev/stderr"};
    static const char *const FOLDERS[] = {"/dev/fd/", "/proc/self/fd/"};
    for (size_t i = 0; path && i < YK_COUNT_OF(STANDARD); i++)
        if (strcmp(path, STANDARD[i]) == 0)
            return (int)i;
    for (size_t i = 0; path && i < YK_COUNT_OF(FOLDERS); i++) {
        if (strncmp(path, FOLDERS[i], strlen(FOLDERS[i])) != 0)
            continue;
        char *end;
        long file = strtol(path + strlen(FOLDERS[i]), &end, 10);
        return *end ? -1 : (int)file;
    }
    return -1;
}

static int make_stand_in(const char *path, int flags)
{
    int error = errno, named = descriptor_named(path), file = -1;
    /* That may be a pipe, whose other end waits for this one. */
    if (named >= 0 && yk_mirror_begin_write(YK_MIRROR_PROGRAM, "", named, 0).is_on_pipe)
        file = fcntl(named, flags & O_CLOEXEC ? F_DUPFD_CLOEXEC : F_DUPFD, 0);
    else
        file = open("/dev/null", flags & (O_ACCMODE | O_CLOEXEC));
    if (file < 0)
        yk_mirror_stop("copy %u cannot open /dev/null: %m; give all hosts the same limits",
                       yk_mirror_process.identity.copies.self);
    errno = error;
    return file;
}

int yk_mirror_file_agree(const struct yk_mirror_call *call, int file, int flags)
{
    file = (int)yk_mirror_agree(call, file, NULL, 0);
    return file >= 0 && yk_mirror_follows(call) ? make_stand_in(call->path, flags) : file;
}

/* Linux passes a variadic function's integers as it does any other's. */
YK_WRAP(int, openat, (int folder, const char *path, int flags, mode_t mode))
{
    return yk_mirror_file_open(YK_CALLER, "openat", folder, path, flags, mode);
}

int yk_mirror_file_open(const void *caller, const char *name, int folder, const char *path,
                        int flags, mode_t mode)
{
    bool changes = (flags & O_ACCMODE) != O_RDONLY || flags & (O_CREAT | O_TRUNC);
    struct yk_mirror_call call = (changes ? yk_mirror_begin_change : yk_mirror_begin_look)(
        caller, name, path, (uint64_t)flags);
    int file = YK_UNLESS_FOLLOWING(&call, YK_NEXT(openat)(folder, path, flags, mode));
    return yk_mirror_file_agree(&call, file, flags);
}

YK_WRAP(int, open, (const char *path, int flags, mode_t mode))
{
    return yk_mirror_file_open(YK_CALLER, "open", AT_FDCWD, path, flags, mode);
}

YK_WRAP(int, __open_2, (const char *path, int flags))
{
    return yk_mirror_file_open(YK_CALLER, "open", AT_FDCWD, path, flags, 0);
}

YK_WRAP(int, __openat_2, (int folder, const char *path, int flags))
{
    return yk_mirror_file_open(YK_CALLER, "openat", folder, path, flags, 0);
}

YK_WRAP(int, creat, (const char *path, mode_t mode))
{
    return yk_mirror_file_open(YK_CALLER, "creat", AT_FDCWD, path, O_WRONLY | O_CREAT | O_TRUNC,
                               mode);
}

YK_ALIAS(open64, open);
YK_ALIAS(openat64, openat);
YK_ALIAS(__open64_2, __open_2);
YK_ALIAS(__openat64_2, __openat_2);
YK_ALIAS(creat64, creat);

YK_WRAP(int, shm_open, (const char *name, int flags, mode_t mode))
{
    struct yk_mirror_call call =
        yk_mirror_begin_change(YK_CALLER, "shm_open", name, (uint64_t)flags);
    int file = YK_UNLESS_FOLLOWING(&call, YK_NEXT(shm_open)(name, flags, mode));
    return yk_mirror_file_agree(&call, file, flags | O_CLOEXEC);
}

static int make_temporary(const void *caller, char *pattern, int suffix, int flags);

YK_WRAP(int, mkostemps, (char *pattern, int suffix, int flags))
{
    return make_temporary(YK_CALLER, pattern, suffix, flags);
}

/* The leader fills in the pattern before the record is made, so only its length is compared. */
static int make_temporary(const void *caller, char *pattern, int suffix, int flags)
{
    struct yk_mirror_call call = yk_mirror_begin_change(caller, "mkstemp", NULL, strlen(pattern));
    int file = YK_UNLESS_FOLLOWING(&call, YK_NEXT(mkostemps)(pattern, suffix, flags));
    file = (int)yk_mirror_agree(&call, file, pattern, strlen(pattern));
    return file >= 0 && yk_mirror_follows(&call) ? make_stand_in(NULL, O_RDWR | (flags & O_CLOEXEC))
                                                 : file;
}

YK_WRAP(int, mkstemp, (char *pattern))
{
    return make_temporary(YK_CALLER, pattern, 0, 0);
}

YK_WRAP(int, mkstemps, (char *pattern, int suffix))
{
    return make_temporary(YK_CALLER, pattern, suffix, 0);
}

YK_WRAP(int, mkostemp, (char *pattern, int flags))
{
    return make_temporary(YK_CALLER, pattern, 0, flags);
}

YK_ALIAS(mkstemp64, mkstemp);
YK_ALIAS(mkstemps64, mkstemps);
YK_ALIAS(mkostemp64, mkostemp);
YK_ALIAS(mkostemps64, mkostemps);

#define FILLS_PATTERN(name)                                                                        \
    YK_WRAP(char *, name, (char *pattern))                                                         \
    {                                                                                              \
        size_t size = strlen(pattern) + 1;                                                         \
        struct yk_mirror_call call = yk_mirror_begin_change(YK_CALLER, #name, NULL, size);         \
        bool is_made = YK_UNLESS_FOLLOWING(&call, YK_NEXT(name)(pattern) != NULL);                 \
        return yk_mirror_agree_text(&call, is_made, pattern, size) ? pattern : NULL;               \
    }

FILLS_PATTERN(mkdtemp)
FILLS_PATTERN(mktemp)

YK_WRAP(char *, tmpnam, (char *name))
{
    static char kept[L_tmpnam];
    struct yk_mirror_call call = yk_mirror_begin_change(YK_CALLER, "tmpnam", NULL, 0);
    name = name ? name : kept;
    bool is_made = YK_UNLESS_FOLLOWING(&call, YK_NEXT(tmpnam)(name) != NULL);
    return yk_mirror_agree_text(&call, is_made, name, L_tmpnam) ? name : NULL;
}

YK_ALIAS(tmpnam_r, tmpnam);

YK_WRAP(char *, tempnam, (const char *folder, const char *prefix))
{
    struct yk_mirror_call call = yk_mirror_begin_change(YK_CALLER, "tempnam", folder, 0);
    return yk_mirror_agree_path(&call,
                                YK_UNLESS_FOLLOWING(&call, YK_NEXT(tempnam)(folder, prefix)));
}
