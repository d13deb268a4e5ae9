#include "mirror/streams.h"

#include "mirror/files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Bits of a FILE's _flags. Old binaries test them inline, so glibc cannot change them. */
enum { NO_READS = 0x4, NO_WRITES = 0x8, APPENDS = 0x1000 };

struct cookie {
    int file;
    bool is_command;
    FILE *command; /* the leader's stream from popen, which owns `file` */
    char buffer[32 * 1024];
};

/* That of all streams with cookies. Of those, only ours have a descriptor. */
static const void *cookie_methods;
static FILE *standard_input;
static _Thread_local int command_status;

static const void *methods_of(FILE *stream)
{
    return *(const void *const *)(stream + 1);
}

bool yk_mirror_stream_is_ours(FILE *stream)
{
    return cookie_methods && methods_of(stream) == cookie_methods && stream->_fileno >= 0;
}

static ssize_t read_stream(void *opaque, char *bytes, size_t size)
{
    struct cookie *cookie = opaque;
    /* A prompt must show before the wait for its answer. */
    if (cookie->file == STDIN_FILENO && __flbf(stdout))
        fflush(stdout);
    return yk_mirror_file_read(YK_MIRROR_PROGRAM, cookie->file, bytes, size);
}

static ssize_t write_stream(void *opaque, const char *bytes, size_t size)
{
    struct cookie *cookie = opaque;
    size_t done = 0;
    while (done < size) {
        ssize_t more =
            yk_mirror_file_write(YK_MIRROR_PROGRAM, cookie->file, bytes + done, size - done);
        if (more <= 0)
            break;
        done += (size_t)more;
    }
    return (ssize_t)done;
}

static int seek_stream(void *opaque, off64_t *offset, int whence)
{
    struct cookie *cookie = opaque;
    *offset = yk_mirror_file_seek(YK_MIRROR_PROGRAM, cookie->file, *offset, whence);
    return *offset < 0 ? -1 : 0;
}

static int close_stream(void *opaque)
{
    struct cookie *cookie = opaque;
    int result = cookie->command ? pclose(cookie->command) : close(cookie->file);
    if (cookie->is_command) {
        struct yk_mirror_call call = yk_mirror_begin_change(YK_MIRROR_PROGRAM, "pclose", NULL, 0);
        result = command_status = (int)yk_mirror_agree(&call, result, NULL, 0);
    }
    free(cookie);
    return result;
}

/* The flags for open, or -1. */
static int flags_of(const char *mode)
{
    int flags = *mode == 'w' ? O_CREAT | O_TRUNC : *mode == 'a' ? O_CREAT | O_APPEND : 0;
    if (!flags && *mode != 'r') {
        errno = EINVAL;
        return -1;
    }
    size_t size = strcspn(mode, ",");
    flags |= memchr(mode, '+', size) ? O_RDWR : *mode == 'r' ? O_RDONLY : O_WRONLY;
    return flags | (memchr(mode, 'x', size) ? O_EXCL : 0) |
           (memchr(mode, 'e', size) ? O_CLOEXEC : 0);
}

static void set_access(FILE *stream, int flags)
{
    stream->_flags &= ~(NO_READS | NO_WRITES | APPENDS);
    stream->_flags |= ((flags & O_ACCMODE) == O_WRONLY ? NO_READS : 0) |
                      ((flags & O_ACCMODE) == O_RDONLY ? NO_WRITES : 0) |
                      (flags & O_APPEND ? APPENDS : 0);
}

static FILE *make_stream(int file, int flags, bool is_command, FILE *command)
{
    struct cookie *cookie = malloc(sizeof *cookie);
    FILE *stream = cookie ? fopencookie(cookie, "r+",
                                        (cookie_io_functions_t){read_stream, write_stream,
                                                                seek_stream, close_stream})
                          : NULL;
    if (!stream)
        yk_mirror_stop("copy %u is out of memory; give its host more",
                       yk_mirror_process.identity.copies.self);
    cookie->file = file;
    cookie->is_command = is_command;
    cookie->command = command;
    /* Only the leader can be at a terminal, but writes need not match. */
    int error = errno;
    bool is_terminal = (flags & O_ACCMODE) == O_WRONLY && isatty(file);
    errno = error;
    setvbuf(stream, cookie->buffer, is_terminal ? _IOLBF : _IOFBF, sizeof cookie->buffer);
    set_access(stream, flags);
    stream->_fileno = file;
    return stream;
}

void yk_mirror_streams_start(void)
{
    stdin = standard_input = make_stream(STDIN_FILENO, O_RDONLY, false, NULL);
    cookie_methods = methods_of(stdin);
}

/* libc never frees its own stdin, and programs reopen it after they have closed it. */
YK_WRAP(int, fclose, (FILE * stream))
{
    if (!stream || stream != standard_input)
        return YK_NEXT(fclose)(stream);
    fflush(stream);
    __fpurge(stream);
    stream->_flags |= NO_READS | NO_WRITES;
    return close(STDIN_FILENO);
}

static int open_for_stream(const void *caller, const char *name, const char *path, int flags)
{
    int file = flags < 0 ? -1 : yk_mirror_file_open(caller, name, AT_FDCWD, path, flags, 0666);
    if (file >= 0 && flags & O_APPEND && (flags & O_ACCMODE) == O_WRONLY) {
        int error = errno;
        lseek(file, 0, SEEK_END); /* for ftell; a stand-in does not mind */
        errno = error;
    }
    return file;
}

