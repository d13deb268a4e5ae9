#include "client/study_inquire.h"

#include "footprint/codec.h"
#include "model/extensions.h"
#include "study/probe.h"
#include "study/writing.h"
#include "wire/message.h"

#include <CL/cl.h>
#include <string.h>

/* A reply under its key, or an analysis under its encoding. */
struct yk_inquirer_memory {
    struct yk_inquirer_memory *older;
    struct yk_span key;
    struct yk_reply reply;
    struct yk_analysis analysis;
};

static struct yk_inquirer_memory *recall(struct yk_inquirer_memory *memory, struct yk_span key)
{
    while (memory && (memory->key.size != key.size ||
                      (key.data && memcmp(memory->key.data, key.data, key.size) != 0)))
        memory = memory->older;
    return memory;
}

static struct yk_inquirer_memory *remember(struct yk_inquirer *inquirer,
                                           struct yk_inquirer_memory **list, struct yk_span key)
{
    struct yk_inquirer_memory *memory = yk_arena_take(&inquirer->arena, 1, sizeof *memory);
    memory->older = *list;
    memory->key = yk_arena_copy(&inquirer->arena, key);
    return *list = memory;
}

/* Of the copies of a replicated program, only the leader has a cache and runs the analyser. */
static struct yk_span as_the_leader_has(struct yk_inquirer *inquirer, struct yk_span bytes)
{
    yk_client_lock(inquirer->client);
    bytes = yk_client_share(inquirer->client, bytes, &inquirer->arena);
    yk_client_unlock(inquirer->client);
    return bytes;
}

static bool find_reply(struct yk_inquirer *inquirer, struct yk_span key, struct yk_reply *reply)
{
    const struct yk_inquirer_memory *memory = recall(inquirer->replies, key);
    struct yk_span bytes;
    if (memory) {
        *reply = memory->reply;
        return true;
    }
    if (!yk_cache_find(inquirer->cache, key, &inquirer->arena, &bytes))
        bytes = (struct yk_span){0};
    if (!yk_reply_decode(as_the_leader_has(inquirer, bytes), &inquirer->arena, reply))
        return false;
    remember(inquirer, &inquirer->replies, key)->reply = *reply;
    return true;
}

/* What went wrong is kept for the other devices, but not for the next run. */
static void keep_reply(struct yk_inquirer *inquirer, struct yk_span key,
                       const struct yk_reply *reply)
{
    remember(inquirer, &inquirer->replies, key)->reply = *reply;
    if (reply->kind != YK_REPLY_ANALYSIS && reply->kind != YK_REPLY_QUESTIONS)
        return;
    struct yk_bytes bytes = {0};
    yk_reply_encode(reply, &bytes);
    yk_cache_store(inquirer->cache, key, yk_bytes_span(&bytes));
    yk_bytes_free(&bytes);
}

static struct yk_reply inquire(struct yk_inquirer *inquirer, const struct yk_inquiry *inquiry)
{
    struct yk_bytes key = {0};
    struct yk_reply reply;
    yk_write(&key, "%s", inquirer->analyser.identity);
    size_t start = yk_bytes_size(&key);
    yk_inquiry_encode(inquiry, &key);
    if (!find_reply(inquirer, yk_bytes_span(&key), &reply)) {
        struct yk_span encoded = {yk_bytes_data(&key) + start, yk_bytes_size(&key) - start};
        struct yk_span answer = {0};
        if (yk_client_leads(inquirer->client))
            answer = yk_analyser_ask(&inquirer->analyser, encoded, &inquirer->arena);
        if (!yk_reply_decode(as_the_leader_has(inquirer, answer), &inquirer->arena, &reply))
            reply = (struct yk_reply){.kind = YK_REPLY_MISHAP, .text = "the job has ended"};
        keep_reply(inquirer, yk_bytes_span(&key), &reply);
    }
    yk_bytes_free(&key);
    return reply;
}

static bool build_probe(struct yk_client *client, const struct yk_client_device *device,
                        struct yk_span source, const char *options, struct yk_macros macros)
{
    struct yk_build_request request = {.step = YK_BUILD_WHOLE,
                                       .text = source,
                                       .options = yk_span_of_text(options),
                                       .folder = yk_span_of_text("/")};
    bool is_whole = false;
    yk_client_lock(client);
    struct yk_build *build = yk_client_build(client, device, request);
    yk_client_wait_for_build(client, build);
    for (uint32_t i = 0; build->result.status == YK_OK && i < build->result.kernel_count; i++)
        is_whole |= yk_probe_hear(
            macros, yk_answers_text(&build->result.kernels[i].answers, CL_KERNEL_FUNCTION_NAME));
    yk_client_release_build(client, build);
    yk_client_flush(client);
    yk_client_unlock(client);
    return is_whole;
}

