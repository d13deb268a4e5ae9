/* Runs generated kernels on the host, from a library that was built with host.cl, and keeps a trace
 * of what they did to global memory. */
#ifndef YK_TESTS_GENERATED_HOST_H
#define YK_TESTS_GENERATED_HOST_H

#include "kernel.h"

/* The root buffers lie one after another in the host's memory, and an address counts from there. */
enum { ROOT_COUNT = 4, ROOT_BYTES = 512 << 10, MEMORY_BYTES = ROOT_COUNT * ROOT_BYTES };

/* A root buffer, or a sub-buffer. */
struct view {
    uint32_t address, size;
};

struct launch {
    struct kernel kernel;
    struct view views[MAX_PARAMETERS]; /* of the parameters that are buffers */
};

enum access_kind { LOAD, STORE, ATOMIC };

struct access {
    uint32_t address;
    uint16_t item; /* in the launch, with dimension 0 the fastest */
    uint8_t size, kind;
    uint8_t before[32];
};

struct trace {
    struct access *items;
    size_t count, capacity;
};

/* Returns the memory. */
uint8_t *host_open(const char *library);

/* Returns NULL; or why the launch is no fair test, and then the memory is as it was. */
const char *host_run(const struct launch *launch, struct trace *trace);
void host_undo(const struct trace *trace);

/* races.c. Whether the memory after the trace could depend on the order of its work-items. */
bool trace_has_race(const struct trace *trace, const uint8_t *memory);

_Noreturn void give_up(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
