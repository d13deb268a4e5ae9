#include "client/node_clock.h"

enum {
    READINGS_IN_A_ROW = 4,
    PERIOD_NS = 250 * 1000 * 1000,
    /* NTP slews a clock by at most 500 parts in a million. */
    NS_PER_NS_OF_DRIFT = 2000,
};

bool yk_node_clock_ask(struct yk_node_clock *clock, uint64_t now)
{
    bool rests = clock->readings > 0 && clock->readings % READINGS_IN_A_ROW == 0 &&
                 now - clock->asked_at < PERIOD_NS;
    if (clock->is_asking || rests)
        return false;
    clock->is_asking = true;
    clock->asked_at = now;
    return true;
}

/* The quickest round trip bounds the error best, until drift has outgrown the difference. */
void yk_node_clock_hear(struct yk_node_clock *clock, uint64_t reading, uint64_t now)
{
    uint64_t trip = now - clock->asked_at, since_asked = reading - clock->asked_at;
    clock->is_asking = false;
    if (clock->readings++ > 0 && trip >= clock->error + (now - clock->read_at) / NS_PER_NS_OF_DRIFT)
        return;
    clock->error = trip;
    clock->read_at = now;
    /* A reading within the trip may well be of the same clock. */
    clock->lead = since_asked <= trip ? 0 : since_asked - trip / 2;
}

bool yk_node_clock_is_known(const struct yk_node_clock *clock)
{
    return clock->readings >= READINGS_IN_A_ROW;
}
