/* The input is read as it is, and then between a right start and a right checksum, which a short
 * run would never find. */
#include "base/alloc.h"
#include "client/binary.h"

#include <endian.h>
#include <string.h>

static void require(bool condition)
{
    if (!condition)
        abort();
}

/* What is accepted must be written in a form that is accepted, and that is written the same. */
static void read_and_write(struct yk_span input, struct yk_bytes *output)
{
    struct yk_arena arena = {0};
    struct yk_binary binary;
    struct yk_error error;
    if (yk_binary_read(input, &arena, &binary, &error) == YK_OK) {
        require(yk_binary_is_ours(input) && (binary.has_sources || binary.count > 0));
        yk_binary_write(&binary, output);
        require(yk_bytes_size(output) <= input.size);
    } else {
        require(strstr(error.text, "; "));
    }
    yk_arena_free(&arena);
}

static void check(struct yk_span input)
{
    struct yk_bytes first = {0}, second = {0};
    if (!input.data)
        return;
    uint8_t *exact = yk_alloc(input.size); /* so that a read beyond it is seen */
    read_and_write((struct yk_span){memcpy(exact, input.data, input.size), input.size}, &first);
    if (yk_bytes_size(&first) > 0) {
        read_and_write(yk_bytes_span(&first), &second);
        require(yk_bytes_size(&second) == yk_bytes_size(&first) &&
                memcmp(yk_bytes_data(&first), yk_bytes_data(&second), yk_bytes_size(&first)) == 0);
    }
    free(exact);
    yk_bytes_free(&first);
    yk_bytes_free(&second);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char START[] = "\x89YOKE\r\n\x1a";
    struct yk_bytes sealed = {0};
    yk_bytes_append(&sealed, START, strlen(START));
    yk_bytes_append(&sealed, data, size);
    uint64_t checksum = htole64(yk_binary_checksum(yk_bytes_span(&sealed)));
    yk_bytes_append(&sealed, &checksum, sizeof checksum);
    check((struct yk_span){data, size});
    check(yk_bytes_span(&sealed));
    yk_bytes_free(&sealed);
    return 0;
}
