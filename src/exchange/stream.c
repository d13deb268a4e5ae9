/* Large transfers, on the bulk link. Copies to and from a device overlap with the link, a few
 * pieces at a time. A stream whose copy fails still moves all its bytes, to keep the link in step,
 * and the failure travels in its last mark. */
#include "exchange/peer.h"

/* What one step of one direction works on. */
struct step {
    struct yk_exchange *exchange;
    struct yk_peer *peer;
    struct yk_stream *stream;
    struct yk_link *link;
    bool sends, moved;
};

static const struct yk_task *task_of(const struct yk_stream *stream)
{
    return stream->transfer->task;
}

static struct yk_copy *piece_at(struct yk_stream *stream, unsigned index)
{
    return &stream->pieces[index % YK_STREAM_PIECES];
}

static bool has_free_piece(const struct yk_stream *stream)
{
    return stream->newest - stream->oldest < YK_STREAM_PIECES;
}

static bool oldest_has_ended(struct yk_stream *stream)
{
    return stream->oldest != stream->newest && piece_at(stream, stream->oldest)->ended;
}

static void retire_oldest(struct step *step)
{
    struct yk_stream *stream = step->stream;
    stream->status = yk_status_first(stream->status, piece_at(stream, stream->oldest++)->status);
    step->moved = true;
}

static size_t next_piece_size(const struct step *step)
{
    return YK_MIN(step->exchange->sizes.piece, step->stream->size - step->stream->copied);
}

void yk_stream_free(struct yk_exchange *exchange, struct yk_stream *stream)
{
    for (unsigned i = 0; i < YK_STREAM_PIECES; i++) {
        if (!stream->stages[i])
            continue;
        if (task_of(stream)->memory)
            free(stream->stages[i]);
        else
            exchange->hooks->give_stage(exchange->owner, task_of(stream)->instruction.device,
                                        stream->stages[i], exchange->sizes.piece);
    }
}

static uint8_t *next_stage(const struct step *step)
{
    const struct yk_exchange *exchange = step->exchange;
    const struct yk_task *task = task_of(step->stream);
    uint8_t **stage = &step->stream->stages[step->stream->newest % YK_STREAM_PIECES];
    if (!*stage)
        *stage = task->memory
                     ? malloc(YK_MIN(exchange->sizes.piece, step->stream->size))
                     : exchange->hooks->take_stage(exchange->owner, task->instruction.device,
                                                   exchange->sizes.piece);
    return *stage;
}

static void begin_piece(struct step *step, uint8_t *bytes, size_t size)
{
    struct yk_stream *stream = step->stream;
    const struct yk_task *task = task_of(stream);
    const struct yk_region *region = &task->instruction.uses[0].region;
    struct yk_copy *copy = piece_at(stream, stream->newest++);
    *copy = (struct yk_copy){&task->instruction, stream->copied, size, bytes, false, YK_OK};
    stream->copied += size;
    step->moved = true;
    if (!task->memory) {
        step->exchange->hooks->begin_copy(step->exchange->owner, copy);
        return;
    }
    if (step->sends)
        yk_region_pack(region, task->memory, copy->position, bytes, size);
    else
        yk_region_unpack(region, task->memory, copy->position, bytes, size);
    copy->ended = true;
}

/* Writes or reads what the link allows, and adds that to `done`. */
static yk_status use_link(struct step *step, uint8_t *bytes, size_t size, uint64_t *done)
{
    size_t count = 0;
    struct yk_link *link = step->link;
    yk_status status = link->borrower && step->stream->phase == YK_STREAM_BODY
                           ? link->borrower->move(link, step->sends, bytes, size, &count)
                       : step->sends ? link->ops->write(link, bytes, size, &count)
                                     : link->ops->read(link, bytes, size, &count);
    if (status != YK_OK)
        return status;
    *done += count;
    step->moved |= count > 0;
    step->peer->bulk_holds_bytes |= step->sends;
    step->peer->fallback.has_flowed |= step->sends && count > 0;
    step->stream->waits_for_link = count < size;
    return YK_OK;
}

