/* Makes up messages from a fuzzer's bytes. Most are such as a client might send, so that a session
 * lives long enough to get somewhere; in a wild one, any field may be anything that can be encoded.
 */
#ifndef YK_TESTS_FUZZ_NODE_INVENT_H
#define YK_TESTS_FUZZ_NODE_INVENT_H

#include "mock/node.h"

enum { BUFFER_COUNT = 4, BUILD_COUNT = 4, TAG_COUNT = 8, DEVICE_COUNT = MOCK_DEVICE_COUNT + 2 };

enum { USUAL_TIMEOUT_MS = 10000 };

/* What a session's client believes. */
struct beliefs {
    uint32_t device; /* the one that it is using */
    bool is_relayed[MOCK_PEER_COUNT];
    uint64_t spoken[MOCK_PEER_COUNT]; /* bytes of frames from each peer */
    uint64_t last_number, last_tag;
    uint64_t buffer_sizes[DEVICE_COUNT][BUFFER_COUNT]; /* 0 for none */
    struct transfer {
        uint32_t peer;
        bool is_send;
        uint64_t tag, size;
    } transfers[TAG_COUNT];
};

struct inventor {
    struct yk_span input;
    bool is_wild;
    struct beliefs *beliefs;
    struct yk_arena arena; /* what messages point to */
};

/* Below `count`, which is at most 256. Once the input has run out, always 0. */
static inline uint32_t pick(struct inventor *it, size_t count)
{
    if (it->input.size == 0)
        return 0;
    it->input.size--;
    return (uint32_t)(*it->input.data++ % count);
}

#define PICK_FROM(it, array) (array)[pick(it, YK_COUNT_OF(array))]

/* Mostly `usual`; but in a wild message perhaps a neighbour of it, or of some power of two. */
static inline uint64_t vary(struct inventor *it, uint64_t usual, uint64_t most)
{
    uint32_t how = it->is_wild ? pick(it, 16) : 0;
    uint64_t value = how == 15   ? (UINT64_C(1) << pick(it, 64)) + pick(it, 3) - 1
                     : how == 14 ? -(uint64_t)pick(it, 256)
                     : how == 13 ? usual + pick(it, 5) - 2
                                 : usual;
    return YK_MIN(value, most);
}

static inline uint32_t vary_small(struct inventor *it, uint32_t usual, uint32_t most)
{
    return (uint32_t)vary(it, usual, most);
}

static inline struct yk_span zeros(struct inventor *it, size_t size)
{
    return (struct yk_span){yk_arena_take(&it->arena, size, 1), size};
}

/* instructions.c */
struct yk_message invent_instruction(struct inventor *it, enum yk_operation operation);

/* messages.c */
struct yk_message invent_hello(struct inventor *it);
struct yk_message invent_build(struct inventor *it);
struct yk_message invent_question(struct inventor *it);
struct yk_message invent_word(struct inventor *it, const struct transfer *transfer);
struct yk_message invent_number(struct inventor *it, const struct transfer *transfer);
yk_status invent_status(struct inventor *it);

#endif
