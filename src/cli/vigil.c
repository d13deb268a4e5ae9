#include "cli/vigil.h"

#include "cli/command.h"

#include "base/alloc.h"
#include "net/lifeline.h"

#include <limits.h>
#include <poll.h>
#include <unistd.h>

void yk_vigil_begin(struct yk_vigil *vigil, const struct yk_options *options, size_t gateway_place,
                    int lifeline)
{
    *vigil = (struct yk_vigil){.options = options,
                               .gateway_place = gateway_place,
                               .lifeline = lifeline,
                               .timeout = options->node_timeout_ms * UINT64_C(1000000),
                               .looked_at = yk_clock_now()};
}

char *yk_vigil_describe(const struct yk_options *options, size_t place)
{
    if (place < options->host_count)
        return yk_format("node %zu (%s)", place, options->hosts[place].name);
    char host[256] = "";
    gethostname(host, sizeof host - 1);
    return place < options->local_count ? yk_format("node %zu (%s)", place, host)
                                        : yk_format("the gateway (%s)", host);
}

static void tell(const struct yk_vigil *vigil, const struct yk_silence *report)
{
    char *silent = yk_vigil_describe(vigil->options, report->silent);
    char *asker = yk_vigil_describe(vigil->options, report->asker);
    bool names_asker = report->asker != vigil->gateway_place;
    char others[32] = "";
    if (report->others > 0)
        snprintf(others, sizeof others, " and %u more", report->others);
    yk_command_fail(0,
                    "the job has lost a node, and is ended: %s%s did not answer%s%s within %g s; "
                    "look for a frozen host or a broken network, or raise --node-timeout",
                    silent, others, names_asker ? " " : "", names_asker ? asker : "",
                    vigil->options->node_timeout_ms / 1000.0);
    free(asker);
    free(silent);
}

/* Returns whether a rank is silent. */
static bool look(struct yk_vigil *vigil, struct yk_silence *report)
{
    vigil->silence += yk_silence_time_awake(vigil->timeout, &vigil->looked_at);
    for (bool has_come = true; has_come && vigil->lifeline >= 0;) {
        if (yk_lifeline_hear(vigil->lifeline, report, &has_come) != YK_OK)
            vigil->lifeline = -1;
        if (has_come && report->is_found)
            return true;
        if (has_come)
            vigil->silence = 0;
    }
    /* If the gateway has died, mpirun knows why, and gets the time to say so. */
    uint64_t limit = yk_silence_limit(vigil->timeout);
    if (vigil->lifeline < 0)
        limit += yk_silence_time_to_stop(vigil->options->node_count);
    uint32_t gateway = (uint32_t)vigil->gateway_place;
    *report = (struct yk_silence){.is_found = true, .silent = gateway, .asker = gateway};
    return vigil->silence >= limit;
}

bool yk_vigil_keep(struct yk_vigil *vigil, const int descriptors[2], int patience_ms)
{
    unsigned period_ms =
        vigil->timeout ? (unsigned)(yk_silence_period(vigil->timeout) / 1000000) : UINT_MAX;
    for (;;) {
        struct pollfd waits[] = {{descriptors[0], POLLIN, 0},
                                 {descriptors[1], POLLIN, 0},
                                 {vigil->timeout ? vigil->lifeline : -1, POLLIN, 0}};
        (void)poll(waits, YK_COUNT_OF(waits), (int)YK_MIN(period_ms, (unsigned)patience_ms));
        struct yk_silence report;
        if (vigil->timeout && look(vigil, &report)) {
            tell(vigil, &report);
            return false;
        }
        if (waits[0].revents || waits[1].revents || patience_ms >= 0)
            return true;
    }
}
