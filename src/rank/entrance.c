#include "rank/entrance.h"

#include "base/thread.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

static void *serve_door(void *argument)
{
    const struct yk_entrance *entrance = argument;
    struct yk_arrival arrival;
    bool arrived;
    while (yk_door_wait(entrance->door, -1, &arrival, &arrived) == YK_OK) {
        while (yk_arrival_send(entrance->arrivals[0], &arrival) == YK_ERR_RESOURCES)
            poll(NULL, 0, 1); /* it may be short of descriptors, which POLLOUT would not show */
        yk_arrival_close(&arrival);
    }
    yk_warn("the job cannot wait for programs: %s; check the limit on open files", strerror(errno));
    _exit(EXIT_FAILURE);
}

yk_status yk_entrance_open(struct yk_entrance *entrance, const char *name, struct yk_error *error)
{
    struct yk_address address = {.is_local = true};
    snprintf(address.host, YK_ADDRESS_MAX_LOCAL_NAME + 1, "%s", name);
    yk_status status = yk_door_open(&address, NULL, false, &entrance->door, error);
    if (status != YK_OK)
        return status;
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, entrance->arrivals) != 0 ||
        !yk_thread_start(serve_door, entrance, "yoke-door"))
        return YK_FAIL(error, YK_ERR_SYSTEM,
                       "cannot start a thread; raise the limits on processes and open files");
    return YK_OK;
}

void yk_entrance_join_sleep(const struct yk_entrance *entrance, struct yk_sleep *sleep)
{
    yk_sleep_add_descriptor(sleep, entrance->arrivals[1]);
}

/* An arrival that breaks on its way is closed, which its caller sees as a lost link. */
struct yk_link *yk_entrance_accept(const struct yk_entrance *entrance, struct yk_greeting *greeting)
{
    for (;;) {
        struct yk_arrival arrival;
        struct yk_link *link;
        bool received = false;
        if (yk_arrival_receive(entrance->arrivals[1], &arrival, &received) != YK_OK || !received)
            return NULL;
        *greeting = arrival.greeting;
        if (yk_link_accept(&arrival, NULL, &link) == YK_OK)
            return link;
    }
}
