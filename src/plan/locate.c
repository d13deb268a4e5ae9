/* The directory's choice of a supplier for bytes that a memory lacks. */
#include "plan/history.h"

#define NOBODY UINT32_MAX /* as a reader */

/* How good a supplier a replica is, from worst to best. */
enum merit {
    NO_SUPPLIER,
    /* It supplies an error, where no supplier would mean zeros. */
    LOST_ORIGIN,
    SUSPECT_COPY,
    PLANNED_COPY,
    CONFIRMED_COPY,
    /* It has the bytes first, and choosing it keeps them from passing through the host. */
    LIVE_ORIGIN,
    /* On the reader's own node, so that they cross no link. */
    NEAR,
};

static enum merit merit_of(const struct yk_replica *replica, const struct yk_interval *at,
                           uint32_t reader)
{
    static const enum merit FROM_AFAR[] = {[STALE] = NO_SUPPLIER,
                                           [SUSPECT] = SUSPECT_COPY,
                                           [PLANNED] = PLANNED_COPY,
                                           [CONFIRMED] = CONFIRMED_COPY,
                                           [ORIGIN] = LIVE_ORIGIN};
    uint64_t standing = history_of(at)->standing;
    if (replica->is_lost)
        return standing == ORIGIN ? LOST_ORIGIN : NO_SUPPLIER;
    return replica->memory.node == reader && standing >= PLANNED ? NEAR : FROM_AFAR[standing];
}

/* Lowers `end` to where the bytes from `start` on stop having the merit of the first. */
static enum merit merit_run(const struct yk_replica *replica, uint32_t reader, uint64_t start,
                            uint64_t *end)
{
    const struct yk_interval *at = yk_intervals_find(&replica->bytes, start);
    enum merit merit = merit_of(replica, at, reader);
    while (at->end < *end && merit_of(replica, at->next[0], reader) == merit)
        at = at->next[0];
    *end = YK_MIN(at->end, *end);
    return merit;
}

/* NULL if none has more merit than `least`. Lowers `end` to where the choice may change. */
static struct yk_replica *best_supplier(const struct yk_buffer_entry *buffer, uint32_t reader,
                                        enum merit least, uint64_t start, uint64_t *end)
{
    struct yk_replica *best = NULL;
    YK_LIST_EACH (node, &buffer->replicas) {
        struct yk_replica *replica = replica_of(node);
        enum merit merit = merit_of(replica, yk_intervals_find(&replica->bytes, start), reader);
        if (merit > least) {
            best = replica;
            least = merit;
        }
    }
    if (best)
        merit_run(best, reader, start, end);
    /* Only a near copy can take over from a live origin. */
    YK_LIST_EACH (node, &buffer->replicas)
        if (least < LIVE_ORIGIN || (least < NEAR && replica_of(node)->memory.node == reader))
            merit_run(replica_of(node), reader, start, end);
    return best;
}

/* The usual case of the above, which spares most searches: a live origin that nothing near beats.
 * Origins often take turns, so it begins with the replica after `latest`. Else NULL. */
static struct yk_replica *plain_origin(const struct yk_buffer_entry *buffer, uint32_t reader,
                                       const struct yk_replica *holder,
                                       const struct yk_replica *latest, uint64_t start,
                                       uint64_t *end)
{
    YK_LIST_EACH (node, &buffer->replicas)
        if (replica_of(node)->memory.node == reader && replica_of(node) != holder)
            return NULL;
    for (struct yk_list_node *node = latest->in_buffer.next;; node = node->next) {
        node = node ? node : buffer->replicas.first;
        const struct yk_interval *at = yk_intervals_find(&replica_of(node)->bytes, start);
        if (merit_of(replica_of(node), at, reader) == LIVE_ORIGIN) {
            merit_run(replica_of(node), reader, start, end);
            return replica_of(node);
        }
        if (replica_of(node) == latest)
            return NULL;
    }
}

