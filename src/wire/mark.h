/* On a bulk link, the bytes of a transfer lie between two marks: one that names it, and one that
 * says whether they were good. A mark fills a cache line, so that those bytes stay aligned. */
#ifndef YK_WIRE_MARK_H
#define YK_WIRE_MARK_H

#include "wire/message.h"

enum { YK_WIRE_MARK_BYTES = 64 };

void yk_mark_encode(uint64_t tag, yk_status status, uint8_t mark[YK_WIRE_MARK_BYTES]);
yk_status yk_mark_decode(const uint8_t mark[YK_WIRE_MARK_BYTES], uint64_t *tag, yk_status *status);

#endif
