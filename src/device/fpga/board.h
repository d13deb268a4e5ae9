/* What a circuit's ports are joined to: a host that sets its registers, and a memory that answers
 * after a latency, a beat a cycle in each direction. */
#ifndef YK_DEVICE_FPGA_BOARD_H
#define YK_DEVICE_FPGA_BOARD_H

#include "model/circuit.h"
#include "model/circuit_pins.h"

#include <stddef.h>

enum { YK_BOARD_MOST_BUFFER_BYTES = 1 << 30 };

/* A buffer of the launch. Those that overlap do so at a multiple of a beat. */
struct yk_board_window {
    uint8_t *bytes;
    size_t size;
    uint32_t *address; /* is set to where the circuit finds it */
};

struct yk_board_run {
    const struct yk_model *model;
    void *instance;
    const uint32_t *settings;
    uint32_t word_count;
    struct yk_board_window *windows; /* are rearranged */
    size_t window_count;
    uint32_t latency;
    /* Unless this is 0, every channel stalls at random, and accesses take effect as early or as
     * late as AXI allows. */
    uint32_t stall_seed;
};

/* Returns NULL, or what went wrong, in words that follow the kernel's name. */
const char *yk_board_launch(const struct yk_board_run *run, uint64_t *cycles);

#endif
