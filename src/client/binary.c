#include "client/binary.h"

#include "base/alloc.h"
#include "wire/codec.h"

#include <endian.h>
#include <string.h>

/* As in PNG, these show a file that was read or written as text. */
static const uint8_t MAGIC[] = {0x89, 'Y', 'O', 'K', 'E', '\r', '\n', 0x1a};

enum { MAX_TEXTS = 1 << 16 };

bool yk_binary_is_ours(struct yk_span bytes)
{
    /* The line end is left out, so that such a file is refused here and not by a driver. */
    return bytes.size > 0 && memcmp(bytes.data, MAGIC, YK_MIN(bytes.size, strlen("?YOKE"))) == 0;
}

/* FNV-1a, which any change of one byte changes. */
uint64_t yk_binary_checksum(struct yk_span bytes)
{
    uint64_t hash = UINT64_C(0xcbf29ce484222325);
    for (size_t i = 0; i < bytes.size; i++)
        hash = (hash ^ bytes.data[i]) * UINT64_C(0x100000001b3);
    return hash;
}

static void code_texts(struct yk_codec *codec, struct yk_named_text **texts, uint32_t *count)
{
    *texts = yk_codec_array(codec, *texts, count, MAX_TEXTS, sizeof **texts);
    for (uint32_t i = 0; i < *count; i++) {
        yk_codec_span(codec, &(*texts)[i].name, SIZE_MAX);
        yk_codec_span(codec, &(*texts)[i].text, SIZE_MAX);
    }
}

static void code_contents(struct yk_codec *codec, struct yk_binary *binary)
{
    struct yk_build_request *sources = &binary->sources;
    uint32_t has_sources = binary->has_sources;
    yk_codec_small(codec, &binary->type, YK_BINARY_EXECUTABLE);
    yk_codec_small(codec, &has_sources, true);
    binary->has_sources = has_sources;
    if (has_sources) {
        yk_codec_span(codec, &sources->text, SIZE_MAX);
        yk_codec_span(codec, &sources->options, SIZE_MAX);
        yk_codec_span(codec, &sources->folder, SIZE_MAX);
        code_texts(codec, &sources->files, &sources->file_count);
        code_texts(codec, &sources->headers, &sources->header_count);
    }
    code_texts(codec, &binary->of_drivers, &binary->count);
}

void yk_binary_write(const struct yk_binary *binary, struct yk_bytes *bytes)
{
    struct yk_codec codec = {.output = bytes};
    struct yk_binary copy = *binary;
    yk_bytes_append(bytes, MAGIC, sizeof MAGIC);
    yk_codec_number(&codec, &(uint64_t){YK_BINARY_VERSION}, UINT64_MAX);
    code_contents(&codec, &copy);
    uint64_t checksum = htole64(yk_binary_checksum(yk_bytes_span(bytes)));
    yk_bytes_append(bytes, &checksum, sizeof checksum);
}

static bool is_intact(struct yk_span bytes)
{
    uint64_t checksum;
    if (bytes.size <= sizeof MAGIC + sizeof checksum ||
        memcmp(bytes.data, MAGIC, sizeof MAGIC) != 0)
        return false;
    bytes.size -= sizeof checksum;
    memcpy(&checksum, bytes.data + bytes.size, sizeof checksum);
    return le64toh(checksum) == yk_binary_checksum(bytes);
}

static bool makes_sense(const struct yk_binary *binary)
{
    for (uint32_t i = 0; i < binary->count; i++)
        if (binary->of_drivers[i].text.size == 0)
            return false;
    return (binary->has_sources || binary->count > 0) &&
           (binary->type == YK_BINARY_OBJECT || binary->type == YK_BINARY_LIBRARY ||
            binary->type == YK_BINARY_EXECUTABLE);
}

yk_status yk_binary_read(struct yk_span bytes, struct yk_arena *arena, struct yk_binary *binary,
                         struct yk_error *error)
{
    static const char CURE[] = "build the program from its source again";
    if (!is_intact(bytes))
        return YK_FAIL(error, YK_ERR_INVALID, "a program's binary is cut short or damaged; %s",
                       CURE);
    struct yk_codec codec = {
        .input = {bytes.data + sizeof MAGIC, bytes.size - sizeof MAGIC - sizeof(uint64_t)},
        .arena = arena,
        .allowance = UINT64_MAX};
    uint64_t version;
    yk_codec_number(&codec, &version, UINT64_MAX);
    if (version > YK_BINARY_VERSION)
        return YK_FAIL(error, YK_ERR_INVALID,
                       "a program's binary has format %llu, and this Yoke reads up to %d; update "
                       "Yoke, or %s",
                       (unsigned long long)version, YK_BINARY_VERSION, CURE);
    struct yk_binary read = {0};
    code_contents(&codec, &read);
    if (version == 0 || codec.failed || codec.input.size > 0 || !makes_sense(&read))
        return YK_FAIL(error, YK_ERR_INVALID, "a program's binary is malformed; %s", CURE);
    read.sources.step = read.type == YK_BINARY_EXECUTABLE && read.sources.header_count == 0
                            ? YK_BUILD_WHOLE
                            : YK_BUILD_COMPILE;
    *binary = read;
    return YK_OK;
}
