/* Plain packets pass through a TUN device, and ESP through raw sockets. The kernel routes both, and
 * puts fragments of ESP together. All are read straight into the batch. */
#include "ports/port.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/if_tun.h>
#include <net/if.h>
#include <netinet/in.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { TUN, ESP_4, ESP_6, SOURCE_COUNT };
enum { SOCKET_BYTES = 8 << 20, QUEUED_PACKETS = 4096, LONGEST_TURN = 64 };

struct tun {
    struct port port;
    struct pollfd sources[SOURCE_COUNT]; /* a socket that no state needs is -1 */
    int turn, taken_in_turn;
};

/* A raw socket of IPv6 gives the parts of the header apart. */
static ssize_t receive_6(int socket, uint8_t *bytes)
{
    struct sockaddr_in6 sender;
    _Alignas(struct cmsghdr)
        uint8_t notes[CMSG_SPACE(sizeof(struct in6_pktinfo)) + CMSG_SPACE(sizeof(int))];
    struct msghdr message = {.msg_name = &sender,
                             .msg_namelen = sizeof sender,
                             .msg_iov = &(struct iovec){bytes + IPV6_HEADER_BYTES,
                                                        MOST_PACKET_BYTES + 1 - IPV6_HEADER_BYTES},
                             .msg_iovlen = 1,
                             .msg_control = notes,
                             .msg_controllen = sizeof notes};
    ssize_t size = recvmsg(socket, &message, MSG_DONTWAIT);
    if (size < 0)
        return size;
    struct flow flow = {.version = 6, .protocol = IPPROTO_ESP};
    int traffic_class = 0;
    memcpy(&flow.source, &sender.sin6_addr, sizeof flow.source);
    for (struct cmsghdr *it = CMSG_FIRSTHDR(&message); it; it = CMSG_NXTHDR(&message, it)) {
        if (it->cmsg_type == IPV6_PKTINFO)
            memcpy(&flow.destination, CMSG_DATA(it), sizeof flow.destination);
        else if (it->cmsg_type == IPV6_TCLASS)
            memcpy(&traffic_class, CMSG_DATA(it), sizeof traffic_class);
    }
    ip_write_header(bytes, &flow, (uint8_t)traffic_class, (size_t)size, 0, false);
    return size + IPV6_HEADER_BYTES;
}

static ssize_t receive_from(const struct tun *self, int source, uint8_t *bytes)
{
    int file = self->sources[source].fd;
    if (file < 0)
        return -1;
    ssize_t size = source == TUN     ? read(file, bytes, MOST_PACKET_BYTES + 1)
                   : source == ESP_4 ? recv(file, bytes, MOST_PACKET_BYTES + 1, MSG_DONTWAIT)
                                     : receive_6(file, bytes);
    if (size < 0 && source == TUN && errno != EAGAIN && errno != EINTR)
        errx(EXIT_FAILURE, "the TUN device has failed: %s; was it deleted?", strerror(errno));
    return size;
}

static enum supply receive(struct port *port, struct arrival *arrival)
{
    struct tun *self = (struct tun *)port;
    for (int tries = 0; tries <= SOURCE_COUNT; tries++) {
        ssize_t size = self->taken_in_turn++ < LONGEST_TURN
                           ? receive_from(self, self->turn, arrival->bytes)
                           : -1;
        if (size >= 0) {
            arrival->size = (size_t)size;
            arrival->side = self->turn == TUN ? INSIDE : OUTSIDE;
            return ARRIVED;
        }
        self->turn = (self->turn + 1) % SOURCE_COUNT;
        self->taken_in_turn = 0;
    }
    return DRY;
}

static void wait_for_packet(struct port *port, uint64_t nanoseconds)
{
    struct timespec time = {(time_t)(nanoseconds / 1000000000), (long)(nanoseconds % 1000000000)};
    ppoll(((struct tun *)port)->sources, SOURCE_COUNT, &time, NULL);
}

