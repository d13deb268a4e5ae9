/* The binaries that programs get from Yoke: the drivers' own, with the source that they came from.
 * docs/binaries.md gives the format. */
#ifndef YK_CLIENT_BINARY_H
#define YK_CLIENT_BINARY_H

#include "base/arena.h"
#include "model/build.h"

enum { YK_BINARY_VERSION = 1 };

/* OpenCL's numbers. */
enum yk_binary_type { YK_BINARY_OBJECT = 1, YK_BINARY_LIBRARY = 2, YK_BINARY_EXECUTABLE = 4 };

struct yk_binary {
    uint32_t type;
    bool has_sources;
    struct yk_build_request sources; /* the text, options, folder, files and headers */
    uint32_t count;
    struct yk_named_text *of_drivers; /* each named by its kind of device */
};

/* Whether the bytes begin as Yoke's binaries do, as far as they go. Others may be a driver's. */
bool yk_binary_is_ours(struct yk_span bytes);

/* `bytes` must be empty. */
void yk_binary_write(const struct yk_binary *binary, struct yk_bytes *bytes);

/* The result points into `bytes` and `arena`. */
yk_status yk_binary_read(struct yk_span bytes, struct yk_arena *arena, struct yk_binary *binary,
                         struct yk_error *error);

/* What the last 8 bytes of a binary hold, of all that come before them. */
uint64_t yk_binary_checksum(struct yk_span bytes);

#endif
