#include "node/session.h"

#include <string.h>

static bool mentions_printf(struct yk_span text)
{
    return text.size > 0 && memmem(text.data, text.size, "printf", strlen("printf"));
}

/* Looking for output costs a system call, which most programs can be spared. Output that this
 * misses, from a name pasted together, is still forwarded before the node sleeps. */
static bool names_printf(const struct yk_build_request *request)
{
    bool found = mentions_printf(request->text) || mentions_printf(request->options);
    for (uint32_t i = 0; i < request->file_count; i++)
        found = found || mentions_printf(request->files[i].text);
    for (uint32_t i = 0; i < request->header_count; i++)
        found = found || mentions_printf(request->headers[i].text);
    return found;
}

static yk_status find_inputs(const struct yk_session *session, struct yk_build_job *job)
{
    const struct yk_build_request *request = &job->request;
    job->inputs = yk_arena_take(&job->arena, request->input_count, sizeof *job->inputs);
    for (uint32_t i = 0; i < request->input_count; i++) {
        const struct yk_program *input = yk_table_find(&session->programs, request->inputs[i]);
        if (!input || !yk_artefact_belongs_to(input->artefact, job->device))
            return YK_ERR_INVALID;
        job->inputs[i] = yk_artefact_hold(input->artefact);
        job->printing = YK_MAX(job->printing, input->printing);
    }
    return YK_OK;
}

static void finish(struct yk_session *session, struct yk_build_job *job)
{
    for (uint32_t i = 0; i < job->request.input_count && job->inputs[i]; i++)
        yk_artefact_release(job->inputs[i]);
    if (job->artefact) {
        struct yk_program *program = yk_alloc(sizeof *program);
        *program = (struct yk_program){job->artefact, job->printing};
        yk_programs_drop(session, job->request.build);
        yk_table_insert(&session->programs, job->request.build, program);
    }
    struct yk_message message = {.type = YK_MESSAGE_BUILT, .built = job->result};
    yk_session_tell(session, &message);
    yk_arena_free(&job->arena);
    free(job);
    session->open_builds--;
}

yk_status yk_programs_build(struct yk_session *session, const struct yk_message *message)
{
    if (message->build.device >= session->device_count)
        return YK_ERR_PROTOCOL;
    struct yk_build_job *job = yk_alloc(sizeof *job);
    struct yk_message kept;
    yk_message_keep(message, &job->arena, &kept);
    session->open_builds++;
    job->session = session;
    job->request = kept.build;
    job->device = session->devices[kept.build.device];
    job->printing = names_printf(&job->request) ? YK_PRINTS_LIKELY
                    : job->request.step == YK_BUILD_LOAD || job->request.step == YK_BUILD_FINISH
                        ? YK_PRINTS_PERHAPS
                        : YK_PRINTS_HARDLY;
    yk_status status = yk_status_first(yk_device_open(job->device), find_inputs(session, job));
    if (status == YK_OK)
        status = yk_builder_add(&session->worker->builder, job);
    if (status != YK_OK) {
        job->result = (struct yk_build_result){.build = job->request.build, .status = status};
        finish(session, job);
    }
    return YK_OK;
}

bool yk_programs_poll(struct yk_worker *worker)
{
    struct yk_build_job *job = yk_builder_take_finished(&worker->builder);
    if (job)
        finish(job->session, job);
    return job != NULL;
}

static void release(void *program)
{
    yk_artefact_release(((struct yk_program *)program)->artefact);
    free(program);
}

/* A launch that has not reached its driver then fails. Builds hold their inputs. */
void yk_programs_drop(struct yk_session *session, uint64_t build)
{
    struct yk_program *program = yk_table_remove(&session->programs, build);
    if (program)
        release(program);
}

void yk_programs_drop_all(struct yk_session *session)
{
    yk_table_free(&session->programs, release);
}
