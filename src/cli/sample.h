/* What one node said of itself at one moment. All its text is clean (cli/display.h). */
#ifndef YK_CLI_SAMPLE_H
#define YK_CLI_SAMPLE_H

#include "wire/message.h"

struct yk_sample_device {
    const char *type; /* "gpu", "fpga", "cpu" or "other" */
    char name[128];
    uint64_t compute_units, memory_bytes;
};

struct yk_sample {
    const char *name;
    bool has_answered;
    struct yk_error problem; /* why it did not answer, or why it has no device; or empty */

    /* Only if it has answered. */
    struct yk_sample_device *devices;
    size_t device_count;
    struct yk_census census;
    bool is_full;   /* known only after yk_watch_try_seats */
    bool has_rates; /* it answered the time before, too */
    double launches_per_second, sent_per_second, received_per_second;
};

/* Replaces the devices, and the problem. */
void yk_sample_take_welcome(struct yk_sample *sample, const struct yk_welcome *welcome);

/* Makes it an answer, with the rates since the answer that it was. */
void yk_sample_take_census(struct yk_sample *sample, const struct yk_census *census);

void yk_sample_take_failure(struct yk_sample *sample, const struct yk_error *error);

/* `to` is all zeros, or a sample whose devices are then freed. */
void yk_sample_copy(struct yk_sample *to, const struct yk_sample *from);

/* New strings, such as "2 gpu, 1 cpu" and "2 x NVIDIA H200, AMD EPYC". */
char *yk_sample_device_types(const struct yk_sample *sample);
char *yk_sample_device_names(const struct yk_sample *sample);

/* What users call a device of that cl_device_type. */
const char *yk_sample_type_name(uint64_t bits);

#endif
