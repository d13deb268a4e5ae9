/* Learns what a device's compiler predefines. A probe is a program whose kernels' names spell the
 * answers, since those come back alike from every driver. Pure. */
#ifndef YK_STUDY_PROBE_H
#define YK_STUDY_PROBE_H

#include "study/inquiry.h"

#define YK_PROBE_PREFIX "yoke_probe_"

/* Answers all the macros if the device's own answers settle them all, and returns whether so. */
bool yk_probe_settle(const struct yk_answers *device, struct yk_macros macros);

/* Appends the probe's source, and clears the answers. */
void yk_probe_write(struct yk_macros macros, struct yk_bytes *source);

/* Takes in the name of one of the probe's kernels; what follows the name is ignored. Returns true
 * for the one that every probe has, without which the absence of others says nothing. */
bool yk_probe_hear(struct yk_macros macros, const char *kernel_name);

/* Appends what tells the device's compiler from others. */
void yk_probe_describe_compiler(const struct yk_answers *device, struct yk_bytes *description);

#endif
