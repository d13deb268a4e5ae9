#include "ports/ethernet.h"

#include <linux/if_ether.h>

enum { TYPE_BYTES = 2, TAG_BYTES = 4, FETCHED_AHEAD = 4096 };

void arrival_take(struct arrival *arrival, const uint8_t *bytes, size_t size)
{
    arrival->size = size;
    if (size <= MOST_PACKET_BYTES)
        lines_write(arrival->bytes, bytes, size);
}

void ethernet_unwrap(struct arrival *arrival, const uint8_t *frame, size_t size)
{
    for (size_t header = ETH_HLEN; header <= MOST_LINK_BYTES; header += TAG_BYTES) {
        if (header > size) {
            arrival->flaw = TRUNCATED;
            return;
        }
        uint16_t type = read_16(frame + header - TYPE_BYTES);
        if (type == ETH_P_IP || type == ETH_P_IPV6) {
            arrival->link->size = (uint8_t)header;
            memcpy(arrival->link->bytes, frame, header);
            arrival_take(arrival, frame + header, size - header);
            return;
        }
        if (type != ETH_P_8021Q && type != ETH_P_8021AD)
            break;
    }
    arrival->flaw = NOT_IP;
}

void departure_fetch_next(const struct departure *departure)
{
    lines_fetch(departure->bytes + FETCHED_AHEAD, departure->size + MOST_OVERHEAD);
}

size_t ethernet_wrap(uint8_t *frame, const struct departure *departure)
{
    const struct link_header *link = departure->link;
    departure_fetch_next(departure);
    memcpy(frame, link->bytes, link->size);
    write_16(frame + link->size - TYPE_BYTES, *departure->bytes >> 4 == 4 ? ETH_P_IP : ETH_P_IPV6);
    memcpy(frame + link->size, departure->bytes, departure->size);
    return link->size + departure->size;
}
