/* The ports of a kernel's circuit, as its compiled model offers them. This is C and C++. */
#ifndef YK_MODEL_CIRCUIT_PINS_H
#define YK_MODEL_CIRCUIT_PINS_H

#include <stdint.h>

enum { YK_PINS_BEAT_BYTES = 64 };

struct yk_pins {
    /* Into the circuit. Those that begin with `lite` are the control port's. */
    uint8_t resetn, lite_writes, lite_reads;
    uint16_t lite_address;
    uint32_t lite_wdata;
    uint8_t arready, awready, wready, rvalid, rlast, bvalid, bresp;
    uint8_t rdata[YK_PINS_BEAT_BYTES];

    /* Out of it, as they were just before the clock rose. */
    uint8_t done, lite_awready, lite_arready, lite_rvalid;
    uint32_t lite_rdata;
    uint8_t arvalid, awvalid, wvalid, rready, bready, arlen;
    uint32_t araddr, awaddr;
    uint64_t wstrb;
    uint8_t wdata[YK_PINS_BEAT_BYTES];
};

/* A model's library has one of these, under this name. */
#define YK_PINS_SYMBOL "yk_model"
struct yk_model {
    /* With a seed other than 0, registers and memories start with random bits. */
    void *(*create)(int seed);
    void (*destroy)(void *instance);
    void (*cycle)(void *instance, struct yk_pins *pins);
};

#endif
