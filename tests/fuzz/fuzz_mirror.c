/* Any bytes from a parent, in any pieces, must give the same records and payloads as in one. */
#include "base/alloc.h"
#include "mirror/record.h"

#include <string.h>

/* Appends all that a follower would see, with the finding at which it stops. */
static void follow(struct yk_span line, size_t piece, uint8_t owed, struct yk_bytes *seen)
{
    struct yk_mirror_inbox inbox = {0};
    for (int i = 0; i < 3; i++)
        if (owed >> 2 * i & 1)
            yk_mirror_inbox_owe(&inbox, owed >> 2 * i & 2 ? YK_MIRROR_WRITE : YK_MIRROR_MEETING);
    enum yk_mirror_finding finding = YK_MIRROR_NOT_YET;
    for (size_t at = 0; at < line.size && finding == YK_MIRROR_NOT_YET; at += piece) {
        yk_bytes_append(&inbox.bytes, line.data + at, YK_MIN(piece, line.size - at));
        for (struct yk_mirror_record record;; yk_mirror_inbox_take(&inbox, &record)) {
            size_t size =
                yk_mirror_inbox_read(&inbox, yk_bytes_reserve(seen, line.size), line.size);
            seen->end += size;
            finding = yk_mirror_inbox_peek(&inbox, &record);
            if (finding != YK_MIRROR_FOUND)
                break;
            yk_bytes_append(seen, &record, yk_mirror_record_size(&record));
        }
    }
    yk_bytes_append(seen, &finding, sizeof finding);
    yk_bytes_free(&inbox.bytes);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < 2)
        return 0;
    struct yk_span line = {data + 2, size - 2};
    struct yk_bytes whole = {0}, pieces = {0};
    follow(line, size, data[0], &whole);
    follow(line, data[1] + 1u, data[0], &pieces);
    if (whole.end != pieces.end || memcmp(whole.memory, pieces.memory, whole.end) != 0)
        abort();
    yk_bytes_free(&whole);
    yk_bytes_free(&pieces);

    char *path = yk_duplicate(line.data, line.size);
    struct yk_mirror_record record;
    yk_mirror_record_describe(&record, YK_MIRROR_CALL, path + YK_MIN(line.size, data[1]), path, 0);
    if (record.label_size > YK_MIRROR_MAX_LABEL || record.label[record.label_size - 1] != ')')
        abort();
    free(path);
    return 0;
}
