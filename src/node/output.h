/* Drivers write what kernels print to this process's standard output. That becomes a file in
 * memory, since a full pipe would stop the kernel whose end the node is waiting for. */
#ifndef YK_NODE_OUTPUT_H
#define YK_NODE_OUTPUT_H

#include "base/status.h"

#include <sys/types.h>

struct yk_output {
    int file;
    off_t taken;
};

yk_status yk_output_capture(struct yk_output *output);

/* Returns how many bytes of new output it put into `text`. */
size_t yk_output_take(struct yk_output *output, uint8_t *text, size_t size);

#endif
