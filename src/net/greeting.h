/* The two messages at a door. Numbers are little-endian. Both start with "YOKE" and a 32-bit
 * protocol version, in every version, so that a mismatch can always be named.
 *
 *   greeting   "YOKE", version:32, session:128, from:32, to:32, channel:8, transport:8,
 *              only_watches:8
 *   answer     "YOKE", version:32, verdict:8
 */
#ifndef YK_NET_GREETING_H
#define YK_NET_GREETING_H

#include "base/bytes.h"
#include "net/connect.h"

enum { YK_GREETING_SIZE = 35, YK_ANSWER_SIZE = 9 };

enum yk_verdict {
    YK_VERDICT_WELCOME,
    YK_VERDICT_OTHER_VERSION,
    YK_VERDICT_MALFORMED,
    YK_VERDICT_ENCRYPTED_ONLY,
    YK_VERDICT_FULL,
};

struct yk_answer {
    uint32_t version;
    enum yk_verdict verdict;
};

void yk_greeting_encode(const struct yk_greeting *greeting, uint8_t bytes[YK_GREETING_SIZE]);

/* Judges the bytes that have come so far, and returns false if it takes more of them.
 * `greeting` is written only with YK_VERDICT_WELCOME. */
bool yk_greeting_decode(struct yk_span bytes, struct yk_greeting *greeting,
                        enum yk_verdict *verdict);

void yk_answer_encode(enum yk_verdict verdict, uint8_t bytes[YK_ANSWER_SIZE]);
yk_status yk_answer_decode(const uint8_t bytes[YK_ANSWER_SIZE], struct yk_answer *answer);

#endif
