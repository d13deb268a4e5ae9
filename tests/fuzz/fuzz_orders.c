/* Orders that are accepted are written again as the same bytes. */
#include "base/alloc.h"
#include "base/orders.h"

#include <string.h>

/* Chance would seldom find a head that fits, so the input's first two bytes make one. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < 2)
        return 0;
    const struct {
        uint64_t size, argument_count, variable_count;
        struct yk_heritage heritage;
    } head = {.size = sizeof head + size - 2,
              .argument_count = (uint64_t)(int8_t)data[0],
              .variable_count = (uint64_t)(int8_t)data[1]};
    uint8_t *bytes = memcpy(yk_alloc(head.size), &head, sizeof head);
    memcpy(bytes + sizeof head, data + 2, size - 2);
    struct yk_orders orders;
    if (yk_orders_decode((struct yk_span){bytes, head.size}, &orders)) {
        struct yk_bytes again = {0};
        yk_orders_encode(&orders, &again);
        if (yk_bytes_size(&again) != head.size ||
            memcmp(yk_bytes_data(&again), bytes, head.size) != 0)
            abort();
        yk_bytes_free(&again);
        free(orders.arguments);
    }
    free(bytes);
    return 0;
}
