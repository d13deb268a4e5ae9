/* The figures that yoke-bench knows. */
#ifndef BENCH_ROW_H
#define BENCH_ROW_H

enum row {
    ROW_LAUNCH_AND_WAIT,
    ROW_LAUNCH_STREAM,
    ROW_ENQUEUE,
    ROW_SMALL_JOB,
    ROW_UPLOAD,
    ROW_DOWNLOAD,
    ROW_DEVICE_HOP,
    ROW_DEVICE_TO_DEVICE,
    ROW_ROUND_TRIP,
    ROW_SPIN_ROUND_TRIP,
    ROW_PING_PONG,
    ROW_COUNT,
};

/* Sets of rows, a bit for each. */
enum {
    ROWS_ONE_DEVICE = (1 << ROW_DEVICE_HOP) - 1,
    ROWS_TWO_DEVICES = 1 << ROW_DEVICE_HOP | 1 << ROW_DEVICE_TO_DEVICE,
    ROWS_OPENCL = ROWS_ONE_DEVICE | ROWS_TWO_DEVICES,
    ROWS_MPI = 1 << ROW_SPIN_ROUND_TRIP | 1 << ROW_PING_PONG,
    ROWS_SOCKET = ROWS_MPI | 1 << ROW_ROUND_TRIP,
    ROWS_ALL = (1 << ROW_COUNT) - 1,
};

struct row_info {
    const char *name, *unit, *meaning;
};

extern const struct row_info ROWS[ROW_COUNT];

/* -1 if there is none of that name. */
int row_find(const char *name);

#endif
