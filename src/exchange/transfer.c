/* Matches the two ends of each transfer, and carries the small ones. */
#include "exchange/peer.h"

#include <string.h>

/* Each takes a stage, so this bounds the pinned memory of parcels. */
enum { MAX_PARCELS_IN_COPY = 32 };

static struct yk_table *table_of(struct yk_exchange *exchange, bool is_send)
{
    return is_send ? &exchange->sends : &exchange->receives;
}

static bool is_large(const struct yk_exchange *exchange, const struct yk_task *task)
{
    return yk_transfer_size(task) > exchange->sizes.parcel;
}

static struct yk_transfer *find_or_create(struct yk_exchange *exchange, struct yk_peer *peer,
                                          bool is_send, uint64_t tag)
{
    struct yk_transfer *transfer = yk_table_find(table_of(exchange, is_send), tag);
    if (transfer)
        return transfer;
    transfer = yk_alloc(sizeof *transfer);
    transfer->tag = tag;
    transfer->peer = peer;
    transfer->is_send = is_send;
    yk_table_insert(table_of(exchange, is_send), tag, transfer);
    return transfer;
}

void yk_transfer_free(void *transfer)
{
    free((void *)((struct yk_transfer *)transfer)->held.data);
    free(transfer);
}

void yk_transfer_finish(struct yk_exchange *exchange, struct yk_transfer *transfer,
                        yk_status status, bool started)
{
    struct yk_task *task = transfer->task;
    started |= transfer->has_been_written;
    yk_table_remove(table_of(exchange, transfer->is_send), transfer->tag);
    if (task) {
        transfer->peer->expected--;
        exchange->large_transfers -= is_large(exchange, task);
    }
    yk_transfer_free(transfer);
    if (task)
        exchange->hooks->transferred(exchange->owner, task, status, started);
}

/* Within one process the other end hears at once, and may answer before this returns. */
static void tell(struct yk_exchange *exchange, const struct yk_transfer *transfer,
                 enum yk_message_type type, yk_status status, struct yk_span bytes)
{
    struct yk_message message = {.type = type, .parcel = {transfer->tag, status, bytes}};
    if (transfer->peer->number == exchange->self) {
        yk_transfer_hear(exchange, transfer->peer, &message);
        return;
    }
    yk_exchange_tell(exchange, transfer->peer->number, &message);
}

static void send_parcel(struct yk_exchange *exchange, struct yk_transfer *transfer,
                        yk_status status, const uint8_t *bytes)
{
    size_t size = status == YK_OK ? yk_transfer_size(transfer->task) : 0;
    tell(exchange, transfer, YK_MESSAGE_PARCEL, status, (struct yk_span){bytes, size});
    yk_transfer_finish(exchange, transfer, status, true);
}

static void queue_for_copy(struct yk_exchange *exchange, struct yk_transfer *transfer)
{
    transfer->is_queued = true;
    yk_list_append(&exchange->parcels_to_copy, &transfer->in_queue);
}

static void send_small(struct yk_exchange *exchange, struct yk_transfer *transfer)
{
    const struct yk_task *task = transfer->task;
    const struct yk_region *region = &task->instruction.uses[0].region;
    size_t size = yk_transfer_size(task);
    if (size == 0 || task->status != YK_OK) {
        send_parcel(exchange, transfer, task->status, NULL);
    } else if (!task->memory) {
        queue_for_copy(exchange, transfer);
    } else if (yk_region_is_contiguous(region)) {
        send_parcel(exchange, transfer, YK_OK, task->memory + region->offset);
    } else {
        uint8_t *packed = yk_alloc(size);
        yk_region_pack(region, task->memory, 0, packed, size);
        send_parcel(exchange, transfer, YK_OK, packed);
        free(packed);
    }
}

/* The receiver has answered. Even a failed sender waits for that, so that no word is left over. */
static void send_large(struct yk_exchange *exchange, struct yk_transfer *transfer)
{
    if (transfer->word != YK_OK) {
        yk_transfer_finish(exchange, transfer, transfer->word, false);
    } else if (transfer->task->status != YK_OK) {
        send_parcel(exchange, transfer, transfer->task->status, NULL);
    } else {
        transfer->is_queued = true;
        yk_list_append(&transfer->peer->send_queue, &transfer->in_queue);
    }
}