static bool send_packet(struct port *port, const struct departure *departure)
{
    const struct pollfd *sources = ((struct tun *)port)->sources;
    if (departure->is_inbound)
        return write(sources[TUN].fd, departure->bytes, departure->size) >= 0;
    struct sockaddr_in peer_4 = {.sin_family = AF_INET};
    struct sockaddr_in6 peer_6 = {.sin6_family = AF_INET6};
    /* A next hop that does not answer must not hold up the other tunnels for good. */
    if (*departure->bytes >> 4 == 4) {
        memcpy(&peer_4.sin_addr, departure->bytes + 16, sizeof peer_4.sin_addr);
        return sendto(sources[ESP_4].fd, departure->bytes, departure->size, MSG_DONTWAIT,
                      (struct sockaddr *)&peer_4, sizeof peer_4) >= 0;
    }
    memcpy(&peer_6.sin6_addr, departure->bytes + 24, sizeof peer_6.sin6_addr);
    return sendto(sources[ESP_6].fd, departure->bytes, departure->size, MSG_DONTWAIT,
                  (struct sockaddr *)&peer_6, sizeof peer_6) >= 0;
}

static bool close_all(struct port *port)
{
    struct tun *self = (struct tun *)port;
    for (int i = 0; i < SOURCE_COUNT; i++)
        if (self->sources[i].fd >= 0)
            close(self->sources[i].fd);
    free(self);
    return true;
}

static void require(bool has_worked, const char *action)
{
    if (!has_worked)
        errx(EXIT_FAILURE, "cannot %s: %s; %s", action, strerror(errno),
             errno == EPERM || errno == EACCES
                 ? "run as root, or with CAP_NET_ADMIN and CAP_NET_RAW"
                 : "check --tun, --mtu and the kernel");
}

static bool set(int socket, int level, int option, int value)
{
    return setsockopt(socket, level, option, &value, sizeof value) == 0;
}

static int open_socket(uint8_t version, const struct tunnels *tunnels)
{
    bool is_needed = false;
    for (uint32_t i = 0; i < tunnels->count; i++)
        is_needed |= tunnels->associations[i].identity.version == version;
    if (!is_needed)
        return -1;
    int it = socket(version == 4 ? AF_INET : AF_INET6, SOCK_RAW | SOCK_CLOEXEC, IPPROTO_ESP);
    require(it >= 0 && (version == 4 ? set(it, IPPROTO_IP, IP_HDRINCL, 1)
                                     : set(it, IPPROTO_IPV6, IPV6_HDRINCL, 1) &&
                                           set(it, IPPROTO_IPV6, IPV6_RECVPKTINFO, 1) &&
                                           set(it, IPPROTO_IPV6, IPV6_RECVTCLASS, 1)),
            "open a socket for ESP");
    if (!set(it, SOL_SOCKET, SO_RCVBUFFORCE, SOCKET_BYTES))
        set(it, SOL_SOCKET, SO_RCVBUF, SOCKET_BYTES);
    if (!set(it, SOL_SOCKET, SO_SNDBUFFORCE, SOCKET_BYTES))
        set(it, SOL_SOCKET, SO_SNDBUF, SOCKET_BYTES);
    return it;
}

static int open_device(const char *name, size_t mtu)
{
    struct ifreq request = {.ifr_flags = IFF_TUN | IFF_NO_PI};
    if (!*name || strlen(name) >= sizeof request.ifr_name || strchr(name, '%'))
        errx(EXIT_USAGE, "--tun cannot be '%s'; give a name of 1 to 15 letters", name);
    memcpy(request.ifr_name, name, strlen(name));
    int device = open("/dev/net/tun", O_RDWR | O_NONBLOCK | O_CLOEXEC);
    require(device >= 0 && ioctl(device, TUNSETIFF, &request) == 0, "make the TUN device");
    int control = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    request.ifr_mtu = (int)(mtu - MOST_OVERHEAD);
    require(ioctl(control, SIOCSIFMTU, &request) == 0, "set the TUN device's MTU");
    request.ifr_qlen = QUEUED_PACKETS;
    ioctl(control, SIOCSIFTXQLEN, &request);
    require(ioctl(control, SIOCGIFFLAGS, &request) == 0, "read the TUN device's flags");
    request.ifr_flags |= IFF_UP;
    require(ioctl(control, SIOCSIFFLAGS, &request) == 0, "bring the TUN device up");
    close(control);
    return device;
}

struct port *tun_open(const char *name, size_t mtu, const struct tunnels *tunnels)
{
    struct tun *self = zeroed(1, sizeof *self);
    self->port = (struct port){
        .receive = receive, .wait = wait_for_packet, .send = send_packet, .close = close_all};
    self->sources[TUN] = (struct pollfd){.fd = open_device(name, mtu), .events = POLLIN};
    self->sources[ESP_4] = (struct pollfd){.fd = open_socket(4, tunnels), .events = POLLIN};
    self->sources[ESP_6] = (struct pollfd){.fd = open_socket(6, tunnels), .events = POLLIN};
    return &self->port;
}
