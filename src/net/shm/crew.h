/* Threads that share a large copy. On a server one core copies at a fraction of what its memory,
 * or a GPU's bus, can take. They start at first use, if the process has cores to spare. */
#ifndef YK_NET_SHM_CREW_H
#define YK_NET_SHM_CREW_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef void yk_copier(uint8_t *to, const uint8_t *from, size_t size, size_t extent);

/* Whether there is a crew; if there is, and it is not at work for another thread, takes it. */
bool yk_crew_take(void);
void yk_crew_copy(yk_copier *copier, uint8_t *to, const uint8_t *from, size_t size);
void yk_crew_give(void);

/* Sets the number of threads, which otherwise follows from the cores. Only before first use. */
void yk_crew_set_size(unsigned helpers);

#endif
