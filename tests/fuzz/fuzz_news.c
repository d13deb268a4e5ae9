/* Any bytes are safe to take for another copy's news or trail, and news that has been sorted for
 * all copies has no more to leave out. */
#include "client/replicated/replicated.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct yk_bytes once = {0}, twice = {0};
    yk_news_divide((struct yk_span){data, size}, &once, NULL);
    yk_news_divide(yk_bytes_span(&once), &twice, NULL);
    size_t kept = yk_bytes_size(&once);
    if (kept > size || kept != yk_bytes_size(&twice) ||
        (kept > 0 && memcmp(yk_bytes_data(&once), yk_bytes_data(&twice), kept) != 0))
        abort();
    yk_bytes_free(&once);
    yk_bytes_free(&twice);

    struct yk_trail trail = {0};
    yk_trail_add(&trail, (struct yk_label){1, 1}, 1);
    if (yk_trail_compare(&trail, (struct yk_span){data, size}).step > trail.count + 1)
        abort();
    yk_trail_free(&trail);
    return 0;
}
