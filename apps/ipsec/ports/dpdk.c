/* Two ports of DPDK: the first is inside, and the second outside. Frames are copied between its
 * buffers and the batch, since OpenCL lets nobody write to a buffer that a kernel is using. */
#include "ports/ethernet.h"

#include <rte_eal.h>
#include <rte_errno.h>
#include <rte_ethdev.h>
#include <rte_mbuf.h>
#include <sched.h>

enum {
    BURST = 32,
    RING = 1024,
    BUFFERS = 8191,
    MOST_ARGUMENTS = 200,
    MOST_MTU = 9600,
    RETRIES = 1000
};

struct burst {
    struct rte_mbuf *buffers[BURST];
    uint16_t count, next;
};

/* Arrays are by the side, INSIDE or OUTSIDE. */
struct dpdk {
    struct port port;
    char *text;
    uint16_t ids[2];
    struct rte_mempool *pool;
    struct rte_ether_addr own[2];
    const uint8_t *next_hops[2];

    struct burst received;
    enum side side; /* of those */

    _Alignas(RTE_CACHE_LINE_SIZE) struct burst kept[2];
    uint64_t lost[2];
};

static enum supply receive(struct port *port, struct arrival *arrival)
{
    struct dpdk *self = (struct dpdk *)port;
    struct burst *burst = &self->received;
    for (int tries = 0; burst->next == burst->count; tries++) {
        if (tries == 2)
            return DRY;
        self->side = self->side == INSIDE ? OUTSIDE : INSIDE;
        burst->count = rte_eth_rx_burst(self->ids[self->side], 0, burst->buffers, BURST);
        burst->next = 0;
    }
    struct rte_mbuf *buffer = burst->buffers[burst->next++];
    if (burst->next < burst->count)
        lines_fetch(rte_pktmbuf_mtod(burst->buffers[burst->next], const uint8_t *),
                    burst->buffers[burst->next]->data_len);
    arrival->side = self->side;
    if (buffer->nb_segs > 1)
        arrival->flaw = OVERSIZED;
    else
        ethernet_unwrap(arrival, rte_pktmbuf_mtod(buffer, const uint8_t *), buffer->data_len);
    rte_pktmbuf_free(buffer);
    return ARRIVED;
}

static void keep_polling(struct port *port, uint64_t nanoseconds)
{
    (void)port;
    (void)nanoseconds;
    sched_yield();
}

/* A batch is larger than a ring, so a full one gets some time to drain. */
static void send_kept(struct dpdk *self, enum side side)
{
    struct burst *burst = &self->kept[side];
    for (int tries = 0; burst->next < burst->count && tries < RETRIES; tries++)
        burst->next += rte_eth_tx_burst(self->ids[side], 0, burst->buffers + burst->next,
                                        burst->count - burst->next);
    self->lost[side == INSIDE] += burst->count - burst->next;
    rte_pktmbuf_free_bulk(burst->buffers + burst->next, burst->count - burst->next);
    burst->count = burst->next = 0;
}

static bool send_packet(struct port *port, const struct departure *departure)
{
    struct dpdk *self = (struct dpdk *)port;
    enum side side = departure->is_inbound ? INSIDE : OUTSIDE;
    struct rte_mbuf *buffer = rte_pktmbuf_alloc(self->pool);
    uint8_t *frame = buffer ? (uint8_t *)rte_pktmbuf_append(
                                  buffer, (uint16_t)(departure->link->size + departure->size))
                            : NULL;
    if (!frame) {
        rte_pktmbuf_free(buffer);
        return false;
    }
    ethernet_wrap(frame, departure);
    if (self->next_hops[side]) {
        memcpy(frame, self->next_hops[side], MAC_BYTES);
        memcpy(frame + MAC_BYTES, &self->own[side], MAC_BYTES);
    }
    struct burst *burst = &self->kept[side];
    burst->buffers[burst->count++] = buffer;
    if (burst->count == BURST)
        send_kept(self, side);
    return true;
}

