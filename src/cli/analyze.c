#include "cli/analyze.h"

#include "client/includes.h"
#include "footprint/codec.h"
#include "study/analyser.h"

static yk_status encode_inquiry(struct yk_span text, const char *options, struct yk_arena *arena,
                                struct yk_bytes *encoded, struct yk_error *error)
{
    struct yk_sources sources;
    yk_status status = yk_includes_gather(text, options, NULL, 0, &sources, error);
    if (status != YK_OK)
        return status;
    struct yk_named_text *files = yk_arena_take(arena, sources.file_count, sizeof *files);
    for (size_t i = 0; i < sources.file_count; i++) {
        const struct yk_source_file *file = &sources.files[i];
        files[i] = (struct yk_named_text){yk_span_of_text(file->path), {file->bytes, file->size}};
    }
    struct yk_build_request request = {.text = {(const uint8_t *)sources.text, sources.text_size},
                                       .options = yk_span_of_text(sources.options),
                                       .folder = yk_span_of_text(sources.folder),
                                       .file_count = (uint32_t)sources.file_count,
                                       .files = files};
    yk_inquiry_encode(
        &(struct yk_inquiry){.sources = request, .address_bits = 64, .has_no_device = true},
        encoded);
    yk_sources_free(&sources);
    return YK_OK;
}

yk_status yk_analyze_source(struct yk_span text, const char *options, struct yk_arena *arena,
                            struct yk_analyzed *result, struct yk_error *error)
{
    struct yk_analyser analyser;
    struct yk_bytes inquiry = {0};
    struct yk_reply reply;
    yk_status status = yk_analyser_find("/proc/self/exe", arena, &analyser, error);
    if (status == YK_OK)
        status = encode_inquiry(text, options, arena, &inquiry, error);
    if (status != YK_OK)
        return status;
    yk_reply_decode(yk_analyser_ask(&analyser, yk_bytes_span(&inquiry), arena), arena, &reply);
    yk_bytes_free(&inquiry);
    if (reply.kind != YK_REPLY_ANALYSIS)
        return YK_FAIL(error, YK_ERR_SYSTEM, "%s", reply.text);
    if (!yk_analysis_decode(reply.analysis, arena, &result->analysis))
        return YK_FAIL(error, YK_ERR_PROTOCOL, YK_ANALYSER_OTHER_VERSION);
    result->macros = reply.macros;
    result->messages = reply.text;
    return YK_OK;
}