static yk_status move_direct(struct step *step)
{
    struct yk_stream *stream = step->stream;
    const struct yk_task *task = task_of(stream);
    uint8_t *bytes = task->memory + task->instruction.uses[0].region.offset + stream->linked;
    /* A link that borrows keeps several pieces under way, so it is shown all of them. */
    size_t size = step->link->borrower ? stream->size - stream->linked : next_piece_size(step);
    yk_status status = use_link(step, bytes, size, &stream->linked);
    stream->copied = stream->linked;
    return status;
}

static yk_status send_staged(struct step *step)
{
    struct yk_stream *stream = step->stream;
    while (has_free_piece(stream) && stream->copied < stream->size) {
        uint8_t *stage = next_stage(step);
        if (!stage)
            return YK_ERR_NO_MEMORY;
        begin_piece(step, stage, next_piece_size(step));
    }
    if (!oldest_has_ended(stream))
        return YK_OK;
    const struct yk_copy *piece = piece_at(stream, stream->oldest);
    size_t sent = stream->linked - piece->position;
    yk_status status = use_link(step, piece->bytes + sent, piece->size - sent, &stream->linked);
    if (stream->linked == piece->position + piece->size)
        retire_oldest(step);
    return status;
}

static yk_status receive_staged(struct step *step)
{
    struct yk_stream *stream = step->stream;
    while (oldest_has_ended(stream))
        retire_oldest(step);
    if (!has_free_piece(stream) || stream->copied == stream->size)
        return YK_OK;
    uint8_t *stage = next_stage(step);
    if (!stage)
        return YK_ERR_NO_MEMORY;
    size_t size = next_piece_size(step), filled = stream->linked - stream->copied;
    yk_status status = use_link(step, stage + filled, size - filled, &stream->linked);
    if (stream->linked - stream->copied == size)
        begin_piece(step, stage, size);
    return status;
}

static yk_status move_in_window(struct step *step)
{
    const struct yk_link_window *window = step->link->window;
    struct yk_stream *stream = step->stream;
    while (oldest_has_ended(stream)) {
        size_t size = piece_at(stream, stream->oldest)->size;
        window->advance(step->link, step->sends, size);
        stream->linked += size;
        retire_oldest(step);
    }
    while (has_free_piece(stream) && stream->copied < stream->size) {
        uint8_t *bytes = NULL;
        size_t size = 0, wanted = YK_MIN(next_piece_size(step), stream->window_piece);
        yk_status status =
            window->look(step->link, step->sends, stream->copied - stream->linked, &bytes, &size);
        if (status != YK_OK)
            return status;
        bool is_idle = stream->oldest == stream->newest;
        stream->waits_for_link = is_idle && size == 0;
        /* A copy has a fixed cost, so while the device is busy, let more bytes gather. */
        if (size == 0 || (!is_idle && size < wanted))
            break;
        begin_piece(step, bytes, YK_MIN(size, wanted));
    }
    return YK_OK;
}

/* The other end writes only after a READY, and has read all once the whole window is free. */
static bool is_window_unused(const struct yk_peer *peer, bool sends, size_t size)
{
    if (!sends)
        return peer->awaited_streams == 0 && peer->in.phase == YK_STREAM_IDLE;
    uint8_t *bytes;
    size_t free_bytes = 0, count = 1;
    while (free_bytes < size && count > 0 &&
           peer->bulk->window->look(peer->bulk, true, free_bytes, &bytes, &count) == YK_OK)
        free_bytes += count;
    return free_bytes == size;
}

void yk_stream_prepare(struct yk_exchange *exchange, struct yk_peer *peer,
                       const struct yk_task *task)
{
    if (task->memory || !peer->bulk || !peer->bulk->window || !exchange->hooks->pin)
        return;
    bool sends = task->instruction.operation == YK_OP_SEND;
    size_t size;
    uint8_t *memory = peer->bulk->window->memory(peer->bulk, sends, &size);
    if (is_window_unused(peer, sends, size))
        exchange->hooks->pin(exchange->owner, task->instruction.device, memory, size, true);
}

