/* What the choice needs of the dealer. Its other calls are in divide.h. */
#ifndef YK_DIVIDE_DEALER_H
#define YK_DIVIDE_DEALER_H

#include "divide/draft.h"
#include "divide/terrain.h"

/* For a draft without edges, whose members each need about `time`. It lies in the draft's arena,
 * and keeps the kernel's terrain up to date. Returns NULL if portions would wait for each other,
 * cost much to move or compile, or be too few.
 */
struct yk_dealer *yk_dealer_create(const struct yk_subject *subject, struct yk_draft *draft,
                                   uint64_t time, struct yk_terrain *terrain);

/* What the member would have taken over its share, had it done just that; 0 if that is unknown. */
uint64_t yk_dealer_time_of_share(const struct yk_dealer *dealer, uint32_t member);
uint64_t yk_dealer_longest_time(const struct yk_dealer *dealer);

/* Whether it dealt by the terrain to the end, and had members that were about as fast as each other
 * on it. */
bool yk_dealer_blames_terrain(const struct yk_dealer *dealer);

#endif
