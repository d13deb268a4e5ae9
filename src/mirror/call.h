/* One call of the program's. The leader makes it and records the result; a follower takes that
 * result in its place. */
#ifndef YK_MIRROR_CALL_H
#define YK_MIRROR_CALL_H

#include "mirror/callers.h"
#include "mirror/process.h"
#include "mirror/record.h"
#include "mirror/wrap.h"

#include <sys/uio.h>

enum yk_mirror_role {
    YK_MIRROR_ASIDE, /* Yoke's own call, or the process is no copy */
    YK_MIRROR_STRAY, /* the program's, but it has no place in the main thread's order */
    YK_MIRROR_LEAD,
    YK_MIRROR_FOLLOW,
};

struct yk_mirror_call {
    enum yk_mirror_role role;
    const char *name, *path;
    uint64_t detail; /* of other arguments; never a descriptor or an address, which may differ */
    /* In a follower: the descriptor is a real pipe to another process or thread of this copy. */
    bool is_on_pipe;
};

static inline bool yk_mirror_follows(const struct yk_mirror_call *call)
{
    return call->role == YK_MIRROR_FOLLOW;
}

static inline bool yk_mirror_is_agreed(const struct yk_mirror_call *call)
{
    return call->role >= YK_MIRROR_LEAD;
}

static inline enum yk_mirror_role yk_mirror_role_of(const void *caller)
{
    if (!yk_mirror_process.is_copy)
        return YK_MIRROR_ASIDE;
    if (yk_mirror_range_holds(&yk_mirror_client_code, caller) ||
        !yk_mirror_caller_is_program(caller))
        return YK_MIRROR_ASIDE;
    if (!yk_mirror_thread.is_main || yk_mirror_thread.is_busy || yk_mirror_process.has_ended)
        return YK_MIRROR_STRAY;
    return yk_mirror_process.is_follower ? YK_MIRROR_FOLLOW : YK_MIRROR_LEAD;
}

/* These differ in what becomes of a stray call. This one is let through. */
static inline struct yk_mirror_call yk_mirror_begin(const void *caller, const char *name,
                                                    const char *path, uint64_t detail)
{
    return (struct yk_mirror_call){yk_mirror_role_of(caller), name, path, detail, false};
}

/* The same, for a clock or seed that temporary names are made from. */
static inline struct yk_mirror_call yk_mirror_begin_seed(const void *caller, const char *name,
                                                         const char *path, uint64_t detail)
{
    struct yk_mirror_call call = yk_mirror_begin(caller, name, path, detail);
    if (yk_mirror_process.makes_up_names)
        call.role = YK_MIRROR_ASIDE;
    return call;
}

/* Refused, unless the path is among the system's own files. */
struct yk_mirror_call yk_mirror_begin_look(const void *caller, const char *name, const char *path,
                                           uint64_t detail);

/* Refused. */
struct yk_mirror_call yk_mirror_begin_change(const void *caller, const char *name, const char *path,
                                             uint64_t detail);

/* Refused if a follower has only a stand-in for the file. */
struct yk_mirror_call yk_mirror_begin_on(const void *caller, const char *name, int file,
                                         uint64_t detail);

/* Let through, since what is written to a stand-in goes nowhere. */
struct yk_mirror_call yk_mirror_begin_write(const void *caller, const char *name, int file,
                                            uint64_t detail);

/* Returns the leader's `result`, and sets errno to the leader's. Unless the result is -1, a
 * follower's `output` gets the leader's `size` bytes; its own `size` is the room that it has. */
int64_t yk_mirror_agree(const struct yk_mirror_call *call, int64_t result, void *output,
                        size_t size);

/* The same, where the result is the number of bytes that were put in `parts`. */
int64_t yk_mirror_agree_bytes(const struct yk_mirror_call *call, int64_t result,
                              const struct iovec *parts, int count);

/* The same, for a string in a buffer of `size` bytes. Returns the leader's `is_there`. */
bool yk_mirror_agree_text(const struct yk_mirror_call *call, bool is_there, char *text,
                          size_t size);

/* The same, for a path from malloc, or NULL. */
char *yk_mirror_agree_path(const struct yk_mirror_call *call, char *path);

/* A follower gives the result that it would have if all were written. */
int64_t yk_mirror_agree_write(const struct yk_mirror_call *call, int64_t result);

/* For a call that does not return if it succeeds: returns false if the leader's did not. */
bool yk_mirror_agree_failure(const struct yk_mirror_call *call);

/* A meeting or write for whose record a follower does not wait. */
void yk_mirror_pass(const struct yk_mirror_call *call, enum yk_mirror_kind kind);

/* Stops the job. `how` goes on from the call's name, as in "on another thread". */
_Noreturn void yk_mirror_refuse(const struct yk_mirror_call *call, const char *how,
                                const char *cure);

/* Makes the real call, unless this is a follower. */
#define YK_UNLESS_FOLLOWING(call, real) (yk_mirror_follows(call) ? 0 : (real))

/* A whole wrapper, for a call that returns a number and may fill `size` bytes. `begin` is one of
 * the functions above, and `subject` its path or descriptor. */
#define YK_AGREED(type, name, parameters, arguments, begin, subject, detail, output, size)         \
    YK_WRAP(type, name, parameters)                                                                \
    {                                                                                              \
        struct yk_mirror_call call = begin(YK_CALLER, #name, subject, (uint64_t)(detail));         \
        if (!yk_mirror_is_agreed(&call))                                                           \
            return YK_CALL_NEXT(name, arguments);                                                  \
        int64_t result = YK_UNLESS_FOLLOWING(&call, (int64_t)YK_CALL_NEXT(name, arguments));       \
        return (type)yk_mirror_agree(&call, result, output, size);                                 \
    }

/* The same, where the result is the number of bytes that it put in `output`. */
#define YK_AGREED_BYTES(name, parameters, arguments, begin, subject, detail, output, size)         \
    YK_WRAP(ssize_t, name, parameters)                                                             \
    {                                                                                              \
        struct yk_mirror_call call = begin(YK_CALLER, #name, subject, (uint64_t)(detail));         \
        int64_t result = YK_UNLESS_FOLLOWING(&call, YK_CALL_NEXT(name, arguments));                \
        return yk_mirror_agree_bytes(&call, result, &(struct iovec){output, size}, 1);             \
    }

#define YK_BOTH(a, b) yk_mirror_hash_number(yk_mirror_hash_number(0, (uint64_t)(a)), (uint64_t)(b))

#endif
