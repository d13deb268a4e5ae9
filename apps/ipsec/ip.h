/* IPv4 and IPv6 headers. */
#ifndef IPSEC_IP_H
#define IPSEC_IP_H

#include "fates.h"

#include <endian.h>
#include <stdbool.h>
#include <stddef.h>
#include <string.h>

enum { IPV4_HEADER_BYTES = 20, IPV6_HEADER_BYTES = 40, MOST_PACKET_BYTES = 65535 };

/* Its bytes as on the wire, followed by zeros in IPv4. */
struct address {
    uint64_t halves[2];
};

struct flow {
    struct address source, destination;
    uint8_t version, protocol;
    bool has_ports;
    uint16_t ports[2]; /* or ICMP's type and code */
};

struct ip_packet {
    struct flow flow;
    size_t length, payload_offset; /* the second is past any options and extension headers */
    uint8_t traffic_class;
    bool is_fragment, forbids_fragments;
};

/* Bytes beyond the packet's own length are padding. Returns ON_ITS_WAY or the flaw. */
enum fate ip_parse(const uint8_t *bytes, size_t size, struct ip_packet *packet);

/* The packet's length is `payload_bytes` and those of the header. */
void ip_write_header(uint8_t *bytes, const struct flow *flow, uint8_t traffic_class,
                     size_t payload_bytes, uint16_t id, bool forbids_fragments);

/* Passes on that the tunnel met congestion (RFC 6040). Returns false if the packet cannot say so.
 */
bool ip_mark_congestion(uint8_t *bytes, const struct ip_packet *packet);

static inline size_t ip_header_bytes(uint8_t version)
{
    return version == 4 ? IPV4_HEADER_BYTES : IPV6_HEADER_BYTES;
}

static inline bool addresses_equal(struct address one, struct address other)
{
    return one.halves[0] == other.halves[0] && one.halves[1] == other.halves[1];
}

static inline struct address address_masked(struct address address, struct address mask)
{
    return (struct address){
        {address.halves[0] & mask.halves[0], address.halves[1] & mask.halves[1]}};
}

static inline uint16_t read_16(const uint8_t *bytes)
{
    return (uint16_t)(bytes[0] << 8 | bytes[1]);
}

static inline uint32_t read_32(const uint8_t *bytes)
{
    return (uint32_t)read_16(bytes) << 16 | read_16(bytes + 2);
}

static inline void write_16(uint8_t *bytes, size_t number)
{
    memcpy(bytes, &(uint16_t){htobe16((uint16_t)number)}, sizeof(uint16_t));
}

static inline void write_32(uint8_t *bytes, uint32_t number)
{
    memcpy(bytes, &(uint32_t){htobe32(number)}, sizeof number);
}

#endif
