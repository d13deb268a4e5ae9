/* The first OpenCL device, with root buffers that mirror the host's memory. Addresses are those of
 * host.h. An error ends the program. */
#ifndef YK_TESTS_GENERATED_DEVICE_H
#define YK_TESTS_GENERATED_DEVICE_H

#include "host.h"

/* A `spoiled` device leaves out the last work-groups of each launch, to show that this is seen. */
void device_open(const char *source, bool spoiled);
void device_close(void);

/* New buffers with these bytes. */
void device_begin(const uint8_t *memory);
void device_end(void);

void device_launch(const struct launch *launch);
/* Waits, and is false if the latest launch was refused for want of memory. */
bool device_took_launch(void);

/* Only a read waits for earlier commands, or a map. */
void device_read(struct view range, uint8_t *bytes, bool by_map);
void device_write(struct view range, const uint8_t *bytes, bool by_map);
void device_copy(struct view from, uint32_t to);
void device_fill(struct view range, uint8_t value);

#endif
