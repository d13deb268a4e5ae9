#include "base/file.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

enum { PIECE_BYTES = 64 * 1024 };

bool yk_file_write(const char *path, struct yk_span bytes)
{
    FILE *file = fopen(path, "we");
    if (!file)
        return false;
    bool is_written = bytes.size == 0 || fwrite(bytes.data, bytes.size, 1, file) == 1;
    return fclose(file) == 0 && is_written;
}

struct yk_span yk_file_read(const char *path, struct yk_arena *arena)
{
    struct yk_bytes bytes = {0};
    int file = open(path, O_RDONLY | O_CLOEXEC);
    for (ssize_t count;
         file >= 0 && (count = read(file, yk_bytes_reserve(&bytes, PIECE_BYTES), PIECE_BYTES)) > 0;)
        bytes.end += (size_t)count;
    if (file >= 0)
        close(file);
    struct yk_span copy = yk_arena_copy(arena, yk_bytes_span(&bytes));
    yk_bytes_free(&bytes);
    return copy;
}
