#include "replay.h"

#include <string.h>

void replay_start(struct replay_window *window, uint32_t size, uint32_t highest)
{
    window->size = size;
    window->highest = highest;
    memset(window->seen, 0xff, sizeof window->seen);
    window->seen[highest / 64 % RING_WORDS] >>= 63 - highest % 64;
}

bool replay_allows(const struct replay_window *window, uint32_t number)
{
    return window->size == 0 || number > window->highest ||
           (window->highest - number < window->size &&
            !(window->seen[number / 64 % RING_WORDS] >> number % 64 & 1));
}

void replay_note(struct replay_window *window, uint32_t number)
{
    uint32_t last = window->highest / 64;
    for (uint32_t word = last + 1; word <= number / 64 && word <= last + RING_WORDS; word++)
        window->seen[word % RING_WORDS] = 0;
    window->highest = number > window->highest ? number : window->highest;
    window->seen[number / 64 % RING_WORDS] |= UINT64_C(1) << number % 64;
}
