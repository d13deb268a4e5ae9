/* This process as one of a set of like ones, one in each copy. */
#ifndef YK_MIRROR_PROCESS_H
#define YK_MIRROR_PROCESS_H

#include "base/switchboard.h"

/* A key in hexadecimal; or YK_MIRROR_ALONE, in a command that only the leader runs. */
#define YK_VARIABLE_LINEAGE "YOKE_COPY_LINEAGE"
#define YK_MIRROR_ALONE "alone"

struct yk_mirror_key {
    uint64_t halves[2];
};

struct yk_mirror_process {
    bool is_copy, is_follower, has_ended;
    /* Its clocks and seeds are its own, and its calls need match only in their names. */
    bool makes_up_names;
    struct yk_copy_identity identity;
    /* Made from the parent's, so it is equal in like processes, and in no others. */
    struct yk_mirror_key lineage;
    uint64_t descendants;
    _Atomic uint64_t stray_meetings; /* on other threads than the main one */
};

struct yk_mirror_thread {
    bool is_main;
    volatile bool is_busy; /* with a record, so that a signal handler's calls must keep off */
};

extern struct yk_mirror_process yk_mirror_process;
extern _Thread_local struct yk_mirror_thread yk_mirror_thread;

/* The lineage of the next child of this process, or of the next program that it becomes. */
struct yk_mirror_key yk_mirror_descend(void);

/* Stops the job with "cause; cure". */
_Noreturn void yk_mirror_stop(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