static void guess(const struct yk_client_device *device, struct yk_macros macros)
{
    const char *extensions = yk_answers_text(&device->answers, CL_DEVICE_EXTENSIONS);
    for (struct yk_macro *macro = macros.items; macro < macros.items + macros.count; macro++) {
        if (yk_probe_settle(&device->answers, (struct yk_macros){1, macro}))
            continue;
        macro->is_defined = yk_extensions_have(extensions, macro->name);
        macro->value = macro->is_defined && macro->needs_value;
    }
}

/* Returns the questions with their answers, or a mishap. */
static struct yk_reply answer(struct yk_inquirer *inquirer, const struct yk_client_device *device,
                              struct yk_reply reply, bool *is_guessed)
{
    struct yk_macros *macros = &reply.macros;
    struct yk_span asked = {(const uint8_t *)macros->items, macros->count * sizeof *macros->items};
    macros->items = (struct yk_macro *)yk_arena_copy(&inquirer->arena, asked).data;
    if (yk_probe_settle(&device->answers, *macros))
        return reply;

    struct yk_bytes key = {0};
    yk_probe_write(*macros, &key);
    size_t source_size = yk_bytes_size(&key);
    yk_write(&key, "yoke " YOKE_VERSION " options %s\n", reply.text);
    yk_probe_describe_compiler(&device->answers, &key);
    struct yk_reply known;
    if (find_reply(inquirer, yk_bytes_span(&key), &known)) {
        reply = known;
    } else if (is_guessed) {
        guess(device, *macros);
        *is_guessed = true;
    } else if (build_probe(inquirer->client, device,
                           (struct yk_span){yk_bytes_data(&key), source_size}, reply.text,
                           *macros)) {
        keep_reply(inquirer, yk_bytes_span(&key), &reply);
    } else {
        reply = (struct yk_reply){
            .kind = YK_REPLY_MISHAP,
            .text = "the device's compiler gave no integer for a macro that the program uses"};
    }
    yk_bytes_free(&key);
    return reply;
}

static const struct yk_analysis *fail(struct yk_inquirer *inquirer, const char *failure)
{
    struct yk_analysis *analysis = yk_arena_take(&inquirer->arena, 1, sizeof *analysis);
    analysis->failure = failure;
    return analysis;
}

static const struct yk_analysis *decode(struct yk_inquirer *inquirer, struct yk_span bytes)
{
    struct yk_inquirer_memory *memory = recall(inquirer->analyses, bytes);
    if (memory)
        return &memory->analysis;
    memory = remember(inquirer, &inquirer->analyses, bytes);
    if (!yk_analysis_decode(bytes, &inquirer->arena, &memory->analysis))
        memory->analysis = (struct yk_analysis){.failure = YK_ANALYSER_OTHER_VERSION};
    return &memory->analysis;
}

/* No driver gets a larger one either. */
static bool fits(const struct yk_build_request *sources)
{
    size_t bytes = sources->text.size + sources->options.size;
    for (uint32_t i = 0; i < sources->header_count; i++)
        bytes += sources->headers[i].name.size + sources->headers[i].text.size;
    return bytes <= YK_WIRE_MAX_TEXT_BYTES && sources->header_count <= YK_WIRE_MAX_ITEMS;
}

const struct yk_analysis *yk_inquirer_analyse(struct yk_inquirer *inquirer,
                                              const struct yk_client_device *device,
                                              bool *is_guessed)
{
    if (!fits(inquirer->sources))
        return fail(inquirer, "the program is too large to analyse");
    if (!yk_answers_number(&device->answers, CL_DEVICE_ENDIAN_LITTLE, 1))
        return fail(inquirer, "the device is big-endian");
    struct yk_inquiry inquiry = {
        .sources = *inquirer->sources,
        .address_bits =
            yk_answers_number(&device->answers, CL_DEVICE_ADDRESS_BITS, 64) == 32 ? 32 : 64};
    for (int round = 0; round < YK_INQUIRY_MAX_ROUNDS; round++) {
        struct yk_reply reply = inquire(inquirer, &inquiry);
        if (reply.kind == YK_REPLY_ANALYSIS)
            return decode(inquirer, reply.analysis);
        if (reply.kind == YK_REPLY_QUESTIONS)
            reply = answer(inquirer, device, reply, is_guessed);
        if (reply.kind == YK_REPLY_ABSENT)
            inquirer->absence = reply.text;
        if (reply.kind != YK_REPLY_QUESTIONS)
            return fail(inquirer, reply.text);
        inquiry.macros = reply.macros;
    }
    return fail(inquirer, "each of the device's macros that the program tests leads to another");
}

void yk_inquirer_free(struct yk_inquirer *inquirer)
{
    yk_arena_free(&inquirer->arena);
    free(inquirer->cache);
}
