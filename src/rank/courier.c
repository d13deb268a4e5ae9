#include "rank/courier.h"

#include <signal.h>

static bool serves_leader(const struct yk_courier *self)
{
    return self->config->rank == 0;
}

static void pass_down(const struct yk_courier *self, struct yk_span orders)
{
    const struct yk_copies *copies = &self->config->copy.copies;
    uint32_t neighbours[YK_MAX_NEIGHBOURS], count = yk_copies_neighbours(copies, neighbours);
    for (uint32_t i = 0; i < count; i++)
        if (neighbours[i] != yk_copies_parent(copies))
            yk_fabric_notify(self->fabric, (int)yk_rank_of(self->config, neighbours[i]), orders);
}

static void hear_notice(void *owner, struct yk_span notice)
{
    struct yk_courier *self = owner;
    yk_bytes_append(&self->unsent, notice.data, notice.size);
    if (!serves_leader(self))
        pass_down(self, notice);
}

void yk_courier_open(struct yk_courier *self, const struct yk_rank_config *config,
                     struct yk_fabric *fabric)
{
    *self = (struct yk_courier){.config = config, .fabric = fabric};
    yk_fabric_listen(fabric, hear_notice, self);
}

void yk_courier_meet(struct yk_courier *self, struct yk_link *partner)
{
    if (self->has_met)
        partner->ops->close(partner);
    else
        self->partner = partner;
    self->has_met = true;
}

void yk_courier_send(const struct yk_courier *self, struct yk_news news)
{
    news.copy = self->config->copy.copies.self;
    yk_fabric_notify(self->fabric, 0, (struct yk_span){(const uint8_t *)&news, sizeof news});
}

static yk_status hear_orders(const struct yk_courier *self, size_t *given)
{
    uint8_t piece[YK_MAX_NOTICE_BYTES];
    yk_status status = self->partner->ops->read(self->partner, piece, sizeof piece, given);
    if (status == YK_OK && *given > 0)
        pass_down(self, (struct yk_span){piece, *given});
    return status;
}

static yk_status hear_news(struct yk_courier *self, size_t *given)
{
    yk_status status =
        self->partner->ops->read(self->partner, (uint8_t *)&self->heard + self->heard_size,
                                 sizeof self->heard - self->heard_size, given);
    self->heard_size += *given;
    if (self->heard_size == sizeof self->heard) {
        yk_courier_send(self, self->heard);
        self->heard_size = 0;
    }
    return status;
}

bool yk_courier_step(struct yk_courier *self)
{
    struct yk_link *partner = self->partner;
    if (!partner)
        return false;
    size_t given = 0, taken = 0;
    yk_status status = serves_leader(self) ? hear_orders(self, &given) : hear_news(self, &given);
    if (status == YK_OK)
        status = partner->ops->write(partner, yk_bytes_data(&self->unsent),
                                     yk_bytes_size(&self->unsent), &taken);
    if (taken > 0)
        yk_bytes_consume(&self->unsent, taken);
    if (status == YK_OK)
        return given + taken > 0;
    yk_courier_close(self);
    /* A follower dies with its minder. */
    if (!serves_leader(self))
        yk_courier_send(self, (struct yk_news){.kind = YK_NEWS_ENDED, .number = SIGKILL});
    return true;
}

bool yk_courier_join_sleep(const struct yk_courier *self, struct yk_sleep *sleep)
{
    short wishes = yk_bytes_size(&self->unsent) ? POLLIN | POLLOUT : POLLIN;
    return !self->partner || yk_sleep_add_link(sleep, self->partner, wishes);
}

void yk_courier_close(struct yk_courier *self)
{
    if (!self->partner)
        return;
    self->partner->ops->close(self->partner);
    self->partner = NULL;
    if (!serves_leader(self))
        yk_minder_await(&self->config->minder);
}
