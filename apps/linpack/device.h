/* An OpenCL device with its kernels. A call that the driver fails ends the program. */
#ifndef LINPACK_DEVICE_H
#define LINPACK_DEVICE_H

#include "options.h"

#include <CL/cl.h>

/* A multiple of every form's tile sides. */
enum { TILE_SIDE = 128 };

enum kernel { PRODUCT, MOVE_ROWS, TRANSPOSE, MULTIPLY_VECTOR, KERNEL_COUNT };

/* What a device spends its time on. */
enum device_task { UPDATING, SOLVING, SWAPPING, TURNING, SUBSTITUTING, DEVICE_TASK_COUNT };

struct device_totals {
    double seconds[DEVICE_TASK_COUNT];
    double flops; /* of the updates */
};

struct device {
    cl_device_id id;
    char name[128];
    bool is_cpu, uses_host_memory;
    double bytes, largest_buffer; /* that this rank may use */

    cl_context context;
    cl_command_queue computing, copying;
    cl_kernel kernels[KERNEL_COUNT];
    enum form form;
    double rate; /* of its product at the start, in flops a second */

    struct launch *oldest, *newest; /* that the totals lack */
    struct device_totals totals;
};

/* Part of a buffer, in numbers. The stride leads from row to row, or in a panel from column to
 * column. */
struct view {
    cl_mem buffer;
    size_t offset;
    int stride;
};

/* ---- device_search.c */

/* The devices of the rank that has this place among those of its machine. */
int devices_find(const struct options *options, int place, int ranks, struct device **devices);

/* ---- device_build.c */

/* `error` gets the cause if the kernels cannot be built. */
void device_open(struct device *device, enum form form, char *error);
void device_close(struct device *device);

struct form_shape {
    int rows, columns, items;
};

extern const struct form_shape FORM_SHAPES[];

/* ---- device.c */

void device_check(const struct device *device, cl_int status, const char *action);
cl_mem device_allocate(const struct device *device, size_t bytes);

/* These launch on the computing queue. kernels/ has what they do. */
void device_multiply(struct device *device, enum device_task task, int rows, int columns, int depth,
                     struct view left, struct view right, struct view result);
void device_move_rows(struct device *device, cl_mem moves, int first, int count, int columns,
                      struct view to, struct view from);
void device_transpose(struct device *device, int rows, int columns, struct view to,
                      struct view from);
void device_multiply_vector(struct device *device, int rows, int columns, cl_mem result,
                            cl_mem vector, struct view matrix);

/* These copy on the other queue, after the event if there is one, and return their own. */
cl_event device_write(struct device *device, cl_mem buffer, size_t offset, size_t bytes,
                      const void *from, cl_event after);
cl_event device_read(struct device *device, cl_mem buffer, size_t offset, size_t bytes, void *to,
                     cl_event after);

/* An event for all that has been launched. */
cl_event device_mark(struct device *device);

/* These three release the event, and take NULL. Later launches wait for it, or the caller does, or
 * nobody. */
void device_hold_until(struct device *device, cl_event *event);
void device_wait(const struct device *device, cl_event *event);
void event_drop(cl_event *event);

/* Adds the launches that have ended to the totals. */
void device_count_time(struct device *device);
void device_finish(struct device *device);

#endif
