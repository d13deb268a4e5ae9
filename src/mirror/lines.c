#include "mirror/lines.h"

#include "mirror/process.h"

#include "base/alloc.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

/* The parent's comes first, if there is a parent. A line is -1 if the job had gone. */
static int lines[YK_MAX_NEIGHBOURS];
static uint32_t line_count;

/* Shells take low numbers without asking, and the program's own should be alike in all copies. */
static int move_high(int line)
{
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    int high = fcntl(line, F_DUPFD_CLOEXEC, (int)YK_MIN(limit.rlim_cur, 1024) - 16);
    if (high < 0)
        return line;
    close(line);
    return high;
}

void yk_mirror_lines_open(void)
{
    for (uint32_t i = 0; i < line_count; i++)
        close(lines[i]);
    line_count = 0;
    uint32_t neighbours[YK_MAX_NEIGHBOURS];
    uint32_t count = yk_copies_neighbours(&yk_mirror_process.identity.copies, neighbours);
    for (uint32_t i = 0; i < count; i++) {
        struct yk_switchboard_call call = {.kind = YK_CALL_LINE, .other = neighbours[i]};
        memcpy(call.key, yk_mirror_process.lineage.halves, sizeof call.key);
        int line = yk_switchboard_call(&yk_mirror_process.identity, &call);
        if (line < 0 && errno != ECONNREFUSED)
            yk_mirror_stop("copy %u cannot call copy %u: %m; leave the program a few descriptors, "
                           "and do not change its user",
                           yk_mirror_process.identity.copies.self, neighbours[i]);
        lines[i] = line < 0 ? line : move_high(line);
    }
    line_count = count;
}

void yk_mirror_lines_send(const void *bytes, size_t size)
{
    for (uint32_t i = yk_mirror_process.is_follower; i < line_count; i++) {
        for (size_t sent = 0; sent < size;) {
            ssize_t more = TEMP_FAILURE_RETRY(
                send(lines[i], (const char *)bytes + sent, size - sent, MSG_NOSIGNAL));
            if (more < 0)
                break;
            sent += (size_t)more;
        }
    }
}

size_t yk_mirror_lines_receive(void *bytes, size_t size)
{
    ssize_t count = TEMP_FAILURE_RETRY(recv(lines[0], bytes, size, 0));
    if (count > 0)
        return (size_t)count;
    for (uint32_t i = 1; i < line_count; i++)
        shutdown(lines[i], SHUT_WR);
    return 0;
}

int yk_mirror_lines_next(unsigned first)
{
    int next = -1;
    for (uint32_t i = 0; i < line_count; i++)
        if (lines[i] >= 0 && (unsigned)lines[i] >= first && (next < 0 || lines[i] < next))
            next = lines[i];
    return next;
}
