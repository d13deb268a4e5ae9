/* Three threads pass batches round a ring: one fills them, one admits and arranges their packets
 * and starts the device, and one releases their packets. So all packets leave in the order in which
 * they came. */
#ifndef IPSEC_GATEWAY_H
#define IPSEC_GATEWAY_H

#include "carrier.h"
#include "ports/port.h"

#include <pthread.h>
#include <stdatomic.h>

enum { BATCHES = 6, USUAL_BATCH_BYTES = 2 << 20, USUAL_DEADLINE_NS = 500 * 1000 };

struct gateway_settings {
    size_t mtu, batch_bytes;
    uint64_t deadline_ns; /* how long a batch's first packet may wait for more */
    bool keeps_arrival_order, times_kernels;
};

enum stage { FILLED, SENT, RELEASED, STAGE_COUNT };

struct gateway {
    struct gateway_settings settings;
    struct tunnels *tunnels;
    struct port *port;
    struct carrier carriers[BATCHES];
    /* A signal handler may set these. */
    atomic_bool is_to_stop, is_to_report;

    pthread_mutex_t lock;
    pthread_cond_t changes[STAGE_COUNT];
    uint64_t batches[STAGE_COUNT]; /* that have passed each */
    bool has_ended[STAGE_COUNT];
    struct counts counts;
};

void gateway_open(struct gateway *gateway, const struct device *device, struct tunnels *tunnels,
                  struct gateway_settings settings);
void gateway_close(struct gateway *gateway);

/* Until the port ends, or it is told to stop. By then every packet that came has its fate in the
 * counts. */
void gateway_run(struct gateway *gateway, struct port *port);

uint64_t gateway_clock(void);

#endif
