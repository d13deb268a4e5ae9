#include "rank/gateway.h"

#include "base/thread.h"
#include "net/lifeline.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

struct yk_gateway {
    struct yk_door *door; /* its thread's, so that a slow driver keeps no caller waiting */
    int arrivals[2];      /* that thread writes to the first */
    int lifeline;         /* never closed, since the sentry writes to it */
    bool has_heard_stop;
};

static void *serve_door(void *argument)
{
    const struct yk_gateway *gateway = argument;
    struct yk_arrival arrival;
    bool arrived;
    while (yk_door_wait(gateway->door, -1, &arrival, &arrived) == YK_OK) {
        while (yk_arrival_send(gateway->arrivals[0], &arrival) == YK_ERR_RESOURCES)
            poll(NULL, 0, 1); /* it may be short of descriptors, which POLLOUT would not show */
        yk_arrival_close(&arrival);
    }
    yk_warn("the job cannot wait for programs: %s; check the limit on open files", strerror(errno));
    _exit(EXIT_FAILURE);
}

yk_status yk_gateway_open(const char *job, struct yk_gateway **gateway, struct yk_error *error)
{
    static struct yk_gateway only;
    struct yk_address address = {.is_local = true};
    snprintf(address.host, YK_ADDRESS_MAX_LOCAL_NAME + 1, "%s", job);
    yk_status status = yk_door_open(&address, NULL, false, &only.door, error);
    if (status != YK_OK)
        return status;
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, only.arrivals) != 0 ||
        !yk_thread_start(serve_door, &only, "yoke-door"))
        return YK_FAIL(error, YK_ERR_SYSTEM,
                       "cannot start a thread; raise the limits on processes and open files");
    only.lifeline = yk_lifeline_connect(job);
    if (only.lifeline < 0)
        return YK_FAIL(error, YK_ERR_LINK,
                       "the job's gateway does not find 'yoke run' on its host; give mpirun no "
                       "arguments that move or reorder the ranks");
    *gateway = &only;
    return YK_OK;
}

void yk_gateway_join_sleep(const struct yk_gateway *gateway, struct yk_sleep *sleep)
{
    yk_sleep_add_descriptor(sleep, gateway->arrivals[1]);
    if (!gateway->has_heard_stop)
        yk_sleep_add_descriptor(sleep, gateway->lifeline);
}

/* An arrival that breaks on its way is closed, which its caller sees as a lost link. */
struct yk_link *yk_gateway_accept(struct yk_gateway *gateway, struct yk_greeting *greeting)
{
    for (;;) {
        struct yk_arrival arrival;
        struct yk_link *link;
        bool received = false;
        if (yk_arrival_receive(gateway->arrivals[1], &arrival, &received) != YK_OK || !received)
            return NULL;
        *greeting = arrival.greeting;
        if (yk_link_accept(&arrival, NULL, &link) == YK_OK)
            return link;
    }
}

bool yk_gateway_hears_stop(struct yk_gateway *gateway)
{
    if (gateway->has_heard_stop ||
        poll(&(struct pollfd){.fd = gateway->lifeline, .events = POLLIN}, 1, 0) <= 0)
        return false;
    gateway->has_heard_stop = true;
    return true;
}

void yk_gateway_report(const struct yk_gateway *gateway, const struct yk_silence *report)
{
    yk_lifeline_report(gateway->lifeline, report);
}
