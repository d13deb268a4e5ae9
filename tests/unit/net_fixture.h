/* What the tests of links and doors share: a door that a thread serves, and blocking I/O on links.
 * The waits are bounded only so that a fault fails a test in place of hanging it. */
#ifndef YK_TESTS_NET_FIXTURE_H
#define YK_TESTS_NET_FIXTURE_H

#include "net/connect.h"

#include <dirent.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cmocka.h>

enum { PATIENCE_MS = 30000 };

static const struct yk_key test_key = {"the key of the tests' own doors"};

/* The thread hands arrivals on through `channel`, as a node does to its workers. */
struct served_door {
    struct yk_address address;
    struct yk_door *door;
    int interrupt, channel[2];
    pthread_t thread;
};

static inline void *serve_door(void *argument)
{
    struct served_door *served = argument;
    struct yk_arrival arrival;
    bool arrived;
    while (yk_door_wait(served->door, served->interrupt, &arrival, &arrived) == YK_OK && arrived) {
        yk_arrival_send(served->channel[0], &arrival);
        yk_arrival_close(&arrival);
    }
    return NULL;
}

static inline void choose_address(struct yk_address *address, enum yk_transport transport)
{
    char text[64] = "127.0.0.1:0";
    if (transport == YK_TRANSPORT_SHM)
        snprintf(text, sizeof text, "@yoke-test-%d", getpid());
    assert_int_equal(yk_address_parse(text, address, NULL), YK_OK);
}

static inline void open_door(struct served_door *served, enum yk_transport transport,
                             bool encrypted_only)
{
    choose_address(&served->address, transport);
    assert_int_equal(yk_door_open(&served->address, &test_key, encrypted_only, &served->door, NULL),
                     YK_OK);
}

static inline void start_serving(struct served_door *served)
{
    served->interrupt = eventfd(0, EFD_CLOEXEC);
    assert_int_equal(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, served->channel), 0);
    assert_int_equal(pthread_create(&served->thread, NULL, serve_door, served), 0);
}

/* Also asserts that nobody came through whom the test did not take. */
static inline void close_door(struct served_door *served)
{
    assert_int_equal(eventfd_write(served->interrupt, 1), 0);
    pthread_join(served->thread, NULL);
    yk_door_close(served->door);
    close(served->interrupt);
    close(served->channel[0]);
    struct yk_arrival arrival;
    bool received;
    assert_int_equal(yk_arrival_receive(served->channel[1], &arrival, &received), YK_ERR_LINK);
    close(served->channel[1]);
}

static inline struct yk_arrival take_arrival(struct served_door *served)
{
    struct yk_arrival arrival = {.socket = -1, .memory = -1};
    bool received = false;
    assert_int_equal(poll(&(struct pollfd){served->channel[1], POLLIN, 0}, 1, PATIENCE_MS), 1);
    assert_int_equal(yk_arrival_receive(served->channel[1], &arrival, &received), YK_OK);
    assert_true(received);
    return arrival;
}

static inline struct yk_greeting greeting_for(enum yk_transport transport, enum yk_channel channel)
{
    return (struct yk_greeting){"a test session", 3, 258, channel, transport, false};
}

/* Dials a door of its own, and returns what came through it. */
static inline struct yk_arrival dial_new_door(enum yk_transport transport, enum yk_channel channel,
                                              struct yk_link **link)
{
    struct served_door served;
    struct yk_greeting greeting = greeting_for(transport, channel);
    open_door(&served, transport, false);
    start_serving(&served);
    assert_int_equal(yk_link_dial(&served.address, &test_key, &greeting, PATIENCE_MS, link, NULL),
                     YK_OK);
    struct yk_arrival arrival = take_arrival(&served);
    close_door(&served);
    return arrival;
}

static inline void connect_ends(enum yk_transport transport, enum yk_channel channel,
                                struct yk_link *ends[2])
{
    struct yk_arrival arrival = dial_new_door(transport, channel, &ends[0]);
    assert_int_equal(yk_link_accept(&arrival, &test_key, &ends[1]), YK_OK);
}

/* The three below assert nothing, so that any thread or process may call them. A wake-up that never
 * comes is YK_ERR_SYSTEM. */
static inline yk_status sleep_on(struct yk_link *link, short wishes)
{
    struct pollfd entry;
    bool woke = !link->ops->arm(link, wishes, &entry) || poll(&entry, 1, PATIENCE_MS) == 1;
    link->ops->disarm(link, &entry);
    return woke ? YK_OK : YK_ERR_SYSTEM;
}

static inline yk_status write_all(struct yk_link *link, const void *bytes, size_t size)
{
    for (size_t done = 0;;) {
        size_t taken = 0;
        bool drained = false;
        yk_status status = link->ops->write(link, (const char *)bytes + done, size - done, &taken);
        done += taken;
        if (status == YK_OK && done == size)
            status = link->ops->flush(link, &drained);
        if (status == YK_OK && !drained)
            status = sleep_on(link, POLLOUT);
        if (status != YK_OK || drained)
            return status;
    }
}

static inline yk_status read_all(struct yk_link *link, void *bytes, size_t size)
{
    for (size_t done = 0;;) {
        size_t given = 0;
        yk_status status = link->ops->read(link, (char *)bytes + done, size - done, &given);
        done += given;
        if (status == YK_OK && done < size)
            status = sleep_on(link, POLLIN);
        if (status != YK_OK || done == size)
            return status;
    }
}

/* Passes a byte each way in one thread, which ends any handshake. Returns the first failure. */
static inline yk_status trade_bytes(struct yk_link *ends[2])
{
    size_t sent[2] = {0}, received[2] = {0};
    yk_status status = YK_OK;
    for (size_t turn = 0; status == YK_OK && !(received[0] && received[1]); turn ^= 1) {
        struct yk_link *link = ends[turn];
        char byte = 'x';
        if (!sent[turn])
            status = link->ops->write(link, &byte, 1, &sent[turn]);
        if (status == YK_OK && !received[turn])
            status = link->ops->read(link, &byte, 1, &received[turn]);
        if (byte != 'x')
            status = YK_ERR_INVALID;
    }
    return status;
}

static inline size_t count_descriptors(void)
{
    size_t count = 0;
    DIR *folder = opendir("/proc/self/fd");
    while (folder && readdir(folder))
        count++;
    if (folder)
        closedir(folder);
    return count;
}

#endif
