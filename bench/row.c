#include "row.h"

#include <string.h>

const struct row_info ROWS[ROW_COUNT] = {
    [ROW_LAUNCH_AND_WAIT] = {"launch-and-wait", "us", "a tiny kernel, then clFinish"},
    [ROW_LAUNCH_STREAM] = {"launch-stream", "us", "one of many tiny kernels before a clFinish"},
    [ROW_ENQUEUE] = {"enqueue", "us", "the calls for one of 1,000 tiny kernels, without the wait"},
    [ROW_SMALL_JOB] = {"small-job", "us", "create 4 KiB from host data, launch, read, release"},
    [ROW_UPLOAD] = {"upload", "GB/s", "write 64 MiB, and run a tiny kernel on it"},
    [ROW_DOWNLOAD] = {"download", "GB/s", "read 64 MiB that a kernel has changed"},
    [ROW_DEVICE_HOP] = {"device-hop", "us", "one of a chain of kernels on alternating devices"},
    [ROW_DEVICE_TO_DEVICE] = {"device-to-device", "GB/s", "migrate 64 MiB to another device"},
    [ROW_ROUND_TRIP] = {"round-trip", "us", "64 bytes there and back, sleeping in between"},
    [ROW_SPIN_ROUND_TRIP] = {"spin-round-trip", "us", "64 bytes there and back, polling"},
    [ROW_PING_PONG] = {"ping-pong", "GB/s", "64 MiB there and back, as the rate of one way"},
};

int row_find(const char *name)
{
    for (int row = 0; row < ROW_COUNT; row++)
        if (strcmp(ROWS[row].name, name) == 0)
            return row;
    return -1;
}
