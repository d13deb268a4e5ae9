#include "study/inquiry.h"

#include "wire/codec.h"

#include <string.h>

enum { MAX_TEXTS = 65536, ALLOWANCE_BYTES = 16 << 20 };

static void code_flag(struct yk_codec *codec, bool *flag)
{
    uint32_t number = *flag;
    yk_codec_small(codec, &number, 1);
    *flag = number;
}

static void code_string(struct yk_codec *codec, const char **string)
{
    struct yk_span span = yk_span_of_text(*string);
    yk_codec_span(codec, &span, YK_INQUIRY_MAX_BYTES);
    if (!codec->output)
        *string = (const char *)yk_arena_copy(codec->arena, span).data;
}

static void code_version(struct yk_codec *codec)
{
    uint32_t version = YK_INQUIRY_VERSION;
    yk_codec_small(codec, &version, UINT32_MAX);
    codec->failed |= version != YK_INQUIRY_VERSION;
}

/* A name goes into the source of a probe, where it must be one token. */
static bool is_identifier(const char *name)
{
    for (const char *at = name; *at; at++) {
        bool is_letter = (*at >= 'a' && *at <= 'z') || (*at >= 'A' && *at <= 'Z') || *at == '_' ||
                         *at == '$' || (unsigned char)*at >= 0x80;
        if (!is_letter && (at == name || *at < '0' || *at > '9'))
            return false;
    }
    return *name != '\0';
}

static void code_macros(struct yk_codec *codec, struct yk_macros *macros)
{
    macros->items = yk_codec_array(codec, macros->items, &macros->count, YK_INQUIRY_MAX_MACROS,
                                   sizeof *macros->items);
    for (uint32_t i = 0; i < macros->count; i++) {
        struct yk_macro macro = macros->items[i];
        code_string(codec, &macro.name);
        code_flag(codec, &macro.needs_value);
        code_flag(codec, &macro.is_defined);
        code_flag(codec, &macro.is_unsigned);
        yk_codec_number(codec, &macro.value, UINT64_MAX);
        codec->failed |= !is_identifier(macro.name);
        if (!codec->output)
            macros->items[i] = macro;
    }
}

static void code_texts(struct yk_codec *codec, struct yk_named_text **texts, uint32_t *count)
{
    *texts = yk_codec_array(codec, *texts, count, MAX_TEXTS, sizeof **texts);
    for (uint32_t i = 0; i < *count; i++) {
        yk_codec_span(codec, &(*texts)[i].name, YK_INQUIRY_MAX_BYTES);
        yk_codec_span(codec, &(*texts)[i].text, YK_INQUIRY_MAX_BYTES);
    }
}

static void code_inquiry(struct yk_codec *codec, struct yk_inquiry *inquiry)
{
    struct yk_build_request *sources = &inquiry->sources;
    code_version(codec);
    yk_codec_small(codec, &inquiry->address_bits, 64);
    code_flag(codec, &inquiry->has_no_device);
    code_macros(codec, &inquiry->macros);
    yk_codec_span(codec, &sources->options, YK_INQUIRY_MAX_BYTES);
    yk_codec_span(codec, &sources->folder, YK_INQUIRY_MAX_BYTES);
    yk_codec_span(codec, &sources->text, YK_INQUIRY_MAX_BYTES);
    code_texts(codec, &sources->files, &sources->file_count);
    code_texts(codec, &sources->headers, &sources->header_count);
}

static void code_reply(struct yk_codec *codec, struct yk_reply *reply)
{
    uint32_t kind = reply->kind;
    code_version(codec);
    yk_codec_small(codec, &kind, YK_REPLY_ABSENT);
    reply->kind = (enum yk_reply_kind)kind;
    code_string(codec, &reply->text);
    code_macros(codec, &reply->macros);
    yk_codec_span(codec, &reply->analysis, YK_INQUIRY_MAX_BYTES);
}

void yk_inquiry_encode(const struct yk_inquiry *inquiry, struct yk_bytes *output)
{
    struct yk_inquiry copy = *inquiry;
    code_inquiry(&(struct yk_codec){.output = output}, &copy);
}

void yk_reply_encode(const struct yk_reply *reply, struct yk_bytes *output)
{
    struct yk_reply copy = *reply;
    code_reply(&(struct yk_codec){.output = output}, &copy);
}

bool yk_inquiry_decode(struct yk_span input, struct yk_arena *arena, struct yk_inquiry *inquiry)
{
    struct yk_codec codec = {.input = input, .arena = arena, .allowance = ALLOWANCE_BYTES};
    *inquiry = (struct yk_inquiry){0};
    code_inquiry(&codec, inquiry);
    return !codec.failed && codec.input.size == 0;
}

bool yk_reply_decode(struct yk_span input, struct yk_arena *arena, struct yk_reply *reply)
{
    struct yk_codec codec = {.input = input, .arena = arena, .allowance = ALLOWANCE_BYTES};
    *reply = (struct yk_reply){0};
    code_reply(&codec, reply);
    return !codec.failed && codec.input.size == 0;
}
