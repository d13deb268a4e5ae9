#include "wire/codec.h"

#include <assert.h>

enum { MAX_NUMBER_BYTES = 10 };

static void write_number(struct yk_bytes *output, uint64_t value)
{
    uint8_t *start = output->capacity - output->end >= MAX_NUMBER_BYTES
                         ? output->memory + output->end
                         : yk_bytes_reserve(output, MAX_NUMBER_BYTES);
    uint8_t *at = start;
    for (; value >= 0x80; value >>= 7)
        *at++ = (uint8_t)(value | 0x80);
    *at++ = (uint8_t)value;
    output->end += (size_t)(at - start);
}

static uint64_t fail(struct yk_codec *codec)
{
    codec->failed = true;
    codec->input.size = 0;
    return 0;
}

static uint64_t read_number(struct yk_codec *codec, uint64_t most)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64 && codec->input.size > 0; shift += 7) {
        uint8_t digit = *codec->input.data++;
        codec->input.size--;
        if (shift == 63 && digit > 1)
            break;
        value |= (uint64_t)(digit & 0x7f) << shift;
        if (digit < 0x80)
            return value <= most ? value : fail(codec);
    }
    return fail(codec);
}

void yk_codec_number(struct yk_codec *codec, uint64_t *value, uint64_t most)
{
    if (!codec->output) {
        *value = read_number(codec, most);
        return;
    }
    assert(*value <= most);
    write_number(codec->output, *value);
}

void yk_codec_small(struct yk_codec *codec, uint32_t *value, uint32_t most)
{
    uint64_t wide = *value;
    yk_codec_number(codec, &wide, most);
    *value = (uint32_t)wide;
}

void yk_codec_status(struct yk_codec *codec, yk_status *status)
{
    uint32_t magnitude = 0u - (uint32_t)*status;
    yk_codec_small(codec, &magnitude, INT32_MAX);
    *status = -(yk_status)magnitude;
}

void yk_codec_span(struct yk_codec *codec, struct yk_span *span, size_t most)
{
    uint64_t size = span->size;
    yk_codec_number(codec, &size, most);
    if (codec->output) {
        yk_bytes_append(codec->output, span->data, span->size);
        return;
    }
    if (size > codec->input.size)
        size = fail(codec);
    *span = (struct yk_span){codec->input.data, size};
    codec->input.data += size;
    codec->input.size -= size;
}

void *yk_codec_array(struct yk_codec *codec, void *items, uint32_t *count, uint32_t most,
                     size_t item_size)
{
    yk_codec_small(codec, count, most);
    if (codec->output || *count == 0)
        return items;
    /* Every item takes a byte at least, so a short frame cannot ask for much memory. */
    uint64_t bytes = (uint64_t)*count * item_size;
    if (*count > codec->input.size || bytes > codec->allowance) {
        *count = (uint32_t)fail(codec);
        return NULL;
    }
    codec->allowance -= bytes;
    return yk_arena_take(codec->arena, *count, item_size);
}