YK_WRAP(FILE *, fopen, (const char *path, const char *mode))
{
    if (yk_mirror_role_of(YK_CALLER) == YK_MIRROR_ASIDE)
        return YK_NEXT(fopen)(path, mode);
    int flags = flags_of(mode), file = open_for_stream(YK_CALLER, "fopen", path, flags);
    return file < 0 ? NULL : make_stream(file, flags, false, NULL);
}

static bool allows(int file, int flags)
{
    int own = fcntl(file, F_GETFL);
    if (own < 0)
        return false;
    if ((own & O_ACCMODE) != O_RDWR && (own & O_ACCMODE) != (flags & O_ACCMODE)) {
        errno = EINVAL;
        return false;
    }
    return !(flags & O_APPEND & ~own) || fcntl(file, F_SETFL, own | O_APPEND) == 0;
}

YK_WRAP(FILE *, fdopen, (int file, const char *mode))
{
    struct yk_mirror_call call = yk_mirror_begin(YK_CALLER, "fdopen", NULL, (uint8_t)*mode);
    if (call.role == YK_MIRROR_ASIDE)
        return YK_NEXT(fdopen)(file, mode);
    int flags = flags_of(mode);
    if (flags < 0 ||
        !yk_mirror_agree(&call, YK_UNLESS_FOLLOWING(&call, allows(file, flags)), NULL, 0))
        return NULL;
    return make_stream(file, flags, false, NULL);
}

/* The stream keeps its descriptor's number, and so its cookie. */
static FILE *reopen(const void *caller, const char *path, int flags, FILE *stream)
{
    char own_path[32];
    snprintf(own_path, sizeof own_path, "/proc/self/fd/%d", fileno(stream));
    fflush(stream);
    int file = open_for_stream(caller, "freopen", path ? path : own_path, flags);
    if (file < 0)
        return NULL;
    if (file != fileno(stream)) {
        dup3(file, fileno(stream), flags & O_CLOEXEC);
        close(file);
    }
    __fpurge(stream);
    clearerr(stream);
    set_access(stream, flags);
    return stream;
}

YK_WRAP(FILE *, freopen, (const char *path, const char *mode, FILE *stream))
{
    if (yk_mirror_stream_is_ours(stream))
        return reopen(YK_CALLER, path, flags_of(mode), stream);
    struct yk_mirror_call call = yk_mirror_begin_change(YK_CALLER, "freopen", path, (uint8_t)*mode);
    if (call.role != YK_MIRROR_ASIDE && *mode == 'r')
        yk_mirror_refuse(&call, "to read from standard output or error", "use fopen");
    bool is_open = YK_UNLESS_FOLLOWING(&call, YK_NEXT(freopen)(path, mode, stream) != NULL);
    if (!yk_mirror_agree(&call, is_open, NULL, 0))
        return NULL;
    return yk_mirror_follows(&call) ? YK_NEXT(freopen)(path ? "/dev/null" : NULL, "w", stream)
                                    : stream;
}

YK_WRAP(FILE *, tmpfile, (void))
{
    struct yk_mirror_call call = yk_mirror_begin_change(YK_CALLER, "tmpfile", NULL, 0);
    FILE *real = YK_UNLESS_FOLLOWING(&call, YK_NEXT(tmpfile)());
    if (call.role == YK_MIRROR_ASIDE)
        return real;
    int file = real ? dup(fileno(real)) : -1;
    if (real)
        fclose(real);
    file = yk_mirror_file_agree(&call, file, O_RDWR);
    return file < 0 ? NULL : make_stream(file, O_RDWR, false, NULL);
}

YK_ALIAS(fopen64, fopen);
YK_ALIAS(freopen64, freopen);
YK_ALIAS(tmpfile64, tmpfile);

/* libc starts the command from within, with this process's environment. */
static struct yk_mirror_call begin_command(const void *caller, const char *name, const char *text)
{
    struct yk_mirror_call call = yk_mirror_begin_change(caller, name, text, 0);
    if (yk_mirror_process.is_copy)
        setenv(YK_VARIABLE_LINEAGE, YK_MIRROR_ALONE, 1);
    return call;
}

YK_WRAP(int, system, (const char *command))
{
    struct yk_mirror_call call = begin_command(YK_CALLER, "system", command);
    return (int)yk_mirror_agree(&call, YK_UNLESS_FOLLOWING(&call, YK_NEXT(system)(command)), NULL,
                                0);
}

YK_WRAP(FILE *, popen, (const char *command, const char *mode))
{
    struct yk_mirror_call call = begin_command(YK_CALLER, "popen", command);
    FILE *real = YK_UNLESS_FOLLOWING(&call, YK_NEXT(popen)(command, mode));
    if (call.role == YK_MIRROR_ASIDE)
        return real;
    int flags = strchr(mode, 'r') ? O_RDONLY : O_WRONLY;
    int file = yk_mirror_file_agree(&call, real ? fileno(real) : -1, flags | O_CLOEXEC);
    return file < 0 ? NULL : make_stream(file, flags, true, real);
}

YK_WRAP(int, pclose, (FILE * stream))
{
    if (!yk_mirror_stream_is_ours(stream))
        return YK_NEXT(pclose)(stream);
    command_status = -1;
    fclose(stream);
    return command_status;
}
