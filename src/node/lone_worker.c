#include "node/lone_worker.h"

#include "node/echo.h"

enum { DIAL_TIMEOUT_MS = 3500 };

struct lone_worker {
    struct yk_worker *worker;
    const struct yk_key *key;
    int arrivals;
    struct yk_link *pulse;
    yk_status end;
};

static void end(void *owner, yk_status cause)
{
    struct lone_worker *self = owner;
    self->end = yk_status_first(self->end, cause);
    yk_worker_stop(self->worker);
}

static void take_arrivals(void *owner)
{
    struct lone_worker *self = owner;
    for (;;) {
        struct yk_arrival arrival;
        bool received = false;
        yk_status status = yk_arrival_receive(self->arrivals, &arrival, &received);
        if (status != YK_OK)
            end(self, status);
        if (status != YK_OK || !received)
            return;
        struct yk_greeting greeting = arrival.greeting;
        struct yk_link *link = NULL;
        yk_link_accept(&arrival, self->key, &link);
        if (greeting.channel == YK_CHANNEL_PULSE && greeting.from == YK_HOST && !self->pulse)
            self->pulse = link;
        else
            yk_worker_admit(self->worker, &greeting, link);
    }
}

/* A client dials its pulse link before its last, so the listener has passed it on by now. */
static yk_status greeted(void *owner, const struct yk_hello *hello)
{
    struct lone_worker *self = owner;
    take_arrivals(self);
    return !self->pulse || yk_echo_start(self->pulse, hello->timeout_ms) ? YK_OK : YK_ERR_SYSTEM;
}

static bool step(void *owner, bool awaits_link)
{
    if (awaits_link)
        take_arrivals(owner);
    return false;
}

static bool arm(void *owner, struct yk_sleep *sleep)
{
    yk_sleep_add_descriptor(sleep, ((struct lone_worker *)owner)->arrivals);
    return true;
}

static yk_status dial(void *owner, const struct yk_address *address,
                      const struct yk_greeting *greeting, struct yk_link **link,
                      struct yk_error *error)
{
    const struct lone_worker *self = owner;
    if (address->is_local != (greeting->transport == YK_TRANSPORT_SHM))
        return YK_FAIL(error, YK_ERR_LINK, "one is local and the other remote");
    return yk_link_dial(address, self->key, greeting, DIAL_TIMEOUT_MS, link, error);
}

yk_status yk_lone_worker_run(const struct yk_node_config *config, const struct yk_board *board,
                             struct yk_seat *seat, int arrivals)
{
    static const struct yk_porter PORTER = {.step = step,
                                            .arm = arm,
                                            .woke = take_arrivals,
                                            .dial = dial,
                                            .ended = end,
                                            .dials_doors = true,
                                            .greeted = greeted};
    static struct lone_worker self; /* a thread that dials may outlast this call */
    self = (struct lone_worker){.key = config->key, .arrivals = arrivals};
    self.worker = yk_worker_open(config, board, seat, &PORTER, &self);
    if (!self.worker)
        return YK_ERR_SYSTEM;
    yk_worker_run(self.worker);
    return self.end == YK_ERR_LINK ? YK_OK : self.end;
}
