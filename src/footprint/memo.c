#include "footprint/memo.h"

#include "base/alloc.h"

#include <assert.h>
#include <string.h>

enum { MOST_ANSWERS = 1024, MASKED_ARGUMENTS = 8 * sizeof(uint64_t) };

/* The bytes of its question follow the touches. */
struct answer {
    const char *obstacle;
    size_t question_size, count;
    struct yk_touch touches[];
};

/* All that the answer depends on, which leaves out such arguments as a time step. */
static struct yk_span put_question(struct yk_memo *memo, const struct yk_footprint *footprint,
                                   const struct yk_launch *launch, const uint64_t *sizes,
                                   struct yk_slab slab)
{
    struct yk_bytes *question = &memo->question;
    uint64_t head[] = {(uintptr_t)footprint, launch->dimensions, slab.dimension, slab.first,
                       slab.count};
    if (memo->footprint != footprint)
        memo->unread = yk_footprint_unread_arguments(memo->footprint = footprint);
    yk_bytes_consume(question, yk_bytes_size(question));
    yk_bytes_append(question, head, sizeof head);
    yk_bytes_append(question, launch->offset, sizeof launch->offset);
    yk_bytes_append(question, launch->global, sizeof launch->global);
    yk_bytes_append(question, launch->local, sizeof launch->local);
    for (size_t i = 0, at = 0; i < launch->argument_count; i++) {
        const struct yk_argument *argument = &launch->arguments[i];
        bool has_size = sizes && argument->kind == YK_ARGUMENT_BUFFER;
        uint64_t shape[] = {argument->kind, has_size ? sizes[i] : argument->number};
        yk_bytes_append(question, shape, sizeof shape);
        if (argument->kind != YK_ARGUMENT_VALUE)
            continue;
        if (i >= MASKED_ARGUMENTS || !(memo->unread >> i & 1))
            yk_bytes_append(question, launch->values.data + at, argument->number);
        at += argument->number;
    }
    assert(yk_bytes_data(question));
    return yk_bytes_span(question);
}

static uint64_t hash_of(struct yk_span bytes)
{
    uint64_t hash = 0;
    for (size_t at = 0; at < bytes.size; at += sizeof hash) {
        uint64_t word = 0;
        memcpy(&word, bytes.data + at, YK_MIN(sizeof word, bytes.size - at));
        hash = ((hash << 29 | hash >> 35) ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    }
    return hash;
}

static void remember(struct yk_memo *memo, uint64_t hash, struct yk_span question,
                     const char *obstacle, const struct yk_touch *touches, size_t count)
{
    struct answer *answer = yk_alloc(sizeof *answer + count * sizeof *touches + question.size);
    *answer = (struct answer){obstacle, question.size, count};
    for (size_t i = 0; i < count; i++)
        answer->touches[i] = touches[i];
    memcpy(answer->touches + count, question.data, question.size);
    free(yk_table_remove(&memo->answers, hash));
    if (memo->answers.count == MOST_ANSWERS)
        yk_table_free(&memo->answers, free);
    yk_table_insert(&memo->answers, hash, answer);
}

const char *yk_memo_touches(struct yk_memo *memo, const struct yk_footprint *footprint,
                            const struct yk_launch *launch, const uint64_t *sizes,
                            struct yk_slab slab, struct yk_touches *touches)
{
    struct yk_span question = put_question(memo, footprint, launch, sizes, slab);
    uint64_t hash = hash_of(question);
    const struct answer *known = yk_table_find(&memo->answers, hash);
    size_t first = touches->count;
    if (!known || known->question_size != question.size ||
        memcmp(known->touches + known->count, question.data, question.size) != 0) {
        const char *obstacle = yk_footprint_touches(footprint, launch, sizes, slab, touches);
        size_t count = touches->count - first;
        remember(memo, hash, question, obstacle, count ? touches->items + first : NULL, count);
        return obstacle;
    }
    for (size_t i = 0; i < known->count; i++) {
        touches->items =
            yk_grow(touches->items, &touches->capacity, touches->count + 1, sizeof *touches->items);
        touches->items[touches->count++] = known->touches[i];
    }
    return known->obstacle;
}

uint64_t yk_memo_work(struct yk_memo *memo, const struct yk_footprint *footprint,
                      const struct yk_launch *launch)
{
    if (!yk_footprint_has_loops(footprint)) /* the answer is quicker than the question */
        return yk_footprint_work(footprint, launch);
    struct yk_span question = put_question(memo, footprint, launch, NULL, (struct yk_slab){0});
    if (yk_bytes_size(&memo->weighed) != question.size ||
        memcmp(yk_bytes_data(&memo->weighed), question.data, question.size) != 0) {
        yk_bytes_consume(&memo->weighed, yk_bytes_size(&memo->weighed));
        yk_bytes_append(&memo->weighed, question.data, question.size);
        memo->work = yk_footprint_work(footprint, launch);
    }
    return memo->work;
}

void yk_memo_free(struct yk_memo *memo)
{
    yk_bytes_free(&memo->weighed);
    yk_table_free(&memo->answers, free);
    yk_bytes_free(&memo->question);
}
