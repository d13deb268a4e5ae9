/* Opens links, and sorts the letters that come for them. */
#include "net/mpi/state.h"

#include "net/greeting.h"

#include <mpi.h>

/* MPI shows what one call has brought only to the next, and a new connection takes several. */
enum { PUMPS_BEFORE_SLEEP = 3 };

static struct yk_mpi_link *link_of(struct yk_list_node *node)
{
    return YK_CONTAINER_OF(node, struct yk_mpi_link, in_fabric);
}

/* A job has at most one rank more than nodes. */
static uint64_t key_of(int rank, uint64_t serial, bool is_dialer)
{
    return (serial * (YK_MAX_NODES + 1) + (uint64_t)rank) * 2 + is_dialer;
}

static struct yk_mpi_link *add_link(struct yk_fabric *fabric, int rank, uint64_t serial,
                                    bool is_dialer)
{
    struct yk_mpi_link *link = yk_mpi_link_create(fabric, rank, serial, is_dialer);
    yk_table_insert(&fabric->links, key_of(rank, serial, is_dialer), link);
    return link;
}

static void hear_caller(struct yk_fabric *fabric, const struct yk_letter *letter)
{
    struct yk_mpi_link *link = add_link(fabric, letter->rank, letter->serial, false);
    enum yk_verdict verdict;
    if (yk_greeting_decode(letter->body, &link->greeting, &verdict) &&
        verdict == YK_VERDICT_WELCOME) {
        yk_list_append(&fabric->callers, &link->in_fabric);
        return;
    }
    yk_warn("rank %d speaks another protocol; install the same version of Yoke on every host",
            letter->rank);
    link->link.ops->close(&link->link);
}

static void deliver(void *owner, const struct yk_letter *letter)
{
    struct yk_fabric *fabric = owner;
    uint64_t key = key_of(letter->rank, letter->serial, !letter->is_from_dialer);
    struct yk_mpi_link *link = yk_table_find(&fabric->links, key);
    if (letter->kind == YK_LETTER_STOP)
        fabric->has_heard_stop = true;
    else if (letter->kind == YK_LETTER_NOTICE && fabric->hear_notice)
        fabric->hear_notice(fabric->owner, letter->body);
    else if (letter->kind == YK_LETTER_OPEN && letter->is_from_dialer && !link)
        hear_caller(fabric, letter);
    else if (link)
        yk_mpi_link_hear(link, letter);
    if (letter->kind == YK_LETTER_CLOSE)
        yk_table_remove(&fabric->links, key);
}

struct yk_fabric *yk_fabric_open(const struct yk_fabric_layout *layout)
{
    struct yk_fabric *fabric = yk_alloc(sizeof *fabric);
    int rank, rank_count;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &rank_count);
    if (!yk_nap_open(&fabric->nap, layout, rank, rank_count)) {
        free(fabric);
        return NULL;
    }
    fabric->post = yk_post_open(deliver, fabric);
    fabric->last_tag = yk_post_last_tag();
    return fabric;
}

void yk_fabric_close(struct yk_fabric *fabric)
{
    yk_post_close(fabric->post);
    yk_nap_close(&fabric->nap);
    yk_table_free(&fabric->links, NULL);
    yk_table_free(&fabric->tags, NULL);
    while (fabric->spare_count > 0)
        free(fabric->spares[--fabric->spare_count]);
    free(fabric->stops_arrived);
    free(fabric);
}

void yk_fabric_send(struct yk_mpi_link *link, struct yk_letter letter)
{
    letter.rank = link->rank;
    letter.serial = link->serial;
    letter.is_from_dialer = link->is_dialer;
    yk_post_send(link->fabric->post, &letter, NULL);
    yk_nap_ring(&link->fabric->nap, link->rank);
}

uint32_t yk_fabric_take_tag(struct yk_fabric *fabric)
{
    if (fabric->tags.count == fabric->last_tag)
        return 0;
    do
        fabric->next_tag = fabric->next_tag % fabric->last_tag + 1;
    while (yk_table_find(&fabric->tags, fabric->next_tag));
    yk_table_insert(&fabric->tags, fabric->next_tag, fabric);
    return fabric->next_tag;
}

