#include "wire/mark.h"

#include <string.h>

/* A mark is a READY frame followed by zeros. */
void yk_mark_encode(uint64_t tag, yk_status status, uint8_t mark[YK_WIRE_MARK_BYTES])
{
    struct yk_message message = {.type = YK_MESSAGE_READY, .parcel = {tag, status, {0}}};
    struct yk_bytes frame = {0};
    yk_message_encode(&message, &frame);
    memset(mark, 0, YK_WIRE_MARK_BYTES);
    memcpy(mark, frame.memory, yk_bytes_size(&frame));
    yk_bytes_free(&frame);
}

yk_status yk_mark_decode(const uint8_t mark[YK_WIRE_MARK_BYTES], uint64_t *tag, yk_status *status)
{
    struct yk_message message;
    struct yk_arena arena = {0};
    yk_status decoded =
        yk_message_decode((struct yk_span){mark, YK_WIRE_MARK_BYTES}, &arena, &message);
    yk_arena_free(&arena);
    if (decoded != YK_OK || message.frame.size == 0 || message.type != YK_MESSAGE_READY)
        return YK_ERR_PROTOCOL;
    *tag = message.parcel.tag;
    *status = message.parcel.status;
    return YK_OK;
}
