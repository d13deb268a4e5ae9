#include "node/builder.h"

#include "node/include_tree.h"

#include <CL/cl.h>
#include <string.h>
#include <sys/eventfd.h>

/* Compilers recurse deeply, and a thread's default stack can be far smaller than a program's. */
enum { STACK_BYTES = 64 << 20 };

void yk_builder_init(struct yk_builder *builder, int waker)
{
    *builder = (struct yk_builder){.waker = waker};
    pthread_mutex_init(&builder->mutex, NULL);
    pthread_cond_init(&builder->has_work, NULL);
}

static char *text_of(struct yk_build_job *job, struct yk_span span)
{
    return (char *)yk_arena_copy(&job->arena, span).data;
}

static yk_status enter_tree(struct yk_builder *builder, struct yk_build_job *job)
{
    const struct yk_build_request *request = &job->request;
    if (request->is_il || (request->step != YK_BUILD_WHOLE && request->step != YK_BUILD_COMPILE))
        return YK_OK;
    struct yk_sources sources = {.folder = text_of(job, request->folder),
                                 .file_count = request->file_count};
    sources.files = yk_arena_take(&job->arena, request->file_count, sizeof *sources.files);
    for (uint32_t i = 0; i < request->file_count; i++) {
        const struct yk_named_text *file = &request->files[i];
        sources.files[i] = (struct yk_source_file){text_of(job, file->name),
                                                   (uint8_t *)file->text.data, file->text.size};
    }
    struct yk_error error;
    yk_status status = yk_include_tree_enter(&sources, &builder->tree, &error);
    if (status != YK_OK)
        yk_warn("%s", error.text);
    return status;
}

static void leave_tree(struct yk_builder *builder)
{
    if (builder->tree)
        yk_include_tree_leave(builder->tree);
    builder->tree = NULL;
}

/* If not, it fails the job, with a log. */
static bool has_confined_headers(struct yk_build_job *job)
{
    for (uint32_t i = 0; i < job->request.header_count; i++) {
        const char *name = text_of(job, job->request.headers[i].name);
        if (yk_include_name_is_confined(name))
            continue;
        struct yk_error log;
        yk_error_set(&log,
                     "yoke: the header name '%.200s' leads out of the node's folder for headers; "
                     "give clCompileProgram a name that neither begins with / nor climbs with ..\n",
                     name);
        struct yk_answer *answer = yk_arena_take(&job->arena, 1, sizeof *answer);
        struct yk_span text = {(uint8_t *)log.text, strlen(log.text) + 1};
        *answer = (struct yk_answer){CL_PROGRAM_BUILD_LOG, yk_arena_copy(&job->arena, text)};
        job->result = (struct yk_build_result){.build = job->request.build,
                                               .status = CL_COMPILE_PROGRAM_FAILURE,
                                               .answers = {1, answer}};
        return false;
    }
    return true;
}

/* Called with the mutex held, which it lets go of while the compiler runs. */
static void build(struct yk_builder *builder, struct yk_build_job *job)
{
    if (!has_confined_headers(job))
        return;
    yk_status status = enter_tree(builder, job);
    if (status != YK_OK) {
        job->result = (struct yk_build_result){.build = job->request.build, .status = status};
        return;
    }
    pthread_mutex_unlock(&builder->mutex);
    job->request.text = yk_arena_copy(&job->arena, job->request.text);
    job->request.options = yk_arena_copy(&job->arena, job->request.options);
    job->artefact =
        yk_device_build(job->device, &job->request, job->inputs, &job->arena, &job->result);
    pthread_mutex_lock(&builder->mutex);
    leave_tree(builder);
}

static void *run(void *argument)
{
    struct yk_builder *builder = argument;
    pthread_mutex_lock(&builder->mutex);
    while (!builder->is_abandoned) {
        struct yk_list_node *node = yk_list_pop(&builder->waiting);
        if (!node) {
            pthread_cond_wait(&builder->has_work, &builder->mutex);
            continue;
        }
        build(builder, YK_CONTAINER_OF(node, struct yk_build_job, in_builder));
        yk_list_append(&builder->finished, node);
        builder->finished_count++;
        eventfd_write(builder->waker, 1);
    }
    pthread_mutex_unlock(&builder->mutex);
    return NULL;
}

static bool start_thread(struct yk_builder *builder)
{
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    bool started = pthread_create(&thread, &attributes, run, builder) == 0;
    pthread_attr_destroy(&attributes);
    return started;
}

yk_status yk_builder_add(struct yk_builder *builder, struct yk_build_job *job)
{
    builder->is_running = builder->is_running || start_thread(builder);
    if (!builder->is_running)
        return YK_ERR_RESOURCES;
    pthread_mutex_lock(&builder->mutex);
    yk_list_append(&builder->waiting, &job->in_builder);
    pthread_cond_signal(&builder->has_work);
    pthread_mutex_unlock(&builder->mutex);
    return YK_OK;
}

struct yk_build_job *yk_builder_take_finished(struct yk_builder *builder)
{
    if (builder->finished_count == 0)
        return NULL;
    pthread_mutex_lock(&builder->mutex);
    struct yk_list_node *node = yk_list_pop(&builder->finished);
    builder->finished_count--;
    pthread_mutex_unlock(&builder->mutex);
    return YK_CONTAINER_OF(node, struct yk_build_job, in_builder);
}

void yk_builder_abandon(struct yk_builder *builder)
{
    pthread_mutex_lock(&builder->mutex);
    builder->is_abandoned = true;
    leave_tree(builder);
    pthread_mutex_unlock(&builder->mutex);
}
