/* A simulated node whose clock is off and drifts, behind a link with uneven delays. */
#include "client/node_clock.h"
#include "unit/dice.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { US = 1000, SECOND = 1000 * 1000 * US };

struct world {
    struct dice dice;
    uint64_t now, offset;
    int64_t drift_ppm;
    struct yk_node_clock clock;
};

static uint64_t node_time(const struct world *world)
{
    return world->now + world->offset +
           (uint64_t)((int64_t)world->now / 1000000 * world->drift_ppm);
}

/* One way takes 20 us, and one time in eight up to 5 ms more. */
static void travel(struct world *world)
{
    world->now += 20 * US;
    if (dice_roll(&world->dice, 0, 7) == 0)
        world->now += dice_roll(&world->dice, 0, 5000 * US);
}

static unsigned read_while_wanted(struct world *world)
{
    unsigned count = 0;
    for (; yk_node_clock_ask(&world->clock, world->now); count++) {
        assert_false(yk_node_clock_ask(&world->clock, world->now));
        travel(world);
        uint64_t reading = node_time(world);
        travel(world);
        yk_node_clock_hear(&world->clock, reading, world->now);
    }
    return count;
}

static void a_drifting_clock_is_followed_for_an_hour(void **state)
{
    (void)state;
    for (uint64_t seed = 1; seed <= 20; seed++) {
        struct world world = {{seed},
                              SECOND,
                              (seed % 2 ? 1 : UINT64_MAX) * 1000 * SECOND,
                              (int64_t)seed * 10 - 100,
                              {0}};
        read_while_wanted(&world);
        assert_true(yk_node_clock_is_known(&world.clock));
        /* The first readings alone would end up to 360 ms off, and may all have been slow. */
        for (world.now += SECOND; world.now < UINT64_C(3600) * SECOND; world.now += SECOND / 4) {
            read_while_wanted(&world);
            int64_t error = (int64_t)(node_time(&world) - world.clock.lead - world.now);
            assert_true(error > -500 * US && error < 500 * US);
        }
    }
}

static void the_hosts_own_clock_has_no_lead_and_is_read_seldom(void **state)
{
    (void)state;
    struct world world = {.dice = {1}, .now = SECOND};
    unsigned count = 0;
    for (; world.now < UINT64_C(11) * SECOND; world.now += 100 * US) {
        count += read_while_wanted(&world);
        assert_int_equal(world.clock.lead, 0);
    }
    assert_in_range(count, 4, 200);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_drifting_clock_is_followed_for_an_hour),
        cmocka_unit_test(the_hosts_own_clock_has_no_lead_and_is_read_seldom),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