static enum yk_stream_path choose_path(const struct step *step)
{
    const struct yk_exchange *exchange = step->exchange;
    const struct yk_task *task = task_of(step->stream);
    if (task->memory)
        return yk_region_is_contiguous(&task->instruction.uses[0].region) ? YK_PATH_DIRECT
                                                                          : YK_PATH_STAGED;
    if (!step->link->window || !exchange->hooks->pin)
        return YK_PATH_STAGED;
    size_t size;
    uint8_t *memory = step->link->window->memory(step->link, step->sends, &size);
    step->stream->window_piece = size / YK_STREAM_PIECES + (size < YK_STREAM_PIECES);
    return exchange->hooks->pin(exchange->owner, task->instruction.device, memory, size, false)
               ? YK_PATH_WINDOW
               : YK_PATH_STAGED;
}

static void enter(struct yk_stream *stream, enum yk_stream_phase phase)
{
    stream->phase = phase;
    stream->mark_done = 0;
}

/* Returns the transfer that it had, if any. */
static struct yk_transfer *clear(struct step *step)
{
    struct yk_transfer *transfer = step->stream->transfer;
    yk_stream_free(step->exchange, step->stream);
    *step->stream = (struct yk_stream){0};
    step->moved = true;
    return transfer;
}

static void finish(struct step *step, yk_status status)
{
    struct yk_peer *peer = step->peer;
    struct yk_transfer *transfer = clear(step);
    bool needs_receipt = peer->fallback.route != YK_ROUTE_FIXED;
    if (needs_receipt && step->sends) {
        transfer->word = status;
        transfer->awaits_receipt = true;
        yk_list_append(&peer->fallback.unreceipted, &transfer->in_queue);
        return;
    }
    if (needs_receipt)
        yk_exchange_tell(step->exchange, peer->number,
                         &(struct yk_message){.type = YK_MESSAGE_RECEIPT, .number = transfer->tag});
    yk_transfer_finish(step->exchange, transfer, status, true);
}

static void begin_stream(struct step *step)
{
    struct yk_stream *stream = step->stream;
    struct yk_list_node *node = step->sends && yk_peer_has_send_due(step->peer)
                                    ? yk_list_pop(&step->peer->send_queue)
                                    : NULL;
    if (node) {
        stream->transfer = yk_transfer_of(node);
        yk_stream_prepare(step->exchange, step->peer, task_of(stream));
        yk_mark_encode(stream->transfer->tag, YK_OK, stream->mark);
    }
    if (node || (!step->sends && step->peer->awaited_streams > 0))
        enter(stream, YK_STREAM_HEAD);
}

static yk_status claim_receive(struct step *step)
{
    uint64_t tag;
    yk_status unused;
    if (yk_mark_decode(step->stream->mark, &tag, &unused) != YK_OK)
        return YK_ERR_PROTOCOL;
    struct yk_transfer *transfer = yk_table_find(&step->exchange->receives, tag);
    if (!transfer || !transfer->task || transfer->peer != step->peer || transfer->is_queued ||
        yk_transfer_size(transfer->task) <= step->exchange->sizes.parcel)
        return YK_ERR_PROTOCOL;
    transfer->is_queued = true;
    step->peer->awaited_streams--;
    step->stream->transfer = transfer;
    yk_transfer_note_flow(transfer);
    return YK_OK;
}

static yk_status move_mark(struct step *step)
{
    struct yk_stream *stream = step->stream;
    return use_link(step, stream->mark + stream->mark_done, sizeof stream->mark - stream->mark_done,
                    &stream->mark_done);
}

static yk_status move_head(struct step *step)
{
    struct yk_stream *stream = step->stream;
    yk_status status = move_mark(step);
    if (status != YK_OK || stream->mark_done < sizeof stream->mark)
        return status;
    if (!step->sends)
        status = claim_receive(step);
    if (status != YK_OK)
        return status;
    stream->size = yk_transfer_size(task_of(stream));
    stream->path = choose_path(step);
    enter(stream, YK_STREAM_BODY);
    return YK_OK;
}

