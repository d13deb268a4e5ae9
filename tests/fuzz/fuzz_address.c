/* An address either reads back from its own text, or is refused in one line. */
#include "base/alloc.h"
#include "net/address.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = yk_duplicate(data, size), formatted[YK_ADDRESS_TEXT_SIZE];
    struct yk_address first, second;
    struct yk_error error;
    if (yk_address_parse(text, &first, &error) == YK_OK) {
        yk_address_format(&first, formatted);
        if (yk_address_parse(formatted, &second, NULL) != YK_OK || first.port != second.port ||
            first.is_local != second.is_local || strcmp(first.host, second.host) != 0)
            abort();
    } else if (strchr(error.text, '\n')) {
        abort();
    }
    free(text);
    return 0;
}
