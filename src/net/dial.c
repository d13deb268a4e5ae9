#include "base/alloc.h"
#include "base/clock.h"
#include "net/connect.h"
#include "net/greeting.h"
#include "net/shm/shm.h"
#include "net/socket.h"
#include "net/tcp/tcp.h"
#include "net/tcp/tls.h"

#include <errno.h>
#include <string.h>

/* The seat of a program that has just ended is free only once its worker has ended too. So a full
 * node is asked again, after pauses that double. */
enum { FIRST_PAUSE_MS = 20, LAST_PAUSE_MS = 640 };

struct call {
    const struct yk_address *address;
    const struct yk_key *key;
    const struct yk_greeting *greeting;
    struct yk_error *error;
    char name[YK_ADDRESS_TEXT_SIZE];
    int timeout_ms;
    uint64_t deadline;
    int socket, memory;
    struct yk_tls *tls; /* NULL for a local address */
};

static yk_status fail_by_timeout(const struct call *call)
{
    return YK_FAIL(call->error, YK_ERR_LINK,
                   "node %s timed out after %d ms; check that it is running, and that no firewall "
                   "is in the way",
                   call->name, call->timeout_ms);
}

static yk_status fail_to_connect(const struct call *call, int cause)
{
    if (cause == ETIMEDOUT)
        return fail_by_timeout(call);
    if (cause == ECONNREFUSED && call->address->is_local)
        return YK_FAIL(call->error, YK_ERR_LINK,
                       "node %s refused the connection; it has ended, so start the program under a "
                       "new 'yoke run'",
                       call->name);
    if (cause == ECONNREFUSED)
        return YK_FAIL(call->error, YK_ERR_LINK,
                       "node %s refused the connection; start 'yoke serve' there, and check the "
                       "address that it listens on",
                       call->name);
    bool is_limit = cause == EMFILE || cause == ENFILE;
    return YK_FAIL(call->error, YK_ERR_LINK, "cannot reach node %s: %s; %s", call->name,
                   strerror(cause),
                   is_limit ? "raise 'ulimit -n'" : "check the address and the network");
}

static yk_status fail_to_talk(const struct call *call, yk_status status)
{
    if (status == YK_ERR_DENIED)
        return YK_FAIL(call->error, status,
                       "wrong key for node %s; give --key a copy of the file that the node uses",
                       call->name);
    if (status == YK_ERR_PROTOCOL)
        return YK_FAIL(call->error, status, "what listens at %s is not a Yoke node; check the port",
                       call->name);
    if (status == YK_ERR_LINK)
        return YK_FAIL(call->error, status,
                       "node %s closed the connection without an answer; check that it is a Yoke "
                       "node and still running",
                       call->name);
    return YK_FAIL(call->error, status,
                   "cannot set up a link to node %s; check free memory, and that OpenSSL offers "
                   "TLS 1.3",
                   call->name);
}

static yk_status connect_local(struct call *call)
{
    struct sockaddr_un name;
    socklen_t size = yk_socket_local_name(call->address, &name);
    call->socket = yk_socket_open(AF_UNIX);
    if (call->socket < 0)
        return fail_to_connect(call, errno);
    while (connect(call->socket, (struct sockaddr *)&name, size) != 0) {
        if (errno != EAGAIN && errno != EINTR)
            return fail_to_connect(call, errno);
        if (yk_clock_now() >= call->deadline)
            return fail_by_timeout(call);
        poll(NULL, 0, 1); /* the backlog is full, and poll cannot tell when it has room */
    }
    /* Anybody may take a name in the abstract namespace. */
    if (!yk_socket_peer_is_this_user(call->socket))
        return YK_FAIL(call->error, YK_ERR_DENIED,
                       "node %s belongs to another user; start your own with 'yoke run'",
                       call->name);
    if (call->greeting->channel != YK_CHANNEL_PROBE &&
        yk_shm_create(call->greeting->channel, &call->memory) != YK_OK)
        return YK_FAIL(call->error, YK_ERR_SYSTEM,
                       "cannot make shared memory for node %s: %s; check 'ulimit -a', or use "
                       "--transport tcp",
                       call->name, strerror(errno));
    return YK_OK;
}

