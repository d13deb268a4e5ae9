/* A greeting or an answer that is accepted encodes back to the same bytes. */
#include "net/greeting.h"

#include <stdlib.h>
#include <string.h>

static void check(const uint8_t *data, size_t size)
{
    uint8_t encoded[YK_GREETING_SIZE];
    struct yk_greeting greeting;
    enum yk_verdict verdict;
    bool is_judged = yk_greeting_decode((struct yk_span){data, size}, &greeting, &verdict);
    if (!is_judged && size >= YK_GREETING_SIZE)
        abort();
    if (is_judged && verdict == YK_VERDICT_WELCOME) {
        yk_greeting_encode(&greeting, encoded);
        if (memcmp(encoded, data, YK_GREETING_SIZE) != 0)
            abort();
    }

    struct yk_answer answer;
    if (size >= YK_ANSWER_SIZE && yk_answer_decode(data, &answer) == YK_OK &&
        answer.verdict != YK_VERDICT_OTHER_VERSION) {
        yk_answer_encode(answer.verdict, encoded);
        if (memcmp(encoded, data, YK_ANSWER_SIZE) != 0)
            abort();
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    check(data, size);

    /* Again as changes to the end of a good greeting, so that a short run gets past the magic. */
    uint8_t changed[YK_GREETING_SIZE];
    yk_greeting_encode(&(struct yk_greeting){.transport = YK_TRANSPORT_TLS}, changed);
    for (size_t i = 0; i < size && i < sizeof changed; i++)
        changed[sizeof changed - 1 - i] ^= data[i];
    check(changed, sizeof changed);
    return 0;
}
