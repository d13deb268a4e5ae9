#include "net/connect.h"
#include "net/greeting.h"
#include "net/shm/shm.h"
#include "net/socket.h"
#include "net/tcp/tcp.h"

static yk_status open_link(const struct yk_arrival *arrival, const struct yk_key *key,
                           struct yk_link **link)
{
    const struct yk_greeting *greeting = &arrival->greeting;
    if (greeting->transport == YK_TRANSPORT_SHM)
        return yk_shm_link_open(arrival->socket, arrival->memory, greeting->channel,
                                YK_SIDE_ACCEPTOR, link);
    if (greeting->transport == YK_TRANSPORT_TCP) {
        *link = yk_tcp_link_open(arrival->socket);
        return YK_OK;
    }
    if (!key)
        return YK_ERR_DENIED;
    return yk_tls_link_open(arrival->socket, key, greeting, YK_SIDE_ACCEPTOR, link);
}

yk_status yk_link_accept(struct yk_arrival *arrival, const struct yk_key *key,
                         struct yk_link **link)
{
    yk_status status = open_link(arrival, key, link);
    if (status == YK_OK)
        arrival->socket = -1;
    yk_arrival_close(arrival);
    return status;
}

void yk_arrival_close(struct yk_arrival *arrival)
{
    yk_socket_close(arrival->socket);
    yk_socket_close(arrival->memory);
    arrival->socket = arrival->memory = -1;
}

static size_t descriptor_count(const struct yk_greeting *greeting)
{
    return greeting->transport == YK_TRANSPORT_SHM ? 2 : 1;
}

yk_status yk_arrival_send(int channel, const struct yk_arrival *arrival)
{
    uint8_t bytes[YK_GREETING_SIZE];
    yk_greeting_encode(&arrival->greeting, bytes);
    struct yk_descriptors descriptors = {{arrival->socket, arrival->memory},
                                         descriptor_count(&arrival->greeting)};
    size_t sent;
    yk_status status = yk_socket_send_with(channel, bytes, sizeof bytes, &descriptors, &sent);
    return status == YK_OK && sent == 0 ? YK_ERR_RESOURCES : status;
}

/* Takes the descriptors on success. */
static yk_status decode_arrival(struct yk_span bytes, struct yk_descriptors *descriptors,
                                struct yk_arrival *arrival)
{
    struct yk_greeting greeting;
    enum yk_verdict verdict;
    if (!yk_greeting_decode(bytes, &greeting, &verdict) || verdict != YK_VERDICT_WELCOME)
        return YK_ERR_PROTOCOL;
    if (descriptors->count != descriptor_count(&greeting))
        return YK_ERR_RESOURCES;
    *arrival = (struct yk_arrival){greeting, descriptors->items[0],
                                   descriptors->count == 2 ? descriptors->items[1] : -1};
    descriptors->count = 0;
    return YK_OK;
}

yk_status yk_arrival_receive(int channel, struct yk_arrival *arrival, bool *received)
{
    uint8_t bytes[YK_GREETING_SIZE];
    struct yk_descriptors descriptors = {0};
    size_t size;
    yk_status status = yk_socket_receive_with(channel, bytes, sizeof bytes, &descriptors, &size);
    if (status == YK_OK && size > 0)
        status = decode_arrival((struct yk_span){bytes, size}, &descriptors, arrival);
    yk_descriptors_close(&descriptors);
    if (status == YK_OK)
        *received = size > 0;
    return status;
}
