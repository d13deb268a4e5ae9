#include "ip.h"

#include <netinet/in.h>
#include <netinet/ip.h>

enum { HOP_LIMIT = 64, CHECKSUM_AT = 10, EXTENSION_UNIT = 8 };

static void read_ports(const uint8_t *bytes, struct ip_packet *packet)
{
    struct flow *flow = &packet->flow;
    const uint8_t *payload = bytes + packet->payload_offset;
    flow->has_ports = packet->payload_offset + 4 <= packet->length;
    if (!flow->has_ports)
        return;
    bool is_icmp = flow->protocol == IPPROTO_ICMP || flow->protocol == IPPROTO_ICMPV6;
    flow->ports[0] = is_icmp ? payload[0] : read_16(payload);
    flow->ports[1] = is_icmp ? payload[1] : read_16(payload + 2);
}

static struct address address_4(const uint8_t *bytes)
{
    uint64_t half = 0;
    memcpy(&half, bytes, 4);
    return (struct address){{half, 0}};
}

static enum fate parse_4(const uint8_t *bytes, size_t size, struct ip_packet *packet)
{
    uint16_t fragment = read_16(bytes + 6);
    *packet = (struct ip_packet){.flow = {.version = 4, .protocol = bytes[9]},
                                 .length = read_16(bytes + 2),
                                 .payload_offset = 4 * (size_t)(bytes[0] & 15),
                                 .traffic_class = bytes[1],
                                 .is_fragment = fragment & (IP_MF | IP_OFFMASK),
                                 .forbids_fragments = fragment & IP_DF};
    if (packet->payload_offset < IPV4_HEADER_BYTES || packet->length < packet->payload_offset)
        return MALFORMED;
    if (packet->length > size)
        return TRUNCATED;
    packet->flow.source = address_4(bytes + 12);
    packet->flow.destination = address_4(bytes + 16);
    if (!(fragment & IP_OFFMASK))
        read_ports(bytes, packet);
    return ON_ITS_WAY;
}

static bool is_extension(uint8_t protocol)
{
    return protocol == IPPROTO_HOPOPTS || protocol == IPPROTO_ROUTING ||
           protocol == IPPROTO_FRAGMENT || protocol == IPPROTO_DSTOPTS;
}

static enum fate parse_6(const uint8_t *bytes, size_t size, struct ip_packet *packet)
{
    *packet = (struct ip_packet){.flow = {.version = 6, .protocol = bytes[6]},
                                 .length = IPV6_HEADER_BYTES + (size_t)read_16(bytes + 4),
                                 .payload_offset = IPV6_HEADER_BYTES,
                                 .traffic_class = (uint8_t)(read_16(bytes) >> 4)};
    if (packet->length > size)
        return TRUNCATED;
    memcpy(&packet->flow.source, bytes + 8, 16);
    memcpy(&packet->flow.destination, bytes + 24, 16);
    while (is_extension(packet->flow.protocol)) {
        const uint8_t *header = bytes + packet->payload_offset;
        size_t left = packet->length - packet->payload_offset;
        bool is_fragment = packet->flow.protocol == IPPROTO_FRAGMENT;
        size_t length = EXTENSION_UNIT * (size_t)(left < 2 || is_fragment ? 1 : header[1] + 1);
        if (length > left)
            return MALFORMED;
        packet->flow.protocol = header[0];
        packet->payload_offset += length;
        packet->is_fragment |= is_fragment && (read_16(header + 2) & 0xfff9);
        if (is_fragment && read_16(header + 2) >> 3)
            return ON_ITS_WAY;
    }
    read_ports(bytes, packet);
    return ON_ITS_WAY;
}

enum fate ip_parse(const uint8_t *bytes, size_t size, struct ip_packet *packet)
{
    uint8_t version = size > 0 ? bytes[0] >> 4 : 4;
    if (version != 4 && version != 6)
        return NOT_IP;
    if (size < ip_header_bytes(version))
        return TRUNCATED;
    return (version == 4 ? parse_4 : parse_6)(bytes, size, packet);
}

static uint16_t fold(uint32_t sum)
{
    sum = (sum & 0xffff) + (sum >> 16);
    return (uint16_t)(sum + (sum >> 16));
}

void ip_write_header(uint8_t *bytes, const struct flow *flow, uint8_t traffic_class,
                     size_t payload_bytes, uint16_t id, bool forbids_fragments)
{
    if (flow->version == 6) {
        write_32(bytes, 6u << 28 | (uint32_t)traffic_class << 20);
        write_16(bytes + 4, payload_bytes);
        bytes[6] = flow->protocol;
        bytes[7] = HOP_LIMIT;
        memcpy(bytes + 8, &flow->source, 16);
        memcpy(bytes + 24, &flow->destination, 16);
        return;
    }
    uint32_t words[] = {
        0x45u << 24 | (uint32_t)traffic_class << 16 | (uint32_t)(IPV4_HEADER_BYTES + payload_bytes),
        (uint32_t)id << 16 | (forbids_fragments ? IP_DF : 0),
        (uint32_t)HOP_LIMIT << 24 | (uint32_t)flow->protocol << 16,
        read_32((const uint8_t *)&flow->source), read_32((const uint8_t *)&flow->destination)};
    uint32_t sum = 0;
#pragma GCC unroll 5
    for (size_t i = 0; i < IPV4_HEADER_BYTES / 4; i++) {
        sum += (words[i] >> 16) + (words[i] & 0xffff);
        write_32(bytes + 4 * i, words[i]);
    }
    write_16(bytes + CHECKSUM_AT, (uint16_t)~fold(sum));
}

bool ip_mark_congestion(uint8_t *bytes, const struct ip_packet *packet)
{
    if (IPTOS_ECN(packet->traffic_class) == IPTOS_ECN_NOT_ECT)
        return false;
    if (packet->flow.version == 6) {
        bytes[1] |= IPTOS_ECN_CE << 4;
        return true;
    }
    /* RFC 1624, equation 3. */
    uint32_t sum = (uint32_t)(uint16_t)~read_16(bytes + CHECKSUM_AT) + (uint16_t)~read_16(bytes);
    bytes[1] |= IPTOS_ECN_CE;
    write_16(bytes + CHECKSUM_AT, (uint16_t)~fold(sum + read_16(bytes)));
    return true;
}
