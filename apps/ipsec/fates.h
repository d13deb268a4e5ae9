/* What becomes of a packet. */
#ifndef IPSEC_FATES_H
#define IPSEC_FATES_H

#include <stdint.h>
#include <stdio.h>

enum fate {
    ENCRYPTED,
    DECRYPTED,
    FIRST_DROP,
    NOT_IP = FIRST_DROP,
    TRUNCATED,
    MALFORMED,
    OVERSIZED,
    FRAGMENT,
    NOT_ESP,
    UNKNOWN_SPI,
    REPLAYED,
    FORGED_TAG,
    NO_POLICY,
    BLOCKED,
    WRONG_POLICY,
    EXHAUSTED,
    DUMMY,
    CONGESTED,
    UNSENT,
    FATE_COUNT,
    ON_ITS_WAY = FATE_COUNT
};

struct counts {
    uint64_t packets[FATE_COUNT];
};

/* One line, with the causes that have occurred. */
void counts_say(const struct counts *counts);

/* With every cause. */
void counts_write_json(const struct counts *counts, FILE *file);

#endif
