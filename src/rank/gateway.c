#include "rank/gateway.h"

#include "net/lifeline.h"
#include "rank/entrance.h"

struct yk_gateway {
    struct yk_entrance entrance;
    int lifeline; /* never closed, since the sentry writes to it */
    bool has_heard_stop;
};

yk_status yk_gateway_open(const char *job, struct yk_gateway **gateway, struct yk_error *error)
{
    static struct yk_gateway only;
    yk_status status = yk_entrance_open(&only.entrance, job, error);
    if (status != YK_OK)
        return status;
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
    yk_entrance_join_sleep(&gateway->entrance, sleep);
    if (!gateway->has_heard_stop)
        yk_sleep_add_descriptor(sleep, gateway->lifeline);
}

struct yk_link *yk_gateway_accept(struct yk_gateway *gateway, struct yk_greeting *greeting)
{
    return yk_entrance_accept(&gateway->entrance, greeting);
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
