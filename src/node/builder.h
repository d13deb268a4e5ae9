/* A thread that runs builds, one at a time, so that the node goes on serving meanwhile. */
#ifndef YK_NODE_BUILDER_H
#define YK_NODE_BUILDER_H

#include "base/list.h"
#include "device/device.h"

#include <pthread.h>
#include <stdatomic.h>

/* Whether a program's kernels print. A binary may hide the name of the function. */
enum yk_printing { YK_PRINTS_HARDLY, YK_PRINTS_PERHAPS, YK_PRINTS_LIKELY };

/* The builder's from yk_builder_add until it is taken again. */
struct yk_build_job {
    struct yk_list_node in_builder;
    struct yk_arena arena; /* all that the members point to */
    struct yk_session *session;
    struct yk_device *device;
    struct yk_build_request request;
    struct yk_artefact **inputs;
    enum yk_printing printing;
    struct yk_build_result result;
    struct yk_artefact *artefact;
};

struct yk_builder {
    pthread_mutex_t mutex;
    pthread_cond_t has_work;
    struct yk_list waiting, finished;
    atomic_size_t finished_count;
    struct yk_include_tree *tree; /* of the build under way */
    bool is_running, is_abandoned;
    int waker;
};

/* `waker` is an eventfd, written whenever a job finishes. */
void yk_builder_init(struct yk_builder *builder, int waker);
yk_status yk_builder_add(struct yk_builder *builder, struct yk_build_job *job);
struct yk_build_job *yk_builder_take_finished(struct yk_builder *builder);

/* Removes the files of a build under way, without waiting for it, before the process ends. */
void yk_builder_abandon(struct yk_builder *builder);

#endif
