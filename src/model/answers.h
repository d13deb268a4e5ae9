/* What a driver said to clGet*Info queries, carried to the client so that it never has to ask. */
#ifndef YK_MODEL_ANSWERS_H
#define YK_MODEL_ANSWERS_H

#include "base/bytes.h"

#include <stdbool.h>

struct yk_answer {
    uint32_t query;
    struct yk_span value;
};

struct yk_answers {
    uint32_t count;
    struct yk_answer *items;
};

bool yk_answers_find(const struct yk_answers *answers, uint32_t query, struct yk_span *value);

/* An answer of 4 or 8 bytes as a number; `otherwise` if there is none. */
uint64_t yk_answers_number(const struct yk_answers *answers, uint32_t query, uint64_t otherwise);

/* Item `index` of an answer that is an array of size_t; 0 if there is none. */
size_t yk_answers_size_at(const struct yk_answers *answers, uint32_t query, size_t index);

/* An answer that is a string; "" if there is none. */
const char *yk_answers_text(const struct yk_answers *answers, uint32_t query);

#endif
