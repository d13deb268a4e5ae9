#ifndef IPSEC_PORTS_ETHERNET_H
#define IPSEC_PORTS_ETHERNET_H

#include "ports/port.h"

enum { MAC_BYTES = 6 };

/* Copies an IP packet to the arrival. */
void arrival_take(struct arrival *arrival, const uint8_t *bytes, size_t size);

/* The same for a frame, whose header goes apart. */
void ethernet_unwrap(struct arrival *arrival, const uint8_t *frame, size_t size);

/* For a port that copies what it sends. Those that follow lie behind it, in the batch. */
void departure_fetch_next(const struct departure *departure);

/* Writes the header as it came, but with the packet's type, and then the packet. Returns the size.
 */
size_t ethernet_wrap(uint8_t *frame, const struct departure *departure);

#endif
