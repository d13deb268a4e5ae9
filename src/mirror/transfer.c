/* Reading and writing. */
#include "mirror/files.h"

#include "base/alloc.h"

#include <errno.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

static size_t size_of(const struct iovec *parts, int count)
{
    size_t size = 0;
    for (int i = 0; i < count; i++)
        size += parts[i].iov_len;
    return size;
}

/* A pipe hands out its bytes in other portions in each copy. So a follower takes the leader's, and
 * drops as many from its own pipe, which keeps it in step with the writer. */
static void drop_from_pipe(int pipe, size_t size)
{
    static char dropped[16 * 1024];
    int error = errno;
    while (size > 0) {
        ssize_t count = read(pipe, dropped, YK_MIN(size, sizeof dropped));
        if (count > 0)
            size -= (size_t)count;
        else if (count < 0 && errno == EAGAIN)
            poll(&(struct pollfd){.fd = pipe, .events = POLLIN}, 1, -1);
        else if (count == 0 || errno != EINTR)
            break;
    }
    errno = error;
}

static ssize_t end_read(const struct yk_mirror_call *call, ssize_t result, int file,
                        const struct iovec *parts, int count)
{
    result = yk_mirror_agree_bytes(call, result, parts, count);
    if (call->is_on_pipe && result >= 0 && size_of(parts, count) > 0)
        drop_from_pipe(file, result > 0 ? (size_t)result : SIZE_MAX);
    return result;
}

YK_WRAP(ssize_t, read, (int file, void *bytes, size_t size))
{
    return yk_mirror_file_read(YK_CALLER, file, bytes, size);
}

ssize_t yk_mirror_file_read(const void *caller, int file, void *bytes, size_t size)
{
    struct yk_mirror_call call = yk_mirror_begin_on(caller, "read", file, size);
    ssize_t result = YK_UNLESS_FOLLOWING(&call, YK_NEXT(read)(file, bytes, size));
    return end_read(&call, result, file, &(struct iovec){bytes, size}, 1);
}

YK_WRAP(ssize_t, __read_chk, (int file, void *bytes, size_t size, size_t room))
{
    if (size > room)
        __chk_fail();
    return yk_mirror_file_read(YK_CALLER, file, bytes, size);
}

YK_AGREED_BYTES(pread, (int file, void *bytes, size_t size, off_t offset),
                (file, bytes, size, offset), yk_mirror_begin_on, file, YK_BOTH(size, offset), bytes,
                size)
YK_AGREED_BYTES(__pread_chk, (int file, void *bytes, size_t size, off_t offset, size_t room),
                (file, bytes, size, offset, room), yk_mirror_begin_on, file, YK_BOTH(size, offset),
                bytes, YK_MIN(size, room))

