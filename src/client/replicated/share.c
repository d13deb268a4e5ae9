/* What the client itself finds on the leader's machine, and the other copies take from there. */
#include "client/replicated/replicated.h"

#include "client/includes.h"
#include "wire/codec.h"

bool yk_client_leads(const struct yk_client *client)
{
    return !client->replicated || yk_replicated_leads(client->replicated);
}

struct yk_span yk_client_share(struct yk_client *client, struct yk_span bytes,
                               struct yk_arena *arena)
{
    struct yk_replicated *self = client->replicated;
    if (!self || self->neighbour_count == 0)
        return bytes;
    if (yk_replicated_leads(self))
        yk_news_add_shared(client, bytes);
    yk_round_hold(client, (struct yk_goal){.call = YK_CALL_SHARE});
    if (!yk_replicated_leads(self))
        bytes = yk_arena_copy(arena, yk_bytes_span(&self->shared));
    yk_bytes_free(&self->shared);
    return bytes;
}

static uint64_t mix_texts(uint64_t hash, const struct yk_named_text *texts, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        hash = yk_mix_bytes(yk_mix_bytes(hash, texts[i].name), texts[i].text);
    return hash;
}

uint64_t yk_replicated_mix_build(const struct yk_build_request *request)
{
    uint64_t hash = yk_mix(yk_mix(request->step, request->is_il), request->device);
    hash = yk_mix_bytes(yk_mix_bytes(hash, request->text), request->options);
    hash = mix_texts(hash, request->files, request->file_count);
    for (uint32_t i = 0; i < request->input_count; i++)
        hash = yk_mix(hash, request->inputs[i]);
    for (uint32_t i = 0; i < request->constants.count; i++)
        hash = yk_mix_bytes(hash, request->constants.items[i].value);
    return mix_texts(hash, request->headers, request->header_count);
}

/* A reader gets memory from malloc, with a zero byte after the bytes. */
static void *code_bytes(struct yk_codec *codec, void *bytes, size_t *size)
{
    struct yk_span span = {bytes, *size};
    yk_codec_span(codec, &span, SIZE_MAX);
    *size = span.size;
    return codec->output ? bytes : yk_duplicate(span.data, span.size);
}

static void code_text(struct yk_codec *codec, char **text)
{
    size_t size = *text ? strlen(*text) : 0;
    *text = code_bytes(codec, *text, &size);
}

static void code_files(struct yk_codec *codec, struct yk_source_file **files, size_t *count)
{
    uint64_t number = *count;
    yk_codec_number(codec, &number, codec->output ? UINT64_MAX : codec->input.size);
    *count = number;
    if (!codec->output)
        *files = yk_alloc_array(number, sizeof **files);
    for (struct yk_source_file *file = *files; number-- > 0; file++) {
        code_text(codec, &file->path);
        file->bytes = code_bytes(codec, file->bytes, &file->size);
    }
}

static void code_sources(struct yk_codec *codec, yk_status *status, struct yk_sources *sources,
                         struct yk_error *error)
{
    yk_codec_status(codec, status);
    if (*status != YK_OK) {
        struct yk_span text = yk_span_of_text(codec->output ? error->text : "");
        yk_codec_span(codec, &text, sizeof error->text);
        if (!codec->output)
            yk_error_set(error, "%.*s", (int)text.size, (const char *)text.data);
        return;
    }
    sources->text = code_bytes(codec, sources->text, &sources->text_size);
    code_text(codec, &sources->options);
    code_text(codec, &sources->folder);
    code_files(codec, &sources->files, &sources->file_count);
    code_files(codec, &sources->headers, &sources->header_count);
}

yk_status yk_client_gather_sources(struct yk_client *client, struct yk_span text,
                                   const char *options, const struct yk_span *headers,
                                   size_t header_count, struct yk_sources *sources,
                                   struct yk_error *error)
{
    bool leads = yk_client_leads(client);
    *sources = (struct yk_sources){0};
    yk_status status =
        leads ? yk_includes_gather(text, options, headers, header_count, sources, error) : YK_OK;
    if (!client->replicated)
        return status;
    struct yk_bytes gathered = {0};
    struct yk_arena arena = {0};
    if (leads)
        code_sources(&(struct yk_codec){.output = &gathered}, &status, sources, error);
    uint64_t hash = yk_mix_bytes(yk_mix_bytes(0, text), yk_span_of_text(options));
    for (size_t i = 0; i < header_count; i++)
        hash = yk_mix_bytes(hash, headers[i]);
    struct yk_label label = {.call = YK_CALL_BUILD};
    yk_client_lock(client);
    /* A copy that has another text must not go on with the leader's. */
    if (yk_replicated_admits(client, label))
        yk_trail_add(&client->replicated->trail, label, hash);
    struct yk_codec reader = {.input = yk_client_share(client, yk_bytes_span(&gathered), &arena)};
    yk_client_unlock(client);
    if (!leads)
        code_sources(&reader, &status, sources, error);
    yk_arena_free(&arena);
    yk_bytes_free(&gathered);
    return status;
}
