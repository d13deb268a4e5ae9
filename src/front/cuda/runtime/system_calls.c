/* A system call fails on a protected page, and does not fault. So these open managed memory first.
 */
#undef _FORTIFY_SOURCE
#include "front/cuda/runtime/managed.h"
#include "front/cuda/runtime/next.h"

#include <stdio.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name,bugprone-macro-parentheses)

/* Its parameters must include `bytes`. */
#define TRANSFER(type, name, fills, extent, parameters, ...)                                       \
    YK_EXPORTED type name parameters                                                               \
    {                                                                                              \
        yk_managed_open((uintptr_t)bytes, extent, fills);                                          \
        return YK_NEXT(name)(__VA_ARGS__);                                                         \
    }

TRANSFER(ssize_t, read, true, size, (int file, void *bytes, size_t size), file, bytes, size)
TRANSFER(ssize_t, write, false, size, (int file, const void *bytes, size_t size), file, bytes, size)
TRANSFER(ssize_t, pread, true, size, (int file, void *bytes, size_t size, off_t at), file, bytes,
         size, at)
TRANSFER(ssize_t, pread64, true, size, (int file, void *bytes, size_t size, off64_t at), file,
         bytes, size, at)
TRANSFER(ssize_t, pwrite, false, size, (int file, const void *bytes, size_t size, off_t at), file,
         bytes, size, at)
TRANSFER(ssize_t, pwrite64, false, size, (int file, const void *bytes, size_t size, off64_t at),
         file, bytes, size, at)
TRANSFER(ssize_t, recv, true, size, (int file, void *bytes, size_t size, int flags), file, bytes,
         size, flags)
TRANSFER(ssize_t, send, false, size, (int file, const void *bytes, size_t size, int flags), file,
         bytes, size, flags)
TRANSFER(size_t, fread, true, (size * count), (void *bytes, size_t size, size_t count, FILE *file),
         bytes, size, count, file)
TRANSFER(size_t, fwrite, false, (size * count),
         (const void *bytes, size_t size, size_t count, FILE *file), bytes, size, count, file)

YK_EXPORTED ssize_t readv(int file, const struct iovec *parts, int count)
{
    for (int i = 0; i < count; i++)
        yk_managed_open((uintptr_t)parts[i].iov_base, parts[i].iov_len, true);
    return YK_NEXT(readv)(file, parts, count);
}

YK_EXPORTED ssize_t writev(int file, const struct iovec *parts, int count)
{
    for (int i = 0; i < count; i++)
        yk_managed_open((uintptr_t)parts[i].iov_base, parts[i].iov_len, false);
    return YK_NEXT(writev)(file, parts, count);
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name,bugprone-macro-parentheses)
