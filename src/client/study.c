#include "client/study.h"

#include "base/alloc.h"

struct yk_study {
    uint32_t references;
    struct yk_build_request sources;
    struct yk_arena arena;
};

static struct yk_named_text *copy_texts(struct yk_arena *arena, const struct yk_named_text *texts,
                                        uint32_t count)
{
    struct yk_named_text *copies = yk_arena_take(arena, count, sizeof *copies);
    for (uint32_t i = 0; i < count; i++)
        copies[i] = (struct yk_named_text){yk_arena_copy(arena, texts[i].name),
                                           yk_arena_copy(arena, texts[i].text)};
    return copies;
}

struct yk_study *yk_study_create(const struct yk_build_request *request)
{
    struct yk_study *study = yk_alloc(sizeof *study);
    struct yk_arena *arena = &study->arena;
    study->references = 1;
    study->sources = (struct yk_build_request){
        .step = request->step,
        .text = yk_arena_copy(arena, request->text),
        .options = yk_arena_copy(arena, request->options),
        .folder = yk_arena_copy(arena, request->folder),
        .file_count = request->file_count,
        .header_count = request->header_count,
        .files = copy_texts(arena, request->files, request->file_count),
        .headers = copy_texts(arena, request->headers, request->header_count)};
    return study;
}

struct yk_study *yk_study_hold(struct yk_study *study)
{
    study->references++;
    return study;
}

void yk_study_release(struct yk_client *client, struct yk_study *study)
{
    (void)client;
    if (!study || --study->references > 0)
        return;
    yk_arena_free(&study->arena);
    free(study);
}

const struct yk_build_request *yk_study_sources(const struct yk_study *study)
{
    return &study->sources;
}

void yk_study_begin(struct yk_client *client, struct yk_study *study,
                    const struct yk_client_device *device)
{
    (void)client, (void)study, (void)device;
}

const struct yk_analysis *yk_study_finish(struct yk_client *client, struct yk_study *study,
                                          const struct yk_client_device *device)
{
    static const struct yk_analysis absent = {.failure = "the analyser is not installed"};
    (void)client, (void)study, (void)device;
    return &absent;
}
