#include "net/greeting.h"

#include <string.h>

enum {
    AT_VERSION = 4,
    PREAMBLE_SIZE = 8,
    AT_VERDICT = PREAMBLE_SIZE,
    AT_SESSION = PREAMBLE_SIZE,
    AT_FROM = 24,
    AT_TO = 28,
    AT_CHANNEL = 32,
    AT_TRANSPORT = 33,
    AT_ONLY_WATCHES = 34,
};

static const uint8_t magic[AT_VERSION] = {'Y', 'O', 'K', 'E'};

static void put_u32(uint8_t *bytes, uint32_t value)
{
    for (unsigned i = 0; i < 4; i++)
        bytes[i] = (uint8_t)(value >> 8 * i);
}

static uint32_t get_u32(const uint8_t *bytes)
{
    uint32_t value = 0;
    for (unsigned i = 0; i < 4; i++)
        value |= (uint32_t)bytes[i] << 8 * i;
    return value;
}

static void put_preamble(uint8_t *bytes)
{
    memcpy(bytes, magic, sizeof magic);
    put_u32(bytes + AT_VERSION, YK_PROTOCOL_VERSION);
}

void yk_greeting_encode(const struct yk_greeting *greeting, uint8_t bytes[YK_GREETING_SIZE])
{
    put_preamble(bytes);
    memcpy(bytes + AT_SESSION, greeting->session, sizeof greeting->session);
    put_u32(bytes + AT_FROM, greeting->from);
    put_u32(bytes + AT_TO, greeting->to);
    bytes[AT_CHANNEL] = (uint8_t)greeting->channel;
    bytes[AT_TRANSPORT] = (uint8_t)greeting->transport;
    bytes[AT_ONLY_WATCHES] = greeting->only_watches;
}

static enum yk_verdict decode_fields(const uint8_t *bytes, struct yk_greeting *greeting)
{
    uint32_t from = get_u32(bytes + AT_FROM), to = get_u32(bytes + AT_TO);
    uint8_t channel = bytes[AT_CHANNEL], transport = bytes[AT_TRANSPORT];
    if (from > YK_MAX_NODES || to > YK_MAX_NODES || channel > YK_CHANNEL_COPY_LINE ||
        bytes[AT_ONLY_WATCHES] > 1)
        return YK_VERDICT_MALFORMED;
    if (transport != YK_TRANSPORT_SHM && transport != YK_TRANSPORT_TCP &&
        transport != YK_TRANSPORT_TLS)
        return YK_VERDICT_MALFORMED;
    *greeting = (struct yk_greeting){.from = from,
                                     .to = to,
                                     .channel = (enum yk_channel)channel,
                                     .transport = (enum yk_transport)transport,
                                     .only_watches = bytes[AT_ONLY_WATCHES]};
    memcpy(greeting->session, bytes + AT_SESSION, sizeof greeting->session);
    return YK_VERDICT_WELCOME;
}

bool yk_greeting_decode(struct yk_span bytes, struct yk_greeting *greeting,
                        enum yk_verdict *verdict)
{
    if (bytes.size < PREAMBLE_SIZE)
        return false;
    if (memcmp(bytes.data, magic, sizeof magic) != 0)
        *verdict = YK_VERDICT_MALFORMED;
    else if (get_u32(bytes.data + AT_VERSION) != YK_PROTOCOL_VERSION)
        *verdict = YK_VERDICT_OTHER_VERSION;
    else if (bytes.size >= YK_GREETING_SIZE)
        *verdict = decode_fields(bytes.data, greeting);
    else
        return false;
    return true;
}

bool yk_greeting_begins_session(const struct yk_greeting *greeting)
{
    return greeting->from == 0 && greeting->to != 0 && greeting->channel == YK_CHANNEL_CONTROL;
}

bool yk_greeting_same_session(const struct yk_greeting *a, const struct yk_greeting *b)
{
    return a->to == b->to && memcmp(a->session, b->session, sizeof a->session) == 0;
}

void yk_answer_encode(enum yk_verdict verdict, uint8_t bytes[YK_ANSWER_SIZE])
{
    put_preamble(bytes);
    bytes[AT_VERDICT] = (uint8_t)verdict;
}

yk_status yk_answer_decode(const uint8_t bytes[YK_ANSWER_SIZE], struct yk_answer *answer)
{
    uint32_t version = get_u32(bytes + AT_VERSION);
    uint8_t verdict = version == YK_PROTOCOL_VERSION ? bytes[AT_VERDICT] : YK_VERDICT_OTHER_VERSION;
    if (memcmp(bytes, magic, sizeof magic) != 0 || verdict > YK_VERDICT_FULL)
        return YK_ERR_PROTOCOL;
    *answer = (struct yk_answer){version, (enum yk_verdict)verdict};
    return YK_OK;
}
