/* Each run goes round the pool for some time, and then checks the results. */
#ifndef BENCH_IPSEC_RUNS_H
#define BENCH_IPSEC_RUNS_H

#include "gateway.h"
#include "pool.h"

/* Rates are in Gbit/s of plain packets, and latencies in ms. */
enum figure { RATE, MEAN_LATENCY, TAIL_LATENCY, KERNEL_RATE, FIGURE_COUNT };

struct figures {
    double values[FIGURE_COUNT];
};

struct load {
    double seconds;
    /* With one, packets are due at fixed times, and their latency counts from those. At 0, a packet
     * comes whenever the gateway can take it. */
    double rate;
    /* Each packet into the batch and out, as DPDK's port does. Otherwise the batch stands for
     * memory that a NIC fills and empties: a packet gets only its first line, and has whatever lies
     * behind that. Some are still copied, to be checked. That cannot be done with ESP packets. */
    bool copies;
};

struct figures run_gateway(struct gateway *gateway, struct pool *pool, struct load load);

struct figures run_openssl(struct pool *pool, double seconds, unsigned threads);

#endif