static bool extend_supply(struct yk_region *region, uint64_t start, uint64_t end)
{
    if (region->rows == 1 && yk_region_end(region) == start) {
        region->width += end - start;
        return true;
    }
    uint64_t step = start - yk_region_row_start(region, region->rows - 1);
    if (end - start != region->width || region->rows == YK_REGION_MAX_TRACKED_ROWS ||
        (region->rows > 1 && step != region->row_pitch))
        return false;
    region->row_pitch = step;
    region->rows++;
    return true;
}

static void add_supply(struct yk_supplies *supplies, struct yk_replica *replica, uint64_t start,
                       uint64_t end)
{
    /* Several suppliers or runs often take turns, row by row, so try each one's latest few. */
    enum { MOST_TRIES = 8 };
    for (size_t place = supplies->count, tries = 0; replica && place-- > 0 && tries < MOST_TRIES;) {
        struct yk_supply *supply = &supplies->items[place];
        if (supply->replica == replica && extend_supply(&supply->region, start, end))
            return;
        tries += supply->replica == replica;
    }
    supplies->items =
        yk_grow(supplies->items, &supplies->capacity, supplies->count + 1, sizeof *supplies->items);
    supplies->items[supplies->count++] =
        (struct yk_supply){replica, yk_region_of(start, end - start)};
}

static void locate_row(const struct yk_buffer_entry *buffer, uint64_t start, uint64_t end,
                       uint32_t node, const struct yk_replica *holder, struct yk_supplies *supplies,
                       struct yk_replica **latest)
{
    while (start < end) {
        uint64_t run_end = end;
        enum merit own = holder ? merit_run(holder, node, start, &run_end) : NO_SUPPLIER;
        /* A suspect copy may be the only good one, so it gives way only to a sure one. */
        enum merit least = own == SUSPECT_COPY ? PLANNED_COPY : NO_SUPPLIER;
        while (own < NEAR && start < run_end) {
            uint64_t supply_end = run_end;
            struct yk_replica *supplier =
                *latest ? plain_origin(buffer, node, holder, *latest, start, &supply_end) : NULL;
            if (!supplier)
                supplier = best_supplier(buffer, node, least, start, &supply_end);
            *latest = supplier;
            if (supplier || own == NO_SUPPLIER)
                add_supply(supplies, supplier, start, supply_end);
            start = supply_end;
        }
        start = run_end;
    }
}

void yk_directory_locate(const struct yk_buffer_entry *buffer, const struct yk_region *region,
                         uint32_t node, const struct yk_replica *holder,
                         struct yk_supplies *supplies)
{
    struct yk_replica *latest = NULL;
    supplies->count = 0;
    for (uint64_t row = 0; row < yk_region_row_count(region); row++) {
        uint64_t start = yk_region_row_start(region, row);
        locate_row(buffer, start, start + region->width, node, holder, supplies, &latest);
    }
}

static void list_orphans(struct yk_replica *replica, const struct yk_replica *lost,
                         struct yk_supplies *supplies)
{
    for (uint64_t start = 0, end; start < replica->buffer->size; start = end) {
        end = replica->buffer->size;
        enum merit made = merit_run(lost, NOBODY, start, &end);
        if (made == LOST_ORIGIN && merit_run(replica, NOBODY, start, &end) == CONFIRMED_COPY)
            add_supply(supplies, replica, start, end);
    }
}

void yk_directory_list_origins(struct yk_replica *replica, struct yk_supplies *supplies)
{
    supplies->count = 0;
    for (const struct yk_interval *at = replica->bytes.first; at; at = at->next[0]) {
        if (history_of(at)->standing != ORIGIN)
            continue;
        uint64_t start = at->start;
        while (at->next[0] && history_of(at->next[0])->standing == ORIGIN)
            at = at->next[0];
        add_supply(supplies, replica, start, at->end);
    }
    YK_LIST_EACH (node, &replica->buffer->replicas)
        if (replica_of(node)->is_lost)
            list_orphans(replica, replica_of(node), supplies);
}
