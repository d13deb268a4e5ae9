/* The start, forks and end of a process, and what the OpenCL client calls. */
#include "mirror/process.h"

#include "mirror/call.h"
#include "mirror/callers.h"
#include "mirror/follower.h"
#include "mirror/leader.h"
#include "mirror/lines.h"
#include "mirror/streams.h"

#include "base/alloc.h"
#include "base/status.h"

#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

struct yk_mirror_process yk_mirror_process;
_Thread_local struct yk_mirror_thread yk_mirror_thread;

static struct yk_mirror_key child_lineage;
static _Atomic uint64_t sessions;
static pid_t own_id;

enum purpose { FOR_DESCENDANT, FOR_SESSION };

static struct yk_mirror_key derive(enum purpose purpose, uint64_t number)
{
    struct yk_mirror_key key = yk_mirror_process.lineage;
    for (int round = 0; round < 4; round++)
        key.halves[round % 2] ^=
            yk_mirror_hash_number(key.halves[1 - round % 2], 2 * number + purpose);
    return key;
}

struct yk_mirror_key yk_mirror_descend(void)
{
    return derive(FOR_DESCENDANT, yk_mirror_process.descendants++);
}

void yk_mirror_stop(const char *format, ...)
{
    char text[YK_MAX_VERDICT_BYTES];
    va_list values;
    va_start(values, format);
    vsnprintf(text, sizeof text, format, values);
    va_end(values);
    yk_switchboard_stop_job(&yk_mirror_process.identity, "%s", text);
    yk_warn("%s", text);
    for (;;)
        syscall(SYS_exit_group, EXIT_FAILURE);
}

static void before_fork(void)
{
    struct yk_mirror_call call = yk_mirror_begin_change(YK_MIRROR_PROGRAM, "fork", NULL, 0);
    yk_mirror_agree(&call, 0, NULL, 0);
    /* daemon() now ends the parent from within libc. */
    if (call.role == YK_MIRROR_LEAD)
        yk_mirror_leader_flush();
    child_lineage = yk_mirror_descend();
}

static void after_fork_in_child(void)
{
    yk_mirror_leader_forget();
    yk_mirror_follower_forget();
    yk_mirror_process.lineage = child_lineage;
    yk_mirror_process.descendants = 0;
    sessions = 0;
    yk_mirror_lines_open();
    own_id = getpid();
}

/* The child of a bare clone shares or has copied our state, and must leave the lines alone. */
static void end_process(int status, void *unused)
{
    (void)unused;
    if (!yk_mirror_process.is_copy || yk_mirror_thread.is_busy || getpid() != own_id)
        return;
    char name[16];
    snprintf(name, sizeof name, "exit(%d)", status & 0xff);
    struct yk_mirror_call call = yk_mirror_begin(YK_MIRROR_PROGRAM, name, NULL, 0);
    yk_mirror_agree(&call, 0, NULL, 0);
    yk_mirror_process.has_ended = true;
    if (!yk_mirror_process.is_follower)
        yk_mirror_leader_flush();
}

static void end_quickly(void)
{
    end_process(0, NULL);
}

YK_WRAP(void, _exit, (int status))
{
    end_process(status, NULL);
    YK_NEXT(_exit)(status);
}
YK_ALIAS(_Exit, _exit);

/* The child's calls before its exec need lines, and so memory, of their own. */
YK_WRAP(pid_t, vfork, (void))
{
    return fork();
}

/* Returns false in a command that only the leader runs. */
static bool find_lineage(void)
{
    const char *text = getenv(YK_VARIABLE_LINEAGE);
    uint64_t *halves = yk_mirror_process.lineage.halves;
    if (text)
        return sscanf(text, "%16" SCNx64 "%16" SCNx64, &halves[0], &halves[1]) == 2;
    for (uint64_t half = 0; half < 2; half++)
        halves[half] = yk_mirror_hash_text(half << 32, yk_mirror_process.identity.job);
    return true;
}

/* These GNU tools make temporary names from their own addresses, and ask for random bytes if those
 * seem unfair. They only move files, and what a script reads of their output is the leader's. */
static bool makes_up_names(const char *program)
{
    static const char *const TOOLS[] = {"mktemp", "ln", "cp", "mv", "install"};
    for (size_t i = 0; i < YK_COUNT_OF(TOOLS); i++)
        if (strcmp(basename(program), TOOLS[i]) == 0)
            return true;
    return false;
}

/* In place, because libc has yet to take this array for its own. */
static void drop_variable(char **environment, const char *prefix)
{
    for (char **at = environment; at && *at; at++)
        if (strncmp(*at, prefix, strlen(prefix)) == 0)
            (*at)[strlen(prefix)] = '\0';
}

/* This runs before even libc's own constructor, which is what sets `environ`. */
__attribute__((constructor)) static void start(int count, char **arguments, char **environment)
{
    if (!environ)
        environ = environment;
    if (!yk_copy_identify(&yk_mirror_process.identity))
        return;
    if (!find_lineage()) {
        drop_variable(environ, YK_VARIABLE_COPY "=");
        return;
    }
    yk_mirror_look_up_all();
    yk_mirror_callers_start();
    own_id = getpid();
    yk_mirror_thread.is_main = true;
    yk_mirror_process.is_follower = yk_copies_parent(&yk_mirror_process.identity.copies) != 0;
    yk_mirror_process.makes_up_names = count > 0 && makes_up_names(arguments[0]);
    yk_mirror_process.is_copy = true;
    yk_mirror_lines_open();
    yk_mirror_streams_start();
    errno = 0;
    /* These are the first to be registered, so they run after all of the program's. */
    pthread_atfork(before_fork, NULL, after_fork_in_child);
    on_exit(end_process, NULL);
    at_quick_exit(end_quickly);
}

/* The same bytes in all copies, and others for each process and each call. */
YK_EXPORTED void yoke_copy_session_key(uint8_t key[YK_CALL_KEY_BYTES])
{
    struct yk_mirror_key derived = derive(FOR_SESSION, sessions++);
    memcpy(key, derived.halves, YK_CALL_KEY_BYTES);
}

/* All copies must call it at the same places, whether or not they then have to wait. */
YK_EXPORTED void yoke_copy_meet(void)
{
    struct yk_mirror_call call = yk_mirror_begin(YK_MIRROR_PROGRAM, "", NULL, 0);
    yk_mirror_process.stray_meetings += call.role == YK_MIRROR_STRAY;
    yk_mirror_pass(&call, YK_MIRROR_MEETING);
}

/* For each second that such a wait has lasted. Other threads' meetings have no place among the
 * records, so only time can tell a copy that will never come from one that is late. */
YK_EXPORTED void yoke_copy_stall(void)
{
    struct yk_mirror_record stall = {.kind = YK_MIRROR_STALL,
                                     .result = (int64_t)yk_mirror_process.stray_meetings};
    if (!yk_mirror_process.is_copy || yk_mirror_thread.is_main)
        return;
    if (yk_mirror_process.is_follower)
        yk_mirror_follower_note_stall();
    else
        yk_mirror_leader_record(&stall, NULL);
}
