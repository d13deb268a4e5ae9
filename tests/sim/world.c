#include "sim/world.h"

#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

/* Far more than any run takes, so only actors that keep each other awake for ever get here. */
enum { MAX_STEPS = 100 * 1000 * 1000 };

void __sanitizer_set_death_callback(void (*callback)(void)) __attribute__((weak));

struct dice sim_dice;
struct sim_reach sim_reach;

static struct sim_actor **awake;
static size_t awake_count, awake_capacity, steps;
static char replay_line[256];
static size_t replay_size;

void sim_print_replay(void)
{
    if (write(STDERR_FILENO, replay_line, replay_size) >= 0)
        replay_size = 0;
}

static void on_abort(int number)
{
    (void)number;
    sim_print_replay();
}

void sim_begin(uint64_t seed, const char *replay)
{
    sim_dice = (struct dice){seed};
    awake_count = steps = 0;
    snprintf(replay_line, sizeof replay_line, "To replay: %s\n", replay);
    replay_size = strlen(replay_line);
    sigaction(SIGABRT, &(struct sigaction){.sa_handler = on_abort}, NULL);
    if (__sanitizer_set_death_callback)
        __sanitizer_set_death_callback(sim_print_replay);
}

void sim_end(void)
{
    free(awake);
    awake = NULL;
    awake_capacity = replay_size = 0;
}

void sim_fail(const char *format, ...)
{
    char text[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    fail_msg("%s", text);
    abort();
}

uint32_t sim_roll_size(uint64_t most)
{
    uint64_t limit = UINT64_C(1) << sim_roll(0, 64 - (unsigned)__builtin_clzll(most));
    return sim_roll(1, YK_MIN(limit, most));
}

void sim_actor_init(struct sim_actor *actor, bool (*step)(struct sim_actor *actor))
{
    *actor = (struct sim_actor){.step = step, .sloth = sim_one_in(4) ? sim_roll_size(64) : 1};
}

void sim_wake(struct sim_actor *actor)
{
    if (actor->is_awake)
        return;
    actor->is_awake = true;
    awake = yk_grow(awake, &awake_capacity, awake_count + 1, sizeof *awake);
    awake[awake_count++] = actor;
}

void sim_run_until_rest(void)
{
    while (awake_count > 0) {
        size_t chosen = sim_roll(0, awake_count - 1);
        struct sim_actor *actor = awake[chosen];
        if (awake_count > 1 && actor->sloth > 1 && !sim_one_in(actor->sloth))
            continue;
        if (++steps > MAX_STEPS)
            sim_fail("the actors never come to rest");
        awake[chosen] = awake[--awake_count];
        actor->is_awake = false;
        if (actor->step(actor))
            sim_wake(actor);
    }
}
