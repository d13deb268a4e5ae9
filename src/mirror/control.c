/* Terminals, locks and readiness; and keeping the lines open when the program closes all. */
#include "mirror/files.h"
#include "mirror/lines.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/select.h>
#include <termios.h>
#include <unistd.h>

YK_AGREED(int, isatty, (int file), (file), yk_mirror_begin, NULL, 0, NULL, 0)
YK_AGREED(int, tcgetattr, (int file, struct termios *modes), (file, modes), yk_mirror_begin, NULL,
          0, modes, sizeof *modes)
YK_AGREED(int, tcsetattr, (int file, int when, const struct termios *modes), (file, when, modes),
          yk_mirror_begin, NULL, when, NULL, 0)

YK_WRAP(int, fcntl, (int file, int command, void *argument))
{
    bool asks = command == F_GETLK || command == F_OFD_GETLK;
    if (!asks && command != F_GETFL && command != F_SETLK && command != F_SETLKW &&
        command != F_OFD_SETLK && command != F_OFD_SETLKW)
        return YK_NEXT(fcntl)(file, command, argument);
    struct yk_mirror_call call =
        command == F_GETFL ? yk_mirror_begin(YK_CALLER, "fcntl", NULL, F_GETFL)
                           : yk_mirror_begin_on(YK_CALLER, "fcntl", file, (uint64_t)command);
    int result = YK_UNLESS_FOLLOWING(&call, YK_NEXT(fcntl)(file, command, argument));
    return (int)yk_mirror_agree(&call, result, argument, asks ? sizeof(struct flock) : 0);
}

YK_ALIAS(fcntl64, fcntl);

/* How many bytes a request fills in, or -1 if that is not known. */
static int answer_size(unsigned request)
{
    switch (request) {
    case FIONREAD:
    case TIOCGPGRP:
    case FS_IOC_GETFLAGS:
        return sizeof(int);
    case TIOCGWINSZ:
        return sizeof(struct winsize);
    case FICLONE:
    case FICLONERANGE:
    case TIOCSWINSZ:
        return 0;
    default:
        return -1;
    }
}

YK_WRAP(int, ioctl, (int file, unsigned long request, void *argument))
{
    if (request == FIOCLEX || request == FIONCLEX || request == FIONBIO)
        return YK_NEXT(ioctl)(file, request, argument);
    struct yk_mirror_call call = yk_mirror_begin_on(YK_CALLER, "ioctl", file, (unsigned)request);
    int result = YK_UNLESS_FOLLOWING(&call, YK_NEXT(ioctl)(file, request, argument));
    int size = answer_size((unsigned)request);
    if (size < 0 && call.role == YK_MIRROR_LEAD && result != -1)
        yk_mirror_refuse(&call, "with a request of a device's own", "");
    return (int)yk_mirror_agree(&call, result, argument, size < 0 ? 0 : (size_t)size);
}

/* A wait for something of the process's own, such as an eventfd, is left to each copy. */
static void take_in(struct yk_mirror_call *call, int file)
{
    if (yk_mirror_is_agreed(call) &&
        yk_mirror_begin_write(YK_MIRROR_PROGRAM, "", file, 0).role == YK_MIRROR_ASIDE)
        call->role = YK_MIRROR_ASIDE;
}

static int await(const void *caller, struct pollfd *files, nfds_t count, int limit_ms);

YK_WRAP(int, poll, (struct pollfd * files, nfds_t count, int limit_ms))
{
    return await(YK_CALLER, files, count, limit_ms);
}

static int await(const void *caller, struct pollfd *files, nfds_t count, int limit_ms)
{
    struct yk_mirror_call call = yk_mirror_begin(caller, "poll", NULL, count);
    for (nfds_t i = 0; i < count && yk_mirror_is_agreed(&call); i++)
        take_in(&call, files[i].fd);
    int result = YK_UNLESS_FOLLOWING(&call, YK_NEXT(poll)(files, count, limit_ms));
    result = (int)yk_mirror_agree(&call, result, NULL, 0);
    for (nfds_t i = 0; i < count && result >= 0 && yk_mirror_is_agreed(&call); i++)
        yk_mirror_agree(&call, 0, &files[i].revents, sizeof files[i].revents);
    return result;
}

YK_WRAP(int, __poll_chk, (struct pollfd * files, nfds_t count, int limit_ms, size_t room))
{
    if (count > room / sizeof *files)
        __chk_fail();
    return await(YK_CALLER, files, count, limit_ms);
}

/* Descriptors may have other numbers in each copy, so the answers go by their order. */
YK_WRAP(int, select,
        (int end, fd_set *reads, fd_set *writes, fd_set *errors, struct timeval *limit))
{
    struct yk_mirror_call call = yk_mirror_begin(YK_CALLER, "select", NULL, 0);
    fd_set *sets[] = {reads, writes, errors};
    struct {
        short set, file;
    } asked[3 * FD_SETSIZE];
    size_t count = 0;
    for (short set = 0; set < 3 && yk_mirror_is_agreed(&call); set++) {
        for (short file = 0; sets[set] && file < end && file < FD_SETSIZE; file++) {
            if (!FD_ISSET(file, sets[set]))
                continue;
            take_in(&call, file);
            asked[count].set = set;
            asked[count++].file = file;
        }
    }
    call.detail = count;
    int result = YK_UNLESS_FOLLOWING(&call, YK_NEXT(select)(end, reads, writes, errors, limit));
    result = (int)yk_mirror_agree(&call, result, limit, sizeof *limit);
    for (size_t i = 0; i < count && result >= 0; i++)
        if (!yk_mirror_agree(&call, FD_ISSET(asked[i].file, sets[asked[i].set]), NULL, 0))
            FD_CLR(asked[i].file, sets[asked[i].set]);
    return result;
}

YK_WRAP(int, close, (int file))
{
    if (file >= 0 && yk_mirror_lines_next((unsigned)file) == file &&
        yk_mirror_role_of(YK_CALLER) != YK_MIRROR_ASIDE) {
        errno = EBADF;
        return -1;
    }
    return YK_NEXT(close)(file);
}

YK_WRAP(int, close_range, (unsigned first, unsigned last, int flags))
{
    for (int line; (line = yk_mirror_lines_next(first)) >= 0 && (unsigned)line <= last;) {
        if (first < (unsigned)line && YK_NEXT(close_range)(first, (unsigned)line - 1, flags) != 0)
            return -1;
        if ((unsigned)line == last)
            return 0;
        first = (unsigned)line + 1;
    }
    return YK_NEXT(close_range)(first, last, flags);
}

YK_WRAP(void, closefrom, (int first))
{
    first = first < 0 ? 0 : first;
    for (int line; (line = yk_mirror_lines_next((unsigned)first)) >= 0; first++)
        for (; first < line; first++)
            YK_NEXT(close)(first);
    YK_NEXT(closefrom)(first);
}
