/* Makes up commands on a program's buffers, as the ICD would record them. */
#ifndef YK_SIM_CALLS_H
#define YK_SIM_CALLS_H

#include "sim/session.h"

enum { SIM_BUFFERS = 4 };

/* The command has no queue or wait list yet. A read or a write has its `user_region`, but no block.
 */
struct sim_command *sim_call_make(struct sim_buffer *const *buffers, uint32_t buffer_count);
struct sim_command *sim_call_map(struct sim_buffer *buffer);
struct sim_command *sim_call_read_whole(struct sim_buffer *buffer);

#endif
