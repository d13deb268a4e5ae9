/* Progress on standard error: one line that changes on a terminal, and at most ten elsewhere. */
#ifndef OCEAN_PROGRESS_H
#define OCEAN_PROGRESS_H

#include <stddef.h>

void progress_show(const char *activity, size_t rows_done, size_t rows);

/* Makes way for another message. */
void progress_end_line(void);

#endif