static bool pump(struct yk_fabric *fabric)
{
    fabric->pumps++;
    if (!yk_post_pump(fabric->post))
        return false;
    yk_nap_note_traffic(&fabric->nap);
    fabric->has_news = true;
    for (struct yk_list_node *node = fabric->released.first, *next; node; node = next) {
        next = node->next;
        yk_mpi_link_free_if_done(link_of(node));
    }
    return true;
}

void yk_fabric_pump(struct yk_fabric *fabric, uint64_t *seen_pumps)
{
    if (*seen_pumps == fabric->pumps)
        pump(fabric);
    *seen_pumps = fabric->pumps;
}

struct yk_link *yk_fabric_dial(struct yk_fabric *fabric, int rank,
                               const struct yk_greeting *greeting)
{
    struct yk_mpi_link *link = add_link(fabric, rank, ++fabric->last_serial, true);
    uint8_t bytes[YK_GREETING_SIZE];
    yk_greeting_encode(greeting, bytes);
    yk_fabric_send(link, (struct yk_letter){.kind = YK_LETTER_OPEN, .body = {bytes, sizeof bytes}});
    return &link->link;
}

struct yk_link *yk_fabric_accept(struct yk_fabric *fabric, struct yk_greeting *greeting)
{
    if (!fabric->callers.first)
        yk_fabric_pump(fabric, &fabric->seen_pumps);
    struct yk_list_node *node = yk_list_pop(&fabric->callers);
    if (!node)
        return NULL;
    *greeting = link_of(node)->greeting;
    return &link_of(node)->link;
}

bool yk_fabric_take_news(struct yk_fabric *fabric)
{
    bool has_news = fabric->has_news;
    fabric->has_news = false;
    return has_news;
}

bool yk_fabric_arm(struct yk_fabric *fabric, struct pollfd *entry)
{
    *entry = (struct pollfd){.fd = fabric->nap.poller, .events = POLLIN};
    if (fabric->sleepers++ > 0)
        return fabric->may_sleep;
    fabric->may_sleep = true;
    for (int i = 0; i < PUMPS_BEFORE_SLEEP && fabric->may_sleep; i++)
        fabric->may_sleep = !pump(fabric);
    if (fabric->may_sleep)
        yk_nap_begin(&fabric->nap, yk_post_is_busy(fabric->post));
    return fabric->may_sleep;
}

bool yk_fabric_join_sleep(struct yk_fabric *fabric, struct yk_sleep *sleep)
{
    struct pollfd entry;
    bool may_sleep = yk_fabric_arm(fabric, &entry);
    yk_sleep_add_descriptor(sleep, entry.fd);
    return may_sleep && !fabric->callers.first && !yk_fabric_is_stopped(fabric);
}

void yk_fabric_woke(struct yk_fabric *fabric)
{
    if (--fabric->sleepers == 0)
        yk_nap_end(&fabric->nap);
}

void yk_fabric_notify(struct yk_fabric *fabric, int rank, struct yk_span notice)
{
    yk_post_send(fabric->post,
                 &(struct yk_letter){.rank = rank, .kind = YK_LETTER_NOTICE, .body = notice}, NULL);
    yk_nap_ring(&fabric->nap, rank);
}

void yk_fabric_listen(struct yk_fabric *fabric, void (*hear)(void *owner, struct yk_span notice),
                      void *owner)
{
    fabric->hear_notice = hear;
    fabric->owner = owner;
}

void yk_fabric_stop_all(struct yk_fabric *fabric)
{
    if (fabric->stops_arrived)
        return;
    int count = yk_post_rank_count(fabric->post);
    fabric->stops_arrived = yk_alloc_array((size_t)count, sizeof *fabric->stops_arrived);
    for (int rank = 0; rank < count; rank++) {
        yk_post_send(fabric->post, &(struct yk_letter){.rank = rank, .kind = YK_LETTER_STOP},
                     &fabric->stops_arrived[rank]);
        yk_nap_ring(&fabric->nap, rank);
    }
}

bool yk_fabric_is_stopped(const struct yk_fabric *fabric)
{
    for (int rank = fabric->stops_arrived ? yk_post_rank_count(fabric->post) : 0; rank-- > 0;)
        if (!fabric->stops_arrived[rank])
            return false;
    return fabric->has_heard_stop;
}
