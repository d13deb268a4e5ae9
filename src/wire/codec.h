/* Reads or writes the fields of a frame, through the same calls, so that one description of a
 * message yields both ends of the wire. Numbers are base-128 varints, lowest digits first. A reader
 * that meets bad input sets `failed`, and yields zeros from then on. */
#ifndef YK_WIRE_CODEC_H
#define YK_WIRE_CODEC_H

#include "base/arena.h"
#include "base/status.h"

#include <stdbool.h>

struct yk_codec {
    struct yk_bytes *output; /* NULL in a reader */
    struct yk_span input;
    struct yk_arena *arena;
    uint64_t allowance; /* bytes that a reader may still take from the arena */
    bool failed;
};

void yk_codec_number(struct yk_codec *codec, uint64_t *value, uint64_t most);
void yk_codec_small(struct yk_codec *codec, uint32_t *value, uint32_t most);
void yk_codec_status(struct yk_codec *codec, yk_status *status);

/* What is read points into the input. */
void yk_codec_span(struct yk_codec *codec, struct yk_span *span, size_t most);

/* Codes the count of an array, whose items the caller codes next. Returns `items` in a writer, and
 * zeroed room for them in a reader. */
void *yk_codec_array(struct yk_codec *codec, void *items, uint32_t *count, uint32_t most,
                     size_t item_size);

#endif
