/* Drivers write what kernels print to this process's standard output. That becomes a file in
 * memory, since a full pipe would stop the kernel whose end the node is waiting for.
 *
 * The file does not say whose kernel wrote to it, so the sessions of one process take turns at
 * having kernels that are likely to print in the drivers. */
#ifndef YK_NODE_OUTPUT_H
#define YK_NODE_OUTPUT_H

#include "base/status.h"

#include <stdbool.h>
#include <sys/types.h>

struct yk_output {
    int file;
    off_t taken;
    const void *holder, *next_holder; /* whose turn it is, and who waits for one; or NULL */
    size_t holds;
};

yk_status yk_output_capture(struct yk_output *output);

/* For each such launch. Returns false if it must wait, and then be tried again. */
bool yk_output_hold(struct yk_output *output, const void *session);

/* For those launches, once they have ended and their output is taken. */
void yk_output_release(struct yk_output *output, size_t count);
void yk_output_forget(struct yk_output *output, const void *session);

/* Returns how many bytes of the session's new output it put into `text`. */
size_t yk_output_take(struct yk_output *output, const void *session, uint8_t *text, size_t size);

#endif
