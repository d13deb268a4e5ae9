/* How `yoke run` watches the copies of a replicated program, and judges how they end. */
#ifndef YK_CLI_OVERSIGHT_H
#define YK_CLI_OVERSIGHT_H

#include "base/options.h"
#include "base/orders.h"

#include <sys/types.h>

/* A reason to stop the job. One with a higher `weight` replaces another until it is `due`. */
struct yk_complaint {
    int weight; /* 0 if there is none */
    int status;
    uint64_t due;
    char text[YK_MAX_VERDICT_BYTES];
};

/* All zeros is that of a run without copies, and does nothing. */
struct yk_oversight {
    const struct yk_options *options;
    struct yk_copy_identity leader;
    const char *program;
    int line;    /* to the leader's rank; -1 once that is gone */
    int gate[2]; /* a pipe, on which the leader waits until all followers have started */
    struct yk_news news;
    size_t news_size;
    int *fates; /* by a copy's number, or -1 */
    uint32_t started_count, ended_count, first_ended;
    uint64_t looked_at, waited; /* for the followers' start, and then for the leader's end */
    bool is_prompted;           /* the leader has had a signal that asks it to end */
    struct yk_complaint complaint;
};

/* Once the job's ranks are up. `own_place` is this host's among the nodes, or their count. */
yk_status yk_oversight_open(struct yk_oversight *self, const struct yk_options *options,
                            const char *job, size_t own_place, const char *program,
                            struct yk_error *error);

/* In the leader's process, after it has sent its orders. */
void yk_oversight_await_followers(const struct yk_oversight *self);

/* What to sleep on, or -1; and for how many milliseconds at most, or -1. */
int yk_oversight_descriptor(const struct yk_oversight *self);
int yk_oversight_patience_ms(const struct yk_oversight *self);

/* While the leader lives. Returns whether the job must be stopped now. Shortly before that, the
 * leader is suspended. */
bool yk_oversight_look(struct yk_oversight *self, pid_t leader);

/* After the leader has exited of its own accord: gives the followers a moment to do the same, and
 * returns whether there is a complaint. */
bool yk_oversight_compare_ends(struct yk_oversight *self, int leaders_fate);

void yk_oversight_close(struct yk_oversight *self);

#endif
