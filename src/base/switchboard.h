/* A copy's calls to the rank beside it, which passes them on over MPI. The switchboard is an
 * abstract Unix stream socket, and a call begins with one struct yk_switchboard_call. */
#ifndef YK_BASE_SWITCHBOARD_H
#define YK_BASE_SWITCHBOARD_H

#include "base/copies.h"

/* "SELF,COUNT,LEADER,JOB", in the environment of every copy. */
#define YK_VARIABLE_COPY "YOKE_COPY"

/* Exported by the preloaded library, as void (uint8_t key[YK_CALL_KEY_BYTES]). */
#define YK_SYMBOL_SESSION_KEY "yoke_copy_session_key"
/* And as void (void), for a client that may wait for the other copies. */
#define YK_SYMBOL_MEET "yoke_copy_meet"
#define YK_SYMBOL_STALL "yoke_copy_stall" /* and for each second of that wait */

enum { YK_CALL_KEY_BYTES = 16, YK_JOB_NAME_SIZE = 64, YK_MAX_VERDICT_BYTES = 1000 };

struct yk_copy_identity {
    struct yk_copies copies;
    char job[YK_JOB_NAME_SIZE];
};

enum yk_call_kind {
    /* The socket becomes a stream to the caller of copy `other` that gives the same key. Bytes may
     * be written before that one has called, and those written before a close still arrive.
     * To shut down its writing side is to close it. */
    YK_CALL_LINE,
    /* A line for the user follows, up to the end of the stream. The job is stopped with it. */
    YK_CALL_VERDICT,
    /* By `yoke run` alone, to the leader's rank: orders go out, and news comes back (orders.h). */
    YK_CALL_OVERSIGHT,
};

struct yk_switchboard_call {
    uint32_t kind, other;
    uint8_t key[YK_CALL_KEY_BYTES];
};

/* Returns false in a process that is no copy. */
bool yk_copy_identify(struct yk_copy_identity *identity);

/* Sets this process's variable. */
void yk_copy_export(const struct yk_copy_identity *identity);

/* The abstract name of a copy's switchboard, and that of the door where its links are dialled. */
void yk_switchboard_name(const struct yk_copy_identity *identity, char *name, unsigned size);
void yk_copy_door_name(const struct yk_copy_identity *identity, char *name, unsigned size);

/* A blocking, close-on-exec socket on which the call has been made; or -1, with errno set. */
int yk_switchboard_call(const struct yk_copy_identity *identity,
                        const struct yk_switchboard_call *call);

/* Stops the job with "cause; cure", and waits to be killed. Returns only if the job has gone. */
void yk_switchboard_stop_job(const struct yk_copy_identity *identity, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

#endif