static yk_status move_body(struct step *step)
{
    struct yk_stream *stream = step->stream;
    yk_status status = stream->path == YK_PATH_DIRECT   ? move_direct(step)
                       : stream->path == YK_PATH_WINDOW ? move_in_window(step)
                       : step->sends                    ? send_staged(step)
                                                        : receive_staged(step);
    if (status == YK_OK && stream->linked == stream->size && stream->oldest == stream->newest) {
        if (step->sends)
            yk_mark_encode(stream->transfer->tag, stream->status, stream->mark);
        enter(stream, YK_STREAM_TAIL);
    }
    return status;
}

static yk_status move_tail(struct step *step)
{
    struct yk_stream *stream = step->stream;
    yk_status status = move_mark(step), at_sender = YK_OK;
    if (status != YK_OK || stream->mark_done < sizeof stream->mark)
        return status;
    uint64_t tag;
    if (yk_mark_decode(stream->mark, &tag, &at_sender) != YK_OK || tag != stream->transfer->tag)
        return YK_ERR_PROTOCOL;
    finish(step, yk_status_first(at_sender, stream->status));
    return YK_OK;
}

static bool copies_have_ended(struct step *step)
{
    while (oldest_has_ended(step->stream))
        retire_oldest(step);
    return step->stream->oldest == step->stream->newest;
}

/* The transfer ends only when the device and the link have let go of its pieces. */
static void abandon(struct step *step)
{
    struct yk_link *link = step->peer->bulk;
    if (!copies_have_ended(step) || step->stream->phase == YK_STREAM_IDLE ||
        (link->borrower && !link->borrower->recall(link)))
        return;
    struct yk_transfer *transfer = clear(step);
    if (transfer)
        yk_transfer_finish(step->exchange, transfer, YK_ERR_LINK, true);
}

static void start_again(struct step *step)
{
    struct yk_transfer *transfer = clear(step);
    if (transfer && step->sends) {
        yk_list_append(&step->peer->send_queue, &transfer->in_queue);
    } else if (transfer) {
        transfer->is_queued = false;
        transfer->has_been_written = true;
        step->peer->awaited_streams++;
    }
}

static bool move(struct yk_exchange *exchange, struct yk_peer *peer, bool sends)
{
    struct step step = {exchange, peer, sends ? &peer->out : &peer->in, peer->bulk, sends, false};
    struct yk_stream *stream = step.stream;
    yk_status status = YK_OK;
    stream->waits_for_link = false;
    if (!peer->is_lost && stream->is_cut_short && copies_have_ended(&step))
        start_again(&step);
    if (!peer->is_lost && !stream->is_cut_short) {
        if (stream->phase == YK_STREAM_IDLE)
            begin_stream(&step);
        if (stream->phase == YK_STREAM_HEAD)
            status = move_head(&step);
        if (status == YK_OK && stream->phase == YK_STREAM_BODY)
            status = move_body(&step);
        if (status == YK_OK && stream->phase == YK_STREAM_TAIL)
            status = move_tail(&step);
    }
    if (status != YK_OK)
        yk_exchange_break(exchange, peer->number, status);
    if (peer->is_lost)
        abandon(&step);
    return step.moved || status != YK_OK;
}

bool yk_stream_poll(struct yk_exchange *exchange, struct yk_peer *peer)
{
    if (exchange->large_transfers == 0 && !peer->bulk_holds_bytes)
        return false;
    bool moved = move(exchange, peer, true), drained = false;
    moved |= move(exchange, peer, false);
    if (peer->bulk_holds_bytes && !peer->is_lost) {
        yk_status status = peer->bulk->ops->flush(peer->bulk, &drained);
        if (status != YK_OK)
            yk_exchange_break(exchange, peer->number, status);
        peer->bulk_holds_bytes = status == YK_OK && !drained;
    }
    return moved;
}

/* A stream that waits for its device is woken by the device. */
short yk_stream_wishes(const struct yk_peer *peer)
{
    bool writes = peer->bulk_holds_bytes || peer->out.waits_for_link ||
                  (peer->out.phase == YK_STREAM_IDLE && yk_peer_has_send_due(peer));
    bool reads = peer->in.transfer ? peer->in.waits_for_link : peer->awaited_streams > 0;
    return (short)((writes ? POLLOUT : 0) | (reads ? POLLIN : 0));
}
