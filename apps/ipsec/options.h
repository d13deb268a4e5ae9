#ifndef IPSEC_OPTIONS_H
#define IPSEC_OPTIONS_H

#include "gateway.h"
#include "ports/ethernet.h"

struct options {
    const char *config, *read, *write, *tun, *dpdk, *stats;
    cl_device_type device; /* 0 for the best */
    struct gateway_settings settings;
    bool is_mirrored, is_quiet, has_next_hop[2];
    uint8_t next_hops[2][MAC_BYTES];
};

/* Ends the program for --help, --version and mistakes. */
struct options options_read(int count, char **arguments);

#endif