static void flush(struct port *port, uint64_t lost[2])
{
    struct dpdk *self = (struct dpdk *)port;
    send_kept(self, INSIDE);
    send_kept(self, OUTSIDE);
    for (int i = 0; i < 2; i++) {
        lost[i] += self->lost[i];
        self->lost[i] = 0;
    }
}

static bool close_ports(struct port *port)
{
    struct dpdk *self = (struct dpdk *)port;
    for (int side = 0; side < 2; side++) {
        rte_eth_dev_stop(self->ids[side]);
        rte_eth_dev_close(self->ids[side]);
    }
    rte_eal_cleanup();
    free(self->text);
    return true;
}

/* DPDK pins the calling thread to one core, which the gateway's other threads would inherit. */
static void start_dpdk(char *text)
{
    char *arguments[MOST_ARGUMENTS + 1] = {"yoke-ipsec"};
    int count = 1;
    for (char *word; (word = strtok_r(text, " \t\n", &text));) {
        if (count == MOST_ARGUMENTS)
            errx(EXIT_USAGE, "--dpdk has over %d words; shorten it", MOST_ARGUMENTS - 1);
        arguments[count++] = word;
    }
    cpu_set_t cores;
    sched_getaffinity(0, sizeof cores, &cores);
    if (rte_eal_init(count, arguments) < 0)
        errx(EXIT_FAILURE, "DPDK cannot start: %s; check the arguments of --dpdk",
             rte_strerror(rte_errno));
    sched_setaffinity(0, sizeof cores, &cores);
}

static void start_port(struct dpdk *self, int side, size_t mtu)
{
    uint16_t id = self->ids[side], received = RING, sent = RING;
    unsigned socket = (unsigned)rte_eth_dev_socket_id(id);
    int status =
        rte_eth_dev_configure(id, 1, 1, &(struct rte_eth_conf){.rxmode.mtu = (uint32_t)mtu});
    status = status ? status : rte_eth_dev_adjust_nb_rx_tx_desc(id, &received, &sent);
    status = status ? status : rte_eth_rx_queue_setup(id, 0, received, socket, NULL, self->pool);
    status = status ? status : rte_eth_tx_queue_setup(id, 0, sent, socket, NULL);
    status = status ? status : rte_eth_dev_start(id);
    status = status ? status : rte_eth_macaddr_get(id, &self->own[side]);
    if (status)
        errx(EXIT_FAILURE, "DPDK's port %u cannot start: %s; check it, and --mtu", id,
             rte_strerror(-status));
    if (!self->next_hops[side])
        rte_eth_promiscuous_enable(id);
}

struct port *dpdk_open(const char *arguments, size_t mtu, const uint8_t *const next_hops[2])
{
    /* DPDK starts only once in a process. */
    static struct dpdk self = {.port = {receive, keep_polling, send_packet, flush, close_ports}};
    if (mtu > MOST_MTU)
        errx(EXIT_USAGE, "--mtu is too large for DPDK; give %d at most", MOST_MTU);
    self.text = memcpy(zeroed(strlen(arguments) + 1, 1), arguments, strlen(arguments));
    start_dpdk(self.text);
    if (rte_eth_dev_count_avail() != 2)
        errx(EXIT_FAILURE, "DPDK has %u ports; give it two, the inside one first",
             rte_eth_dev_count_avail());
    self.ids[INSIDE] = rte_eth_find_next(0);
    self.ids[OUTSIDE] = rte_eth_find_next(self.ids[INSIDE] + 1);
    size_t room =
        RTE_MAX(mtu + MOST_LINK_BYTES + RTE_ETHER_CRC_LEN, (size_t)RTE_MBUF_DEFAULT_DATAROOM);
    self.pool = rte_pktmbuf_pool_create("packets", BUFFERS, 0, 0,
                                        (uint16_t)(RTE_PKTMBUF_HEADROOM + room), SOCKET_ID_ANY);
    if (!self.pool)
        errx(EXIT_FAILURE, "DPDK has no memory for packets: %s; give it more",
             rte_strerror(rte_errno));
    for (int side = 0; side < 2; side++) {
        self.next_hops[side] = next_hops[side];
        start_port(&self, side, mtu);
    }
    return &self.port;
}