/* Returns 0 or an errno value. */
static int connect_by(int socket, const struct addrinfo *target, uint64_t deadline)
{
    if (connect(socket, target->ai_addr, target->ai_addrlen) == 0)
        return 0;
    if (errno != EINPROGRESS && errno != EINTR)
        return errno;
    if (!yk_socket_wait(socket, POLLOUT, deadline))
        return ETIMEDOUT;
    int cause;
    socklen_t size = sizeof cause;
    return getsockopt(socket, SOL_SOCKET, SO_ERROR, &cause, &size) == 0 ? cause : errno;
}

/* One silent address of a host must leave time for its others. */
static uint64_t deadline_for(const struct addrinfo *target, uint64_t deadline)
{
    uint64_t now = yk_clock_now();
    return target->ai_next && now < deadline ? now + (deadline - now) / 2 : deadline;
}

static yk_status connect_remote(struct call *call)
{
    struct addrinfo *list;
    yk_status status = yk_socket_resolve(call->address, &list, call->error);
    if (status != YK_OK)
        return status;
    int cause = EADDRNOTAVAIL;
    for (const struct addrinfo *target = list; target && cause; target = target->ai_next) {
        yk_socket_close(call->socket);
        call->socket = yk_socket_open(target->ai_family);
        int outcome = call->socket < 0
                          ? errno
                          : connect_by(call->socket, target, deadline_for(target, call->deadline));
        /* A refusal says more than a later address of a family that this machine lacks. */
        if (outcome == 0 || cause != ECONNREFUSED)
            cause = outcome;
    }
    freeaddrinfo(list);
    if (cause)
        return fail_to_connect(call, cause);
    status = yk_tls_open(call->socket, call->key, NULL, YK_SIDE_DIALER, &call->tls);
    return status == YK_OK ? YK_OK : fail_to_talk(call, status);
}

static yk_status send_some(struct call *call, const uint8_t *bytes, size_t done, size_t *sent)
{
    size_t left = YK_GREETING_SIZE - done;
    if (call->tls)
        return yk_tls_write(call->tls, bytes + done, left, sent);
    struct yk_descriptors memory = {{call->memory}, done == 0 && call->memory >= 0};
    return yk_socket_send_with(call->socket, bytes + done, left, &memory, sent);
}

static yk_status receive_some(struct call *call, uint8_t *bytes, size_t done, size_t *received)
{
    size_t left = YK_ANSWER_SIZE - done;
    if (call->tls)
        return yk_tls_read(call->tls, bytes + done, left, received);
    return yk_socket_receive(call->socket, bytes + done, left, received);
}

static bool wait_to(const struct call *call, short wishes)
{
    if (call->tls)
        wishes = yk_tls_events(call->tls, wishes);
    return yk_socket_wait(call->socket, wishes, call->deadline);
}

static yk_status send_greeting(struct call *call)
{
    uint8_t bytes[YK_GREETING_SIZE];
    yk_greeting_encode(call->greeting, bytes);
    for (size_t done = 0;;) {
        size_t sent = 0;
        yk_status status = send_some(call, bytes, done, &sent);
        done += sent;
        bool drained = true;
        if (status == YK_OK && call->tls && done == sizeof bytes)
            status = yk_tls_flush(call->tls, &drained);
        if (status != YK_OK)
            return fail_to_talk(call, status);
        if (done == sizeof bytes && drained)
            return YK_OK;
        if (!wait_to(call, POLLOUT))
            return fail_by_timeout(call);
    }
}

