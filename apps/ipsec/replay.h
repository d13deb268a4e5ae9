/* The anti-replay window (RFC 4303, section 3.4.3), as a ring of bits. */
#ifndef IPSEC_REPLAY_H
#define IPSEC_REPLAY_H

#include <stdbool.h>
#include <stdint.h>

enum { MOST_WINDOW = 4096, USUAL_WINDOW = 1024, RING_WORDS = MOST_WINDOW / 64 + 1 };

struct replay_window {
    uint32_t size; /* 0 takes every packet */
    uint32_t highest;
    uint64_t seen[RING_WORDS];
};

/* Numbers up to `highest` count as seen. */
void replay_start(struct replay_window *window, uint32_t size, uint32_t highest);

bool replay_allows(const struct replay_window *window, uint32_t number);

/* Only for a packet that has proved authentic. */
void replay_note(struct replay_window *window, uint32_t number);

#endif
