/* A stream of bytes over MPI. What is written is copied into letters, as far as the reader has
 * given credit. What is lent goes as freight, straight from the sender's memory, and straight into
 * the reader's if that is lent too. */
#include "net/mpi/state.h"

#include <string.h>

enum {
    CREDIT_BYTES = 256 * 1024,
    /* Each letter costs its reader a piece too, so small ones count for more than their bytes. */
    LETTER_COST = 64,
    FREIGHT_DEPTH = 4,
    /* Less than this is copied sooner than the two ends could agree on freight. */
    FREIGHT_MIN_BYTES = 16 * 1024,
    /* For memory too short to keep several whole pieces under way. */
    FREIGHT_SHORT_BYTES = YK_FREIGHT_MAX_BYTES / FREIGHT_DEPTH,
};

enum place { NO_PLACE_YET, IN_LETTER, IN_SPARE, IN_LENT_MEMORY };

/* One letter's bytes, or one freight. */
struct piece {
    struct yk_list_node in_link;
    enum place place;
    uint32_t tag;
    uint8_t *bytes;
    size_t size, done;
    bool has_ended;
};

static struct yk_mpi_link *mpi_of(struct yk_link *link)
{
    return YK_CONTAINER_OF(link, struct yk_mpi_link, link);
}

static struct piece *piece_of(struct yk_list_node *node)
{
    return node ? YK_CONTAINER_OF(node, struct piece, in_link) : NULL;
}

static void drop_oldest(struct yk_mpi_link *self, struct yk_list *pieces)
{
    struct yk_fabric *fabric = self->fabric;
    struct piece *piece = piece_of(yk_list_pop(pieces));
    if (piece->place == IN_SPARE && fabric->spare_count < YK_FREIGHT_SPARES)
        fabric->spares[fabric->spare_count++] = piece->bytes;
    else if (piece->place == IN_SPARE)
        free(piece->bytes);
    free(piece);
}

/* Freight must be received in its order. `lent` may be NULL. */
static void receive_freight(struct yk_mpi_link *self, struct piece *piece, uint8_t *lent)
{
    struct yk_fabric *fabric = self->fabric;
    piece->place = lent ? IN_LENT_MEMORY : IN_SPARE;
    piece->bytes = lent                      ? lent
                   : fabric->spare_count > 0 ? fabric->spares[--fabric->spare_count]
                                             : yk_alloc(YK_FREIGHT_MAX_BYTES);
    yk_post_move_freight(fabric->post, false, self->rank, piece->tag, piece->bytes, piece->size,
                         &piece->has_ended);
}

/* Freight that has a place lets its sender send more, so only the first `most` get one. */
static void receive_into_spares(struct yk_mpi_link *self, size_t most)
{
    for (struct yk_list_node *node = self->arrived.first; node && most > 0; node = node->next) {
        struct piece *piece = piece_of(node);
        most -= piece->place != IN_LETTER;
        if (piece->place == NO_PLACE_YET)
            receive_freight(self, piece, NULL);
    }
}

/* From now on all freight is taken, since its sender waits to get its memory back. */
static void say_close(struct yk_mpi_link *self)
{
    if (!self->has_said_close)
        yk_fabric_send(self, (struct yk_letter){.kind = YK_LETTER_CLOSE});
    self->has_said_close = true;
    receive_into_spares(self, SIZE_MAX);
}

static void break_off(struct yk_mpi_link *self, yk_status cause)
{
    self->failure = yk_status_first(self->failure, cause);
    say_close(self);
}

static void hear_piece(struct yk_mpi_link *self, const struct yk_letter *letter)
{
    struct piece *piece = yk_alloc(sizeof *piece + letter->body.size);
    if (letter->kind == YK_LETTER_BYTES) {
        *piece = (struct piece){.place = IN_LETTER,
                                .bytes = memcpy(piece + 1, letter->body.data, letter->body.size),
                                .size = letter->body.size,
                                .has_ended = true};
    } else {
        *piece = (struct piece){.tag = letter->tag, .size = letter->amount};
    }
    yk_list_append(&self->arrived, &piece->in_link);
    if (self->has_said_close)
        receive_into_spares(self, SIZE_MAX);
}

void yk_mpi_link_hear(struct yk_mpi_link *self, const struct yk_letter *letter)
{
    bool is_freight = letter->kind == YK_LETTER_FREIGHT && letter->amount > 0 &&
                      letter->amount <= YK_FREIGHT_MAX_BYTES && letter->tag > 0 &&
                      letter->tag <= self->fabric->last_tag;
    if (is_freight || (letter->kind == YK_LETTER_BYTES && letter->body.size > 0)) {
        hear_piece(self, letter);
    } else if (letter->kind == YK_LETTER_CREDIT) {
        self->credit += letter->amount;
    } else if (letter->kind == YK_LETTER_CLOSE) {
        self->has_heard_close = true;
        say_close(self);
    } else {
        break_off(self, YK_ERR_PROTOCOL);
    }
}

