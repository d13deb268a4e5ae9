/* All of ESP in tunnel mode (RFC 4303) but its cryptography. */
#ifndef IPSEC_ESP_H
#define IPSEC_ESP_H

#include "batch.h"
#include "tunnels.h"

/* For each of the batch's landings in turn. Returns ON_ITS_WAY if it has become the batch's next
 * packet. `mtu` limits the ESP packets that are made. */
enum fate esp_admit(struct tunnels *tunnels, struct batch *batch, uint32_t landing, size_t mtu);

struct departure {
    const uint8_t *bytes;
    size_t size;
    bool is_inbound;
    uint64_t stamp;
    const struct link_header *link;
};

/* Once the device is done with the batch, for each packet in turn. With ENCRYPTED or DECRYPTED, the
 * departure is what may be sent. */
enum fate esp_release(struct tunnels *tunnels, struct batch *batch, uint32_t index,
                      struct departure *departure);

#endif
