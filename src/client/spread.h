/* What the client needs to know to divide commands among the members of the spanning device, or to
 * narrow a launch to the bytes that it touches. Every call needs the client's lock. */
#ifndef YK_CLIENT_SPREAD_H
#define YK_CLIENT_SPREAD_H

#include "client/study.h"

struct yk_span_member {
    struct yk_client_device *device;
    struct yk_strength strength;
    uint64_t memory, largest; /* what it can hold in all, and in one allocation */
};

/* Once, before the first job that has `lanes`. The best member comes first. */
void yk_client_form_span(struct yk_client *client, const struct yk_span_member *members,
                         uint32_t count);

/* A kernel on one device. */
struct yk_ingredient {
    const struct yk_client_device *device;
    struct yk_build *build; /* NULL on a member that lacks the kernel */
    uint32_t kernel;
};

/* How a kernel runs: on each member, or on one ordinary device. The first build has it in `recipes`
 * from now on, and it lasts as long as that. Waits for the analysis. `study` may be NULL. */
struct yk_recipe *yk_client_make_recipe(struct yk_client *client, struct yk_study *study,
                                        const struct yk_ingredient *ingredients, uint32_t count);

#endif