/* The other end's close becomes a failure of reading only when its last bytes have been read. */
static yk_status check(struct yk_mpi_link *self, bool writing)
{
    if (self->has_heard_close && !self->arrived.first)
        self->failure = yk_status_first(self->failure, YK_ERR_LINK);
    return yk_status_first(self->failure, writing && self->has_heard_close ? YK_ERR_LINK : YK_OK);
}

static bool has_credit(const struct yk_mpi_link *self)
{
    return self->credit > LETTER_COST;
}

static yk_status mpi_write(struct yk_link *link, const void *bytes, size_t size, size_t *taken)
{
    struct yk_mpi_link *self = mpi_of(link);
    if (!has_credit(self))
        yk_fabric_pump(self->fabric, &self->seen_pumps);
    yk_status status = check(self, true);
    if (status != YK_OK)
        return status;
    size_t done = 0;
    while (done < size && has_credit(self)) {
        size_t count = YK_MIN(YK_MIN(size - done, self->credit - LETTER_COST), YK_POST_MAX_BODY);
        yk_fabric_send(self, (struct yk_letter){.kind = YK_LETTER_BYTES,
                                                .body = {(const uint8_t *)bytes + done, count}});
        self->credit -= count + LETTER_COST;
        done += count;
    }
    *taken = done;
    return YK_OK;
}

static void give_credit(struct yk_mpi_link *self, size_t amount)
{
    self->owed += amount;
    if (self->owed < CREDIT_BYTES / 4 || self->has_said_close)
        return;
    yk_fabric_send(self,
                   (struct yk_letter){.kind = YK_LETTER_CREDIT, .amount = (uint32_t)self->owed});
    self->owed = 0;
}

static size_t take_arrived(struct yk_mpi_link *self, uint8_t *bytes, size_t size)
{
    size_t done = 0;
    for (struct piece *piece;
         done < size && (piece = piece_of(self->arrived.first)) && piece->has_ended;) {
        size_t count = YK_MIN(size - done, piece->size - piece->done);
        if (piece->place != IN_LENT_MEMORY)
            memcpy(bytes + done, piece->bytes + piece->done, count);
        done += count;
        piece->done += count;
        if (piece->done < piece->size)
            break;
        if (piece->place == IN_LETTER)
            give_credit(self, piece->size + LETTER_COST);
        drop_oldest(self, &self->arrived);
    }
    return done;
}

static void receive_into_lent(struct yk_mpi_link *self, uint8_t *bytes, size_t size)
{
    size_t offset = 0;
    for (struct yk_list_node *node = self->arrived.first; node && offset < size;
         node = node->next) {
        struct piece *piece = piece_of(node);
        if (piece->place == NO_PLACE_YET)
            receive_freight(self, piece, piece->size <= size - offset ? bytes + offset : NULL);
        offset += piece->size - piece->done;
    }
}

static yk_status receive(struct yk_mpi_link *self, bool is_lent, uint8_t *bytes, size_t size,
                         size_t *given)
{
    const struct piece *oldest = piece_of(self->arrived.first);
    if (!oldest || !oldest->has_ended)
        yk_fabric_pump(self->fabric, &self->seen_pumps);
    yk_status status = check(self, false);
    if (status != YK_OK)
        return status;
    if (is_lent)
        receive_into_lent(self, bytes, size);
    *given = take_arrived(self, bytes, size);
    /* A reader that has got all it asked for may lend its memory for what follows. */
    oldest = piece_of(self->arrived.first);
    if (!is_lent && oldest && (*given < size || oldest->place == IN_SPARE))
        receive_into_spares(self, FREIGHT_DEPTH);
    return YK_OK;
}

static yk_status mpi_read(struct yk_link *link, void *bytes, size_t size, size_t *given)
{
    return receive(mpi_of(link), false, bytes, size, given);
}

static void send_freight(struct yk_mpi_link *self, uint8_t *bytes, size_t size)
{
    struct piece *piece = yk_alloc(sizeof *piece);
    *piece = (struct piece){.place = IN_LENT_MEMORY, .size = size};
    yk_list_append(&self->lent, &piece->in_link);
    yk_fabric_send(
        self,
        (struct yk_letter){.kind = YK_LETTER_FREIGHT, .amount = (uint32_t)size, .tag = self->tag});
    yk_post_move_freight(self->fabric->post, true, self->rank, self->tag, bytes, size,
                         &piece->has_ended);
}

