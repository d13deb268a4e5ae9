/* Starting programs. Each copy starts its own, and hands it its lineage in the environment. */
#include "mirror/call.h"
#include "mirror/leader.h"

#include "base/alloc.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define PRELOAD "LD_PRELOAD"

/* The first three variables are ours, and the rest are the program's. */
enum { OWN_VARIABLES = 3 };

static const char *value_in(const char *variable, const char *name)
{
    size_t size = strlen(name);
    return strncmp(variable, name, size) == 0 && variable[size] == '=' ? variable + size + 1 : NULL;
}

static char *preload_with(const char *others)
{
    Dl_info own = {.dli_fname = ""};
    dladdr(&yk_mirror_process, &own);
    if (strstr(others, own.dli_fname))
        return yk_format(PRELOAD "=%s", others);
    return yk_format(PRELOAD "=%s%s%s", own.dli_fname, *others ? ":" : "", others);
}

/* A program that has cleared the environment must still not run unmirrored in every copy. */
static char **make_environment(char *const *given)
{
    size_t count = 0, kept = OWN_VARIABLES;
    while (given && given[count])
        count++;
    char **made = yk_alloc_array(count + OWN_VARIABLES + 1, sizeof *made);
    const char *preload = "";
    for (size_t i = 0; i < count; i++) {
        if (value_in(given[i], PRELOAD))
            preload = value_in(given[i], PRELOAD);
        else if (!value_in(given[i], YK_VARIABLE_COPY) && !value_in(given[i], YK_VARIABLE_LINEAGE))
            made[kept++] = given[i];
    }
    const struct yk_copy_identity *identity = &yk_mirror_process.identity;
    struct yk_mirror_key key = yk_mirror_descend();
    made[0] = yk_format(YK_VARIABLE_COPY "=%u,%u,%u,%s", identity->copies.self,
                        identity->copies.count, identity->copies.leader, identity->job);
    made[1] =
        yk_format(YK_VARIABLE_LINEAGE "=%016" PRIx64 "%016" PRIx64, key.halves[0], key.halves[1]);
    made[2] = preload_with(preload);
    return made;
}

static void free_environment(char **environment)
{
    for (size_t i = 0; i < OWN_VARIABLES; i++)
        free(environment[i]);
    free(environment);
}

static _Noreturn void miss_program(const char *path)
{
    yk_mirror_stop("copy %u cannot run %.300s: %m; put it at the same path on every host",
                   yk_mirror_process.identity.copies.self, path);
}

static int become(const void *caller, bool searches, const char *path, char *const *arguments,
                  char *const *given);

YK_WRAP(int, execve, (const char *path, char *const *arguments, char *const *environment))
{
    return become(YK_CALLER, false, path, arguments, environment);
}

YK_WRAP(int, execvpe, (const char *path, char *const *arguments, char *const *environment))
{
    return become(YK_CALLER, true, path, arguments, environment);
}

/* The leader's lines close if its exec succeeds. If not, a second record says so. */
static int become(const void *caller, bool searches, const char *path, char *const *arguments,
                  char *const *given)
{
    __typeof__(&yk_wrapped_execve) real = searches ? YK_NEXT(execvpe) : YK_NEXT(execve);
    struct yk_mirror_call call = yk_mirror_begin_change(caller, "exec", path, 0);
    if (call.role == YK_MIRROR_ASIDE)
        return real(path, arguments, given);
    char **environment = make_environment(given);
    yk_mirror_agree(&call, 0, NULL, 0);
    if (call.role == YK_MIRROR_LEAD) {
        yk_mirror_leader_flush();
        real(path, arguments, environment);
    }
    if (!yk_mirror_agree_failure(&call)) {
        real(path, arguments, environment);
        miss_program(path);
    }
    free_environment(environment);
    return -1;
}

YK_WRAP(int, execv, (const char *path, char *const *arguments))
{
    return become(YK_CALLER, false, path, arguments, environ);
}

YK_WRAP(int, execvp, (const char *path, char *const *arguments))
{
    return become(YK_CALLER, true, path, arguments, environ);
}

static int become_by_list(const void *caller, bool searches, bool has_environment, const char *path,
                          char *first, va_list rest)
{
    va_list counted;
    va_copy(counted, rest);
    size_t count = 1;
    for (char *argument = first; argument; argument = va_arg(counted, char *))
        count++;
    va_end(counted);
    char *arguments[count];
    for (size_t i = 0; i < count; i++)
        arguments[i] = i == 0 ? first : va_arg(rest, char *);
    return become(caller, searches, path, arguments,
                  has_environment ? va_arg(rest, char **) : environ);
}

#define BECOMES_BY_LIST(name, searches, has_environment)                                           \
    YK_WRAP(int, name, (const char *path, char *first, ...))                                       \
    {                                                                                              \
        va_list rest;                                                                              \
        va_start(rest, first);                                                                     \
        int result = become_by_list(YK_CALLER, searches, has_environment, path, first, rest);      \
        va_end(rest);                                                                              \
        return result;                                                                             \
    }

BECOMES_BY_LIST(execl, false, false)
BECOMES_BY_LIST(execlp, true, false)
BECOMES_BY_LIST(execle, false, true)

#define SPAWNS(name)                                                                               \
    YK_WRAP(int, name,                                                                             \
            (pid_t * child, const char *path, const posix_spawn_file_actions_t *actions,           \
             const posix_spawnattr_t *attributes, char *const *arguments, char *const *given))     \
    {                                                                                              \
        return spawn(yk_mirror_begin_change(YK_CALLER, #name, path, 0), YK_NEXT(name), child,      \
                     actions, attributes, arguments, given);                                       \
    }

static int spawn(struct yk_mirror_call call, __typeof__(&posix_spawn) real, pid_t *child,
                 const posix_spawn_file_actions_t *actions, const posix_spawnattr_t *attributes,
                 char *const *arguments, char *const *given)
{
    if (call.role == YK_MIRROR_ASIDE)
        return real(child, call.path, actions, attributes, arguments, given);
    char **environment = make_environment(given);
    int failure = YK_UNLESS_FOLLOWING(
        &call, real(child, call.path, actions, attributes, arguments, environment));
    failure = (int)yk_mirror_agree(&call, failure, NULL, 0);
    if (!failure && yk_mirror_follows(&call)) {
        errno = real(child, call.path, actions, attributes, arguments, environment);
        if (errno)
            miss_program(call.path);
    }
    free_environment(environment);
    return failure;
}

SPAWNS(posix_spawn)
SPAWNS(posix_spawnp)

/* libc carries out the action from within, so a follower's must already name the stand-in. */
YK_WRAP(int, posix_spawn_file_actions_addopen,
        (posix_spawn_file_actions_t * actions, int file, const char *path, int flags, mode_t mode))
{
    if (yk_mirror_process.is_follower && yk_mirror_role_of(YK_CALLER) != YK_MIRROR_ASIDE) {
        path = "/dev/null";
        flags &= O_ACCMODE | O_CLOEXEC;
    }
    return YK_NEXT(posix_spawn_file_actions_addopen)(actions, file, path, flags, mode);
}
