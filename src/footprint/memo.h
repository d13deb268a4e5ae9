/* Remembers what slabs touch, since a program launches the same ones again and again. Pure. */
#ifndef YK_FOOTPRINT_MEMO_H
#define YK_FOOTPRINT_MEMO_H

#include "base/bytes.h"
#include "base/table.h"
#include "footprint/footprint.h"

/* All zeros is empty. Every footprint that it is asked about must outlast it, unchanged. */
struct yk_memo {
    struct yk_table answers;
    struct yk_bytes question;
    const struct yk_footprint *footprint; /* the latest */
    uint64_t unread;                      /* its arguments */
    struct yk_bytes weighed;              /* the latest launch whose work was wanted */
    uint64_t work;
};

/* As yk_footprint_touches. */
const char *yk_memo_touches(struct yk_memo *memo, const struct yk_footprint *footprint,
                            const struct yk_launch *launch, const uint64_t *sizes,
                            struct yk_slab slab, struct yk_touches *touches);

/* As yk_footprint_work. */
uint64_t yk_memo_work(struct yk_memo *memo, const struct yk_footprint *footprint,
                      const struct yk_launch *launch);
void yk_memo_free(struct yk_memo *memo);

#endif
