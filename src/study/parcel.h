/* One message on a socket, after its length. The length tells a whole one from a part, since the
 * end of the stream may never come: a forked child of the program can hold the other end. */
#ifndef YK_STUDY_PARCEL_H
#define YK_STUDY_PARCEL_H

#include "base/arena.h"

#include <stdbool.h>

/* Both give up at `deadline`, by yk_clock_now, and raise no signal. */
bool yk_parcel_send(int socket, struct yk_span message, uint64_t deadline);
bool yk_parcel_receive(int socket, struct yk_arena *arena, struct yk_span *message,
                       uint64_t deadline);

/* For poll. */
int yk_parcel_ms_until(uint64_t deadline);

#endif