static void hold(struct yk_transfer *transfer, struct yk_span bytes)
{
    if (!transfer->held.data && bytes.size > 0)
        transfer->held = (struct yk_span){yk_duplicate(bytes.data, bytes.size), bytes.size};
}

static void receive_parcel(struct yk_exchange *exchange, struct yk_transfer *transfer,
                           struct yk_span bytes)
{
    const struct yk_task *task = transfer->task;
    yk_status status = yk_status_first(task->status, transfer->word);
    yk_transfer_note_flow(transfer);
    if (status == YK_OK && (bytes.size != yk_transfer_size(task) || is_large(exchange, task)))
        status = YK_ERR_PROTOCOL;
    if (status != YK_OK || bytes.size == 0) {
        yk_transfer_finish(exchange, transfer, status, false);
    } else if (task->memory) {
        yk_region_unpack(&task->instruction.uses[0].region, task->memory, 0, bytes.data,
                         bytes.size);
        yk_transfer_finish(exchange, transfer, YK_OK, true);
    } else {
        hold(transfer, bytes);
        queue_for_copy(exchange, transfer);
    }
}

static void start_receive(struct yk_exchange *exchange, struct yk_transfer *transfer)
{
    const struct yk_task *task = transfer->task;
    if (transfer->has_word) {
        receive_parcel(exchange, transfer, transfer->held);
    } else if (is_large(exchange, task)) {
        yk_status refusal = task->status;
        if (refusal == YK_OK)
            yk_stream_prepare(exchange, transfer->peer, task);
        transfer->peer->awaited_streams += refusal == YK_OK;
        tell(exchange, transfer, YK_MESSAGE_READY, refusal, (struct yk_span){0});
        if (refusal != YK_OK)
            yk_transfer_finish(exchange, transfer, refusal, false);
    }
}

void yk_exchange_start(struct yk_exchange *exchange, struct yk_task *task)
{
    const struct yk_instruction *instruction = &task->instruction;
    struct yk_peer *peer = yk_exchange_peer(exchange, instruction->peer);
    bool is_send = instruction->operation == YK_OP_SEND;
    struct yk_transfer *transfer = find_or_create(exchange, peer, is_send, instruction->tag);
    if (transfer->task || transfer->peer != peer) {
        exchange->hooks->transferred(exchange->owner, task, YK_ERR_PROTOCOL, false);
        return;
    }
    transfer->task = task;
    peer->expected++;
    exchange->large_transfers += is_large(exchange, task);
    exchange->has_new_wishes |= is_large(exchange, task);
    if (peer->is_lost && (is_send || !transfer->has_word))
        yk_transfer_finish(exchange, transfer, YK_ERR_LINK, false);
    else if (!is_send)
        start_receive(exchange, transfer);
    else if (!is_large(exchange, task))
        send_small(exchange, transfer);
    else if (transfer->has_word)
        send_large(exchange, transfer);
}

struct yk_work_span yk_task_span(const struct yk_task *task, uint64_t now)
{
    const struct yk_instruction *done = &task->instruction;
    return (struct yk_work_span){.record = done->record,
                                 .operation = done->operation,
                                 .device = done->device,
                                 .peer = done->peer,
                                 .bytes = yk_transfer_size(task),
                                 .start_time = task->flow_time ? task->flow_time : task->start_time,
                                 .end_time = task->end_time ? task->end_time : now};
}

