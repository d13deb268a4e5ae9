/* A system call fails on a protected page, and does not fault. So these open managed memory first.
 */
#undef _FORTIFY_SOURCE
#include "front/cuda/runtime/managed.h"
#include "front/cuda/runtime/next.h"

#include <stdio.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>

/* The C library makes macros of these in an optimised build. */
#undef fread_unlocked
#undef fwrite_unlocked

static void fill(const void *bytes, size_t size)
{
    yk_managed_open((uintptr_t)bytes, size, true);
}

static void drain(const void *bytes, size_t size)
{
    yk_managed_open((uintptr_t)bytes, size, false);
}

/* The kernel refuses a list that is missing or too long, so such a one is not read here either. */
static void each(void (*open)(const void *, size_t), const struct iovec *parts, size_t count)
{
    for (size_t i = 0; parts && count <= UIO_MAXIOV && i < count; i++)
        open(parts[i].iov_base, parts[i].iov_len);
}

static void each_of(void (*open)(const void *, size_t), const struct msghdr *message)
{
    if (message)
        each(open, message->msg_iov, message->msg_iovlen);
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name,bugprone-macro-parentheses)

#define TRANSFER(type, name, opening, parameters, ...)                                             \
    YK_EXPORTED type name parameters                                                               \
    {                                                                                              \
        opening;                                                                                   \
        return YK_NEXT(name)(__VA_ARGS__);                                                         \
    }

TRANSFER(ssize_t, read, fill(bytes, size), (int file, void *bytes, size_t size), file, bytes, size)
TRANSFER(ssize_t, write, drain(bytes, size), (int file, const void *bytes, size_t size), file,
         bytes, size)
TRANSFER(ssize_t, pread, fill(bytes, size), (int file, void *bytes, size_t size, off_t at), file,
         bytes, size, at)
TRANSFER(ssize_t, pread64, fill(bytes, size), (int file, void *bytes, size_t size, off64_t at),
         file, bytes, size, at)
TRANSFER(ssize_t, pwrite, drain(bytes, size), (int file, const void *bytes, size_t size, off_t at),
         file, bytes, size, at)
TRANSFER(ssize_t, pwrite64, drain(bytes, size),
         (int file, const void *bytes, size_t size, off64_t at), file, bytes, size, at)

TRANSFER(ssize_t, recv, fill(bytes, size), (int file, void *bytes, size_t size, int flags), file,
         bytes, size, flags)
TRANSFER(ssize_t, send, drain(bytes, size), (int file, const void *bytes, size_t size, int flags),
         file, bytes, size, flags)
TRANSFER(ssize_t, recvfrom, fill(bytes, size),
         (int file, void *bytes, size_t size, int flags, __SOCKADDR_ARG peer, socklen_t *length),
         file, bytes, size, flags, peer, length)
TRANSFER(ssize_t, sendto, drain(bytes, size),
         (int file, const void *bytes, size_t size, int flags, __CONST_SOCKADDR_ARG peer,
          socklen_t length),
         file, bytes, size, flags, peer, length)
TRANSFER(ssize_t, recvmsg, each_of(fill, message), (int file, struct msghdr *message, int flags),
         file, message, flags)
TRANSFER(ssize_t, sendmsg, each_of(drain, message),
         (int file, const struct msghdr *message, int flags), file, message, flags)

#define STREAM(name, open, pointer)                                                                \
    TRANSFER(size_t, name, open(bytes, (size * count)),                                            \
             (pointer bytes, size_t size, size_t count, FILE * file), bytes, size, count, file)

STREAM(fread, fill, void *)
STREAM(fread_unlocked, fill, void *)
STREAM(fwrite, drain, const void *)
STREAM(fwrite_unlocked, drain, const void *)

#define VECTOR(name, open, parameters, ...)                                                        \
    TRANSFER(ssize_t, name, each(open, parts, (size_t)count), parameters, __VA_ARGS__)
#define VECTORS(reader, writer, ...)                                                               \
    VECTOR(reader, fill, __VA_ARGS__)                                                              \
    VECTOR(writer, drain, __VA_ARGS__)

VECTORS(readv, writev, (int file, const struct iovec *parts, int count), file, parts, count)
VECTORS(preadv, pwritev, (int file, const struct iovec *parts, int count, off_t at), file, parts,
        count, at)
VECTORS(preadv64, pwritev64, (int file, const struct iovec *parts, int count, off64_t at), file,
        parts, count, at)
VECTORS(preadv2, pwritev2, (int file, const struct iovec *parts, int count, off_t at, int flags),
        file, parts, count, at, flags)
VECTORS(preadv64v2, pwritev64v2,
        (int file, const struct iovec *parts, int count, off64_t at, int flags), file, parts, count,
        at, flags)

/* What _FORTIFY_SOURCE makes of those that fill memory. Within the C library they do not pass
 * through the forms above. */
TRANSFER(ssize_t, __read_chk, fill(bytes, size), (int file, void *bytes, size_t size, size_t room),
         file, bytes, size, room)
TRANSFER(ssize_t, __pread_chk, fill(bytes, size),
         (int file, void *bytes, size_t size, off_t at, size_t room), file, bytes, size, at, room)
TRANSFER(ssize_t, __pread64_chk, fill(bytes, size),
         (int file, void *bytes, size_t size, off64_t at, size_t room), file, bytes, size, at, room)
TRANSFER(ssize_t, __recv_chk, fill(bytes, size),
         (int file, void *bytes, size_t size, size_t room, int flags), file, bytes, size, room,
         flags)
TRANSFER(ssize_t, __recvfrom_chk, fill(bytes, size),
         (int file, void *bytes, size_t size, size_t room, int flags, __SOCKADDR_ARG peer,
          socklen_t *length),
         file, bytes, size, room, flags, peer, length)
TRANSFER(size_t, __fread_chk, fill(bytes, (size * count)),
         (void *bytes, size_t room, size_t size, size_t count, FILE *file), bytes, room, size,
         count, file)
TRANSFER(size_t, __fread_unlocked_chk, fill(bytes, (size * count)),
         (void *bytes, size_t room, size_t size, size_t count, FILE *file), bytes, room, size,
         count, file)

// NOLINTEND(readability-inconsistent-declaration-parameter-name,bugprone-macro-parentheses)
