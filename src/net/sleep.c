#include "net/sleep.h"

#include "base/alloc.h"

static struct pollfd *add_entry(struct yk_sleep *sleep, struct yk_link *link)
{
    size_t index = sleep->count++;
    sleep->entries =
        yk_grow(sleep->entries, &sleep->entry_capacity, sleep->count, sizeof *sleep->entries);
    sleep->links = yk_grow(sleep->links, &sleep->link_capacity, sleep->count, sizeof *sleep->links);
    sleep->links[index] = link;
    sleep->entries[index] = (struct pollfd){.fd = -1};
    return &sleep->entries[index];
}

bool yk_sleep_add_link(struct yk_sleep *sleep, struct yk_link *link, short wishes)
{
    return link->ops->arm(link, wishes, add_entry(sleep, link));
}

void yk_sleep_add_descriptor(struct yk_sleep *sleep, int descriptor)
{
    *add_entry(sleep, NULL) = (struct pollfd){.fd = descriptor, .events = POLLIN};
}

void yk_sleep_wait(struct yk_sleep *sleep, int timeout_ms)
{
    /* An interrupted sleep is only a short one. */
    (void)poll(sleep->entries, sleep->count, timeout_ms);
}

void yk_sleep_end(struct yk_sleep *sleep)
{
    for (size_t i = 0; i < sleep->count; i++)
        if (sleep->links[i])
            sleep->links[i]->ops->disarm(sleep->links[i], &sleep->entries[i]);
    sleep->count = 0;
}

void yk_sleep_free(struct yk_sleep *sleep)
{
    free(sleep->entries);
    free(sleep->links);
    *sleep = (struct yk_sleep){0};
}
