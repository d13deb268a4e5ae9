/* Where packets come from and go to. One thread receives and waits, and another sends. */
#ifndef IPSEC_PORTS_PORT_H
#define IPSEC_PORTS_PORT_H

#include "esp.h"

struct arrival {
    uint8_t *bytes; /* the gateway's: on a line, with room for MOST_PACKET_BYTES and one more */
    struct link_header *link; /* and so is this, for a port that has such */
    size_t size;              /* of the IP packet; beyond the room, none of it need be there */
    enum side side;
    enum fate flaw; /* ON_ITS_WAY unless the port changes it */
    uint64_t stamp;
};

enum supply { ARRIVED, DRY, ENDED };

struct port {
    /* It does not wait. */
    enum supply (*receive)(struct port *port, struct arrival *arrival);
    /* Until a packet may have come, and for so long at most. NULL if it is never dry. */
    void (*wait)(struct port *port, uint64_t nanoseconds);
    /* Returns whether it has taken the packet, which leaves on the side that it did not come from.
     */
    bool (*send)(struct port *port, const struct departure *departure);
    /* After each batch, sends what it has kept back. Adds the packets that fail to `lost`, by
     * `is_inbound`. May be NULL. */
    void (*flush)(struct port *port, uint64_t lost[2]);
    /* Returns false after a failure that it has reported. */
    bool (*close)(struct port *port);
};

/* These end the program if they cannot open it. */
struct port *capture_open(const char *input, const char *output);
struct port *tun_open(const char *name, size_t mtu, const struct tunnels *tunnels);

/* The Ethernet addresses of the next hops, inside and outside, may be NULL. */
struct port *dpdk_open(const char *arguments, size_t mtu, const uint8_t *const next_hops[2]);

#endif