yk_status yk_transfer_hear(struct yk_exchange *exchange, struct yk_peer *peer,
                           const struct yk_message *message)
{
    const struct yk_parcel *parcel = &message->parcel;
    bool is_send = message->type == YK_MESSAGE_READY;
    struct yk_transfer *transfer = find_or_create(exchange, peer, is_send, parcel->tag);
    if (transfer->has_word || transfer->is_queued || transfer->peer != peer)
        return YK_ERR_PROTOCOL;
    transfer->has_word = true;
    transfer->word = parcel->status;
    if (!transfer->task) {
        hold(transfer, parcel->bytes);
    } else if (is_send) {
        send_large(exchange, transfer);
    } else {
        peer->awaited_streams -= is_large(exchange, transfer->task);
        receive_parcel(exchange, transfer, parcel->bytes);
    }
    return YK_OK;
}

/* Those in a stream or in a copy end by themselves, once the device has let go of their memory.
 * Parcels that arrived stay good. */
static void fail_waiting(struct yk_exchange *exchange, struct yk_table *table, struct yk_peer *peer)
{
    struct yk_list failed = {0};
    size_t cursor = 0;
    for (struct yk_transfer *transfer; (transfer = yk_table_next(table, &cursor));)
        if (transfer->peer == peer && !transfer->is_queued && (transfer->task || transfer->is_send))
            yk_list_append(&failed, &transfer->in_queue);
    for (struct yk_list_node *node; (node = yk_list_pop(&failed));)
        yk_transfer_finish(exchange, yk_transfer_of(node), YK_ERR_LINK, false);
}

void yk_transfer_fail_all(struct yk_exchange *exchange, struct yk_peer *peer)
{
    for (struct yk_list_node *node; (node = yk_list_pop(&peer->send_queue));)
        yk_transfer_finish(exchange, yk_transfer_of(node), YK_ERR_LINK, false);
    for (struct yk_list_node *node; (node = yk_list_pop(&peer->fallback.unreceipted));)
        yk_transfer_finish(exchange, yk_transfer_of(node), YK_ERR_LINK, true);
    peer->awaited_streams = 0;
    peer->bulk_holds_bytes = false;
    fail_waiting(exchange, &exchange->sends, peer);
    fail_waiting(exchange, &exchange->receives, peer);
}

static void end_parcel_copy(struct yk_exchange *exchange, struct yk_transfer *transfer)
{
    struct yk_copy copy = transfer->copy;
    uint32_t device = copy.transfer->device;
    if (transfer->is_send)
        send_parcel(exchange, transfer, copy.status, copy.bytes);
    else
        yk_transfer_finish(exchange, transfer, copy.status, copy.bytes != NULL);
    if (copy.bytes)
        exchange->hooks->give_stage(exchange->owner, device, copy.bytes, exchange->sizes.parcel);
}

static void begin_parcel_copy(struct yk_exchange *exchange, struct yk_transfer *transfer)
{
    struct yk_copy *copy = &transfer->copy;
    copy->transfer = &transfer->task->instruction;
    copy->size = yk_transfer_size(transfer->task);
    copy->bytes = exchange->hooks->take_stage(exchange->owner, copy->transfer->device,
                                              exchange->sizes.parcel);
    if (!copy->bytes) {
        copy->status = YK_ERR_NO_MEMORY;
        end_parcel_copy(exchange, transfer);
        return;
    }
    if (!transfer->is_send)
        memcpy(copy->bytes, transfer->held.data, copy->size);
    yk_list_append(&exchange->parcels_in_copy, &transfer->in_queue);
    exchange->parcels_in_copy_count++;
    exchange->hooks->begin_copy(exchange->owner, copy);
}

bool yk_transfer_poll_copies(struct yk_exchange *exchange)
{
    bool moved = false;
    for (struct yk_list_node *node = exchange->parcels_in_copy.first, *next; node; node = next) {
        next = node->next;
        if (yk_transfer_of(node)->copy.ended) {
            yk_list_remove(&exchange->parcels_in_copy, node);
            exchange->parcels_in_copy_count--;
            end_parcel_copy(exchange, yk_transfer_of(node));
            moved = true;
        }
    }
    while (exchange->parcels_to_copy.first &&
           exchange->parcels_in_copy_count < MAX_PARCELS_IN_COPY) {
        begin_parcel_copy(exchange, yk_transfer_of(yk_list_pop(&exchange->parcels_to_copy)));
        moved = true;
    }
    return moved;
}
