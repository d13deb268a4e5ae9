/* Files by their descriptors. The leader has the real one, and a follower has a stand-in: a
 * descriptor of /dev/null, which can be copied, inherited and closed like any other. */
#ifndef YK_MIRROR_FILES_H
#define YK_MIRROR_FILES_H

#include "mirror/call.h"

#include <sys/types.h>

/* Takes the leader's new descriptor, or -1. Returns that, or a follower's stand-in for it. */
int yk_mirror_file_agree(const struct yk_mirror_call *call, int file, int flags);

int yk_mirror_file_open(const void *caller, const char *name, int folder, const char *path,
                        int flags, mode_t mode);
ssize_t yk_mirror_file_read(const void *caller, int file, void *bytes, size_t size);
ssize_t yk_mirror_file_write(const void *caller, int file, const void *bytes, size_t size);
off_t yk_mirror_file_seek(const void *caller, int file, off_t offset, int whence);

/* libc's end for a process in which a fortified function has found an overflow. */
_Noreturn void __chk_fail(void);

#endif