#define READS_PARTS(name, parameters, arguments, offset)                                           \
    YK_WRAP(ssize_t, name, parameters)                                                             \
    {                                                                                              \
        struct yk_mirror_call call =                                                               \
            yk_mirror_begin_on(YK_CALLER, #name, file, YK_BOTH(size_of(parts, count), offset));    \
        ssize_t result = YK_UNLESS_FOLLOWING(&call, YK_CALL_NEXT(name, arguments));                \
        return end_read(&call, result, file, parts, count);                                        \
    }

READS_PARTS(readv, (int file, const struct iovec *parts, int count), (file, parts, count), 0)
READS_PARTS(preadv, (int file, const struct iovec *parts, int count, off_t offset),
            (file, parts, count, offset), offset)
READS_PARTS(preadv2, (int file, const struct iovec *parts, int count, off_t offset, int flags),
            (file, parts, count, offset, flags), offset)

YK_ALIAS(pread64, pread);
YK_ALIAS(__pread64_chk, __pread_chk);
YK_ALIAS(preadv64, preadv);
YK_ALIAS(preadv64v2, preadv2);

static bool really_writes(const struct yk_mirror_call *call)
{
    return !yk_mirror_follows(call) || call->is_on_pipe;
}

static ssize_t end_write(const struct yk_mirror_call *call, ssize_t result)
{
    if (!call->is_on_pipe)
        return yk_mirror_agree_write(call, result);
    yk_mirror_pass(call, YK_MIRROR_WRITE);
    return result;
}

YK_WRAP(ssize_t, write, (int file, const void *bytes, size_t size))
{
    return yk_mirror_file_write(YK_CALLER, file, bytes, size);
}

ssize_t yk_mirror_file_write(const void *caller, int file, const void *bytes, size_t size)
{
    struct yk_mirror_call call = yk_mirror_begin_write(caller, "write", file, size);
    return end_write(&call,
                     really_writes(&call) ? YK_NEXT(write)(file, bytes, size) : (ssize_t)size);
}

#define WRITES(name, parameters, arguments, size)                                                  \
    YK_WRAP(ssize_t, name, parameters)                                                             \
    {                                                                                              \
        struct yk_mirror_call call = yk_mirror_begin_write(YK_CALLER, #name, file, size);          \
        return end_write(&call,                                                                    \
                         really_writes(&call) ? YK_CALL_NEXT(name, arguments) : (ssize_t)(size));  \
    }

WRITES(pwrite, (int file, const void *bytes, size_t size, off_t offset),
       (file, bytes, size, offset), size)
WRITES(writev, (int file, const struct iovec *parts, int count), (file, parts, count),
       size_of(parts, count))
WRITES(pwritev, (int file, const struct iovec *parts, int count, off_t offset),
       (file, parts, count, offset), size_of(parts, count))
WRITES(pwritev2, (int file, const struct iovec *parts, int count, off_t offset, int flags),
       (file, parts, count, offset, flags), size_of(parts, count))

YK_ALIAS(pwrite64, pwrite);
YK_ALIAS(pwritev64, pwritev);
YK_ALIAS(pwritev64v2, pwritev2);

YK_WRAP(off_t, lseek, (int file, off_t offset, int whence))
{
    return yk_mirror_file_seek(YK_CALLER, file, offset, whence);
}

off_t yk_mirror_file_seek(const void *caller, int file, off_t offset, int whence)
{
    struct yk_mirror_call call = yk_mirror_begin_on(caller, "lseek", file, YK_BOTH(offset, whence));
    return yk_mirror_agree(&call, YK_UNLESS_FOLLOWING(&call, YK_NEXT(lseek)(file, offset, whence)),
                           NULL, 0);
}

YK_ALIAS(lseek64, lseek);

/* Bytes that the kernel moved into or out of a pipe would pass by a follower's own. The answer
 * is the one for files that cannot do it, on which callers fall back to reading and writing. */
static ssize_t decline(void)
{
    errno = EINVAL;
    return -1;
}

static bool is_regular(int file)
{
    struct stat facts;
    return fstat(file, &facts) != 0 || S_ISREG(facts.st_mode);
}

static ssize_t end_copy(const struct yk_mirror_call *call, ssize_t result, off_t *from, off_t *to)
{
    result = yk_mirror_agree(call, result, NULL, 0);
    if (yk_mirror_follows(call) && result > 0 && from)
        *from += result;
    if (yk_mirror_follows(call) && result > 0 && to)
        *to += result;
    return result;
}

YK_WRAP(ssize_t, sendfile, (int to, int from, off_t *offset, size_t size))
{
    struct yk_mirror_call call = yk_mirror_begin_on(YK_CALLER, "sendfile", from, size);
    ssize_t result = call.role == YK_MIRROR_LEAD && !(is_regular(to) && is_regular(from))
                         ? decline()
                         : YK_UNLESS_FOLLOWING(&call, YK_NEXT(sendfile)(to, from, offset, size));
    return end_copy(&call, result, offset, NULL);
}

YK_ALIAS(sendfile64, sendfile);

YK_WRAP(ssize_t, copy_file_range,
        (int from, off_t *source, int to, off_t *target, size_t size, unsigned flags))
{
    struct yk_mirror_call call = yk_mirror_begin_on(YK_CALLER, "copy_file_range", from, size);
    ssize_t result =
        YK_UNLESS_FOLLOWING(&call, YK_NEXT(copy_file_range)(from, source, to, target, size, flags));
    return end_copy(&call, result, source, target);
}

YK_WRAP(ssize_t, splice,
        (int from, off_t *source, int to, off_t *target, size_t size, unsigned flags))
{
    return yk_mirror_role_of(YK_CALLER) == YK_MIRROR_ASIDE
               ? YK_NEXT(splice)(from, source, to, target, size, flags)
               : decline();
}

YK_WRAP(ssize_t, tee, (int from, int to, size_t size, unsigned flags))
{
    return yk_mirror_role_of(YK_CALLER) == YK_MIRROR_ASIDE ? YK_NEXT(tee)(from, to, size, flags)
                                                           : decline();
}
