/* What passes between `yoke run` and the minders of a replicated program's followers: the orders by
 * which each starts its copy, and the news of the copies. All hosts have one byte order. */
#ifndef YK_BASE_ORDERS_H
#define YK_BASE_ORDERS_H

#include "base/bytes.h"
#include "base/switchboard.h"

enum { YK_ORDERS_LIMIT_COUNT = 3, YK_ORDERS_DESCRIPTORS = 1024 };

/* What a program inherits besides its words and its folder. */
struct yk_heritage {
    uint64_t ignored_signals, blocked_signals; /* bit 0 is signal 1 */
    uint64_t limits[YK_ORDERS_LIMIT_COUNT];
    uint64_t creation_mask;
    uint8_t descriptors[YK_ORDERS_DESCRIPTORS / 8]; /* a bit for each that is open */
};

struct yk_orders {
    struct yk_heritage heritage;
    const char *working_folder;
    const char *run_folder;       /* on the launching host; see folder.h */
    const char *library, *mirror; /* the OpenCL library, and the preloaded one */
    char **arguments, **environment;
};

/* What a program would inherit that this process executed now. */
struct yk_heritage yk_heritage_take(void);

static inline bool yk_heritage_has_descriptor(const struct yk_heritage *heritage, int number)
{
    return number < YK_ORDERS_DESCRIPTORS && heritage->descriptors[number / 8] >> number % 8 & 1;
}

/* As far as this host allows. The descriptors are opened on /dev/null, and others are left open. */
void yk_heritage_assume(const struct yk_heritage *heritage);

/* Encoded orders begin with a uint64_t, which is the size of the whole. */
void yk_orders_encode(const struct yk_orders *orders, struct yk_bytes *bytes);

/* The texts stay in `bytes`. Free `arguments`, which holds the environment's pointers too. */
bool yk_orders_decode(struct yk_span bytes, struct yk_orders *orders);

enum yk_news_kind {
    YK_NEWS_STARTED,
    YK_NEWS_UNSTARTED, /* `number` is an exit status, and `text` says "cause; cure" */
    YK_NEWS_ENDED,     /* `number` is what waitpid gave */
    YK_NEWS_VERDICT,   /* in `text` */
};

struct yk_news {
    uint32_t kind, copy;
    int32_t number;
    char text[YK_MAX_VERDICT_BYTES]; /* has no final zero if it is full */
};

#endif
