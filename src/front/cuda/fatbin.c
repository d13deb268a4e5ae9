#include "front/cuda/fatbin.h"

#include <lz4.h>
#include <stdbool.h>
#include <string.h>
#include <zstd.h>

#define MAGIC 0xba55ed50U
enum { PTX = 1, PACKED_BY_LZ4 = 0x2000, PACKED_BY_ZSTD = 0x8000, LONGEST_TEXT = 256 << 20 };

struct header {
    uint32_t magic;
    uint16_t version, header_size;
    uint64_t size;
};

struct entry {
    uint16_t kind, version;
    uint32_t header_size;
    uint64_t size;
    uint32_t packed_size, options_offset;
    uint16_t minor, major;
    uint32_t architecture, name_offset, name_size;
    uint64_t flags, reserved, unpacked_size;
};

uint64_t yk_fatbin_size(const uint8_t *header)
{
    struct header it;
    memcpy(&it, header, sizeof it);
    return it.magic == MAGIC && it.header_size == sizeof it && it.size < UINT64_MAX / 2
               ? sizeof it + it.size
               : 0;
}

static bool unpack(const struct entry *entry, const uint8_t *packed, struct yk_bytes *text)
{
    if (!(entry->flags & (PACKED_BY_LZ4 | PACKED_BY_ZSTD))) {
        yk_bytes_append(text, packed, entry->size);
        return true;
    }
    size_t size = entry->unpacked_size;
    if (entry->packed_size > entry->size || entry->packed_size > LONGEST_TEXT ||
        size > LONGEST_TEXT)
        return false;
    char *room = (char *)yk_bytes_reserve(text, size + 1);
    size_t given = entry->flags & PACKED_BY_ZSTD
                       ? ZSTD_decompress(room, size, packed, entry->packed_size)
                       : (size_t)LZ4_decompress_safe((const char *)packed, room,
                                                     (int)entry->packed_size, (int)size);
    text->end += given == size ? size : 0;
    return given == size;
}

yk_status yk_fatbin_find_ptx(struct yk_span container, struct yk_bytes *text,
                             struct yk_error *error)
{
    struct entry entry, best = {0};
    const uint8_t *payload = NULL;
    for (size_t at = sizeof(struct header); at + sizeof entry <= container.size;
         at += entry.header_size + entry.size) {
        memcpy(&entry, container.data + at, sizeof entry);
        size_t left = container.size - at;
        if (entry.header_size < sizeof entry || entry.header_size > left ||
            entry.size > left - entry.header_size)
            return YK_FAIL(error, YK_ERR_INVALID,
                           "its fat binary is damaged, so no PTX can be read");
        if (entry.kind == PTX && (!payload || entry.architecture < best.architecture)) {
            best = entry;
            payload = container.data + at + entry.header_size;
        }
    }
    if (!payload)
        return YK_FAIL(error, YK_ERR_INVALID,
                       "its binary has no PTX; build it with 'yoke nvcc', or with -arch=compute_75 "
                       "and without -rdc");
    return unpack(&best, payload, text)
               ? YK_OK
               : YK_FAIL(error, YK_ERR_INVALID,
                         "its PTX cannot be unpacked; build it with --compress-mode=none");
}
