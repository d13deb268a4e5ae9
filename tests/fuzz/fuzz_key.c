/* Any text is safe to read as a key, and the digits of a key that is accepted are in the text. */
#include "base/alloc.h"
#include "net/key.h"

#include <stdio.h>
#include <string.h>

static void check(struct yk_span text)
{
    struct yk_key key;
    struct yk_error error;
    if (yk_key_parse(text, "key", &key, &error) != YK_OK)
        return;
    char digits[2 * sizeof key.bytes + 1], *string = yk_duplicate(text.data, text.size);
    for (size_t i = 0; i < sizeof key.bytes; i++)
        snprintf(digits + 2 * i, 3, "%02x", key.bytes[i]);
    if (!strcasestr(string, digits))
        abort();
    free(string);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    check((struct yk_span){data, size});

    /* Again as the end of a file that starts well, which a short run would not find by itself. */
    static const char start[] =
        "yoke-key-1 0123456789abcdef0123456789ABCDEF0123456789abcdef0123456789ab";
    struct yk_bytes text = {0};
    yk_bytes_append(&text, start, sizeof start - 1);
    yk_bytes_append(&text, data, size);
    check(yk_bytes_span(&text));
    yk_bytes_free(&text);
    return 0;
}
