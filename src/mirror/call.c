#include "mirror/call.h"

#include "mirror/follower.h"
#include "mirror/leader.h"

#include "base/alloc.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

void yk_mirror_refuse(const struct yk_mirror_call *call, const char *how, const char *cure)
{
    struct yk_mirror_record record;
    yk_mirror_record_describe(&record, YK_MIRROR_CALL, call->name, call->path, 0);
    yk_mirror_stop("%s called %.*s%s%s, which its copies cannot agree on; %s%srun without "
                   "--replicate",
                   program_invocation_short_name, record.label_size, record.label, *how ? " " : "",
                   how, cure, *cure ? ", or " : "");
}

static _Noreturn void refuse_stray(const struct yk_mirror_call *call)
{
    yk_mirror_refuse(call, yk_mirror_thread.is_main ? "in a signal handler" : "on another thread",
                     "make that call on the main thread");
}

/* Libraries look at these from any thread, and no program's results lie there. */
static bool is_of_system(const char *path)
{
    static const char *const STARTS[] = {"/proc/", "/sys/",     "/etc/",       "/usr/",
                                         "/lib",   "/dev/null", "/dev/random", "/dev/urandom"};
    for (size_t i = 0; path && i < YK_COUNT_OF(STARTS); i++)
        if (strncmp(path, STARTS[i], strlen(STARTS[i])) == 0)
            return true;
    return false;
}

struct yk_mirror_call yk_mirror_begin_look(const void *caller, const char *name, const char *path,
                                           uint64_t detail)
{
    struct yk_mirror_call call = yk_mirror_begin(caller, name, path, detail);
    if (call.role == YK_MIRROR_STRAY && !is_of_system(path))
        refuse_stray(&call);
    return call;
}

struct yk_mirror_call yk_mirror_begin_change(const void *caller, const char *name, const char *path,
                                             uint64_t detail)
{
    struct yk_mirror_call call = yk_mirror_begin(caller, name, path, detail);
    if (call.role == YK_MIRROR_STRAY)
        refuse_stray(&call);
    return call;
}

/* Descriptors are told apart by asking each time, so no table has to keep up with every way of
 * making, copying, inheriting and closing them. Returns whether `file` is a stand-in. */
static bool examine(struct yk_mirror_call *call, int file)
{
    struct stat facts;
    int error = errno;
    bool is_open = call->role != YK_MIRROR_ASIDE && fstat(file, &facts) == 0;
    errno = error;
    if (!is_open)
        return false;
    /* Such as an eventfd or a timerfd, which belong to the process. */
    if ((facts.st_mode & S_IFMT) == 0)
        call->role = YK_MIRROR_ASIDE;
    call->is_on_pipe =
        yk_mirror_follows(call) && (S_ISFIFO(facts.st_mode) || S_ISSOCK(facts.st_mode));
    return yk_mirror_process.is_follower && S_ISCHR(facts.st_mode) &&
           facts.st_rdev == makedev(1, 3);
}

struct yk_mirror_call yk_mirror_begin_on(const void *caller, const char *name, int file,
                                         uint64_t detail)
{
    struct yk_mirror_call call = yk_mirror_begin(caller, name, NULL, detail);
    /* After the end, stdio puts back what its streams have read ahead. */
    if (examine(&call, file) && call.role == YK_MIRROR_STRAY && !yk_mirror_process.has_ended)
        refuse_stray(&call);
    return call;
}

struct yk_mirror_call yk_mirror_begin_write(const void *caller, const char *name, int file,
                                            uint64_t detail)
{
    struct yk_mirror_call call = yk_mirror_begin(caller, name, NULL, detail);
    examine(&call, file);
    return call;
}

/* A signal has ended the leader's process. That is most often this one, in a pipeline. */
static _Noreturn void share_leaders_fate(void)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGPIPE);
    signal(SIGPIPE, SIG_DFL);
    pthread_sigmask(SIG_UNBLOCK, &signals, NULL);
    for (;;)
        raise(SIGPIPE);
}

/* Returns false in a follower whose leader has gone. */
static bool exchange(const struct yk_mirror_call *call, enum yk_mirror_kind kind, int64_t *result,
                     const struct iovec *parts, int count, size_t size)
{
    struct yk_mirror_record record;
    if (yk_mirror_process.makes_up_names)
        yk_mirror_record_describe(&record, kind, call->name, NULL, 0);
    else
        yk_mirror_record_describe(&record, kind, call->name, call->path, call->detail);
    record.error = (uint16_t)errno;
    record.result = *result;
    record.payload_size = size;
    bool has_leader = true;
    yk_mirror_thread.is_busy = true;
    if (!yk_mirror_follows(call))
        yk_mirror_leader_record(&record, parts);
    else if (kind == YK_MIRROR_WRITE)
        has_leader = yk_mirror_follower_take_write(&record);
    else
        has_leader = yk_mirror_follower_take(&record, parts, count);
    yk_mirror_thread.is_busy = false;
    errno = record.error;
    *result = record.result;
    return has_leader;
}

static int64_t agree(const struct yk_mirror_call *call, enum yk_mirror_kind kind, int64_t result,
                     const struct iovec *parts, int count, size_t size)
{
    if (yk_mirror_is_agreed(call) && !exchange(call, kind, &result, parts, count, size))
        share_leaders_fate();
    return result;
}

int64_t yk_mirror_agree(const struct yk_mirror_call *call, int64_t result, void *output,
                        size_t size)
{
    struct iovec part = {output, output ? size : 0};
    return agree(call, YK_MIRROR_CALL, result, &part, 1, result == -1 ? 0 : part.iov_len);
}

int64_t yk_mirror_agree_bytes(const struct yk_mirror_call *call, int64_t result,
                              const struct iovec *parts, int count)
{
    /* Given no room, some calls return the size that they would need. */
    size_t room = 0;
    for (int i = 0; result > 0 && i < count; i++)
        room += parts[i].iov_len;
    return agree(call, YK_MIRROR_CALL, result, parts, count, YK_MIN(room, (size_t)result));
}

bool yk_mirror_agree_text(const struct yk_mirror_call *call, bool is_there, char *text, size_t size)
{
    size_t used = is_there && call->role == YK_MIRROR_LEAD ? strnlen(text, size - 1) + 1 : 0;
    return agree(call, YK_MIRROR_CALL, is_there, &(struct iovec){text, size}, 1, used);
}

char *yk_mirror_agree_path(const struct yk_mirror_call *call, char *path)
{
    char taken[PATH_MAX] = "";
    if (!yk_mirror_agree_text(call, path != NULL, path ? path : taken, PATH_MAX))
        return NULL;
    return path ? path : strndup(taken, sizeof taken);
}

int64_t yk_mirror_agree_write(const struct yk_mirror_call *call, int64_t result)
{
    return agree(call, YK_MIRROR_WRITE, result, NULL, 0, 0);
}

bool yk_mirror_agree_failure(const struct yk_mirror_call *call)
{
    return exchange(call, YK_MIRROR_CALL, &(int64_t){-1}, NULL, 0, 0);
}

void yk_mirror_pass(const struct yk_mirror_call *call, enum yk_mirror_kind kind)
{
    if (!yk_mirror_follows(call)) {
        agree(call, kind, 0, NULL, 0, 0);
        return;
    }
    int error = errno;
    yk_mirror_thread.is_busy = true;
    yk_mirror_follower_pass(kind);
    yk_mirror_thread.is_busy = false;
    errno = error;
}