static yk_status send_lent(struct yk_mpi_link *self, uint8_t *bytes, size_t size, size_t *taken)
{
    if (!self->lent.first && size >= FREIGHT_MIN_BYTES && self->tag == 0)
        self->tag = yk_fabric_take_tag(self->fabric);
    if (!self->lent.first && (size < FREIGHT_MIN_BYTES || self->tag == 0))
        return mpi_write(&self->link, bytes, size, taken);
    yk_fabric_pump(self->fabric, &self->seen_pumps);
    yk_status status = check(self, true);
    if (status != YK_OK)
        return status;
    size_t done = 0, count = 0;
    for (const struct piece *piece; (piece = piece_of(self->lent.first)) && piece->has_ended;) {
        done += piece->size;
        drop_oldest(self, &self->lent);
    }
    size_t offset = done;
    YK_LIST_EACH (node, &self->lent) {
        offset += piece_of(node)->size;
        count++;
    }
    size_t most = size > 2 * YK_FREIGHT_MAX_BYTES ? YK_FREIGHT_MAX_BYTES : FREIGHT_SHORT_BYTES;
    for (size_t next; count < FREIGHT_DEPTH && offset < size; count++, offset += next) {
        next = YK_MIN(size - offset, most);
        send_freight(self, bytes + offset, next);
    }
    *taken = done;
    return YK_OK;
}

static yk_status mpi_move(struct yk_link *link, bool writing, uint8_t *bytes, size_t size,
                          size_t *done)
{
    return writing ? send_lent(mpi_of(link), bytes, size, done)
                   : receive(mpi_of(link), true, bytes, size, done);
}

static bool is_under_way(const struct yk_list *pieces, bool only_in_lent_memory)
{
    YK_LIST_EACH (node, pieces) {
        const struct piece *piece = piece_of(node);
        if (!piece->has_ended && (!only_in_lent_memory || piece->place == IN_LENT_MEMORY))
            return true;
    }
    return false;
}

static bool mpi_recall(struct yk_link *link)
{
    struct yk_mpi_link *self = mpi_of(link);
    break_off(self, YK_ERR_LINK);
    yk_fabric_pump(self->fabric, &self->seen_pumps);
    return !is_under_way(&self->lent, true) && !is_under_way(&self->arrived, true);
}

/* Letters are the post's, which any use of the fabric keeps going. */
static yk_status mpi_flush(struct yk_link *link, bool *drained)
{
    yk_status status = check(mpi_of(link), true);
    if (status == YK_OK)
        *drained = true;
    return status;
}

static bool mpi_arm(struct yk_link *link, short wishes, struct pollfd *entry)
{
    struct yk_mpi_link *self = mpi_of(link);
    bool is_quiet = yk_fabric_arm(self->fabric, entry);
    const struct piece *in = piece_of(self->arrived.first), *out = piece_of(self->lent.first);
    bool can_read = in && (in->has_ended || in->place == NO_PLACE_YET);
    bool can_write = out ? out->has_ended : has_credit(self);
    return is_quiet && check(self, wishes & POLLOUT) == YK_OK && !((wishes & POLLIN) && can_read) &&
           !((wishes & POLLOUT) && can_write);
}

static void mpi_disarm(struct yk_link *link, const struct pollfd *entry)
{
    (void)entry;
    yk_fabric_woke(mpi_of(link)->fabric);
}

void yk_mpi_link_free_if_done(struct yk_mpi_link *self)
{
    if (!self->has_heard_close || is_under_way(&self->lent, false) ||
        is_under_way(&self->arrived, false))
        return;
    while (self->arrived.first)
        drop_oldest(self, &self->arrived);
    while (self->lent.first)
        drop_oldest(self, &self->lent);
    yk_table_remove(&self->fabric->tags, self->tag);
    yk_list_remove(&self->fabric->released, &self->in_fabric);
    free(self);
}

static void mpi_close(struct yk_link *link)
{
    struct yk_mpi_link *self = mpi_of(link);
    break_off(self, YK_ERR_LINK);
    yk_list_append(&self->fabric->released, &self->in_fabric);
    yk_mpi_link_free_if_done(self);
}

struct yk_mpi_link *yk_mpi_link_create(struct yk_fabric *fabric, int rank, uint64_t serial,
                                       bool is_dialer)
{
    static const struct yk_link_ops ops = {mpi_write, mpi_read,   mpi_flush,
                                           mpi_arm,   mpi_disarm, mpi_close};
    static const struct yk_link_borrower borrower = {mpi_move, mpi_recall};
    struct yk_mpi_link *self = yk_alloc(sizeof *self);
    *self = (struct yk_mpi_link){.link = {.ops = &ops, .borrower = &borrower},
                                 .fabric = fabric,
                                 .rank = rank,
                                 .serial = serial,
                                 .is_dialer = is_dialer,
                                 .credit = CREDIT_BYTES};
    return self;
}