static yk_status judge_answer(const struct call *call, const uint8_t bytes[YK_ANSWER_SIZE])
{
    struct yk_answer answer;
    if (yk_answer_decode(bytes, &answer) != YK_OK)
        return fail_to_talk(call, YK_ERR_PROTOCOL);
    if (answer.verdict == YK_VERDICT_WELCOME)
        return YK_OK;
    if (answer.verdict == YK_VERDICT_OTHER_VERSION)
        return YK_FAIL(call->error, YK_ERR_PROTOCOL,
                       "version mismatch: node %s speaks protocol %u and this end %d; install the "
                       "same version of Yoke on both",
                       call->name, answer.version, YK_PROTOCOL_VERSION);
    if (answer.verdict == YK_VERDICT_ENCRYPTED_ONLY)
        return YK_FAIL(call->error, YK_ERR_DENIED, "node %s refuses plain tcp; use --transport tls",
                       call->name);
    if (answer.verdict == YK_VERDICT_FULL)
        return YK_FAIL(call->error, YK_ERR_RESOURCES,
                       "node %s is full; try again when a client has left, or raise the node's "
                       "--max-clients",
                       call->name);
    return YK_FAIL(call->error, YK_ERR_PROTOCOL,
                   "node %s did not accept the greeting; install the same version of Yoke on both "
                   "ends",
                   call->name);
}

static yk_status receive_answer(struct call *call)
{
    uint8_t bytes[YK_ANSWER_SIZE];
    for (size_t done = 0;;) {
        size_t received;
        yk_status status = receive_some(call, bytes, done, &received);
        if (status != YK_OK)
            return fail_to_talk(call, status);
        done += received;
        if (done == sizeof bytes)
            return judge_answer(call, bytes);
        if (!wait_to(call, POLLIN))
            return fail_by_timeout(call);
    }
}

static yk_status open_link(struct call *call, struct yk_link **link)
{
    const struct yk_greeting *greeting = call->greeting;
    if (greeting->channel == YK_CHANNEL_PROBE) {
        if (link)
            *link = NULL;
        return YK_OK;
    }
    yk_status status = YK_OK;
    if (greeting->transport == YK_TRANSPORT_SHM)
        status =
            yk_shm_link_open(call->socket, call->memory, greeting->channel, YK_SIDE_DIALER, link);
    else if (greeting->transport == YK_TRANSPORT_TLS)
        status = yk_tls_link_open(call->socket, call->key, greeting, YK_SIDE_DIALER, link);
    else
        *link = yk_tcp_link_open(call->socket);
    if (status != YK_OK)
        return fail_to_talk(call, status);
    call->socket = -1;
    return YK_OK;
}

static yk_status check_request(const struct call *call)
{
    bool is_local = call->address->is_local;
    if (is_local != (call->greeting->transport == YK_TRANSPORT_SHM))
        return YK_FAIL(call->error, YK_ERR_INVALID, "node %s is reached by %s; change --transport",
                       call->name, is_local ? "shm only" : "tcp or tls only");
    if (!is_local && !call->key)
        return YK_FAIL(call->error, YK_ERR_DENIED, "node %s needs a key; give --key FILE",
                       call->name);
    return YK_OK;
}

static yk_status call_once(struct call *call, struct yk_link **link)
{
    call->socket = call->memory = -1;
    call->tls = NULL;
    yk_status status = call->address->is_local ? connect_local(call) : connect_remote(call);
    if (status == YK_OK)
        status = send_greeting(call);
    if (status == YK_OK)
        status = receive_answer(call);
    if (status == YK_OK)
        status = open_link(call, link);

    yk_tls_close(call->tls);
    yk_socket_close(call->memory);
    yk_socket_close(call->socket);
    return status;
}

yk_status yk_link_dial(const struct yk_address *address, const struct yk_key *key,
                       const struct yk_greeting *greeting, int timeout_ms, struct yk_link **link,
                       struct yk_error *error)
{
    struct call call = {.address = address,
                        .key = key,
                        .greeting = greeting,
                        .error = error,
                        .timeout_ms = timeout_ms,
                        .deadline = yk_clock_now() + (uint64_t)YK_MAX(timeout_ms, 0) * 1000000};
    yk_address_format(address, call.name);
    yk_status status = check_request(&call);
    if (status != YK_OK)
        return status;
    for (int pause_ms = FIRST_PAUSE_MS;; pause_ms *= 2) {
        status = call_once(&call, link);
        /* Half the time is kept back, so that a full node is not taken for a silent one. */
        if (status != YK_ERR_RESOURCES || pause_ms > LAST_PAUSE_MS ||
            yk_socket_ms_until(call.deadline) < pause_ms + timeout_ms / 2)
            return status;
        poll(NULL, 0, pause_ms);
    }
}
