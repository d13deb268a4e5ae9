/* What the files of the exchange share. */
#ifndef YK_EXCHANGE_PEER_H
#define YK_EXCHANGE_PEER_H

#include "base/clock.h"
#include "exchange/exchange.h"
#include "wire/mark.h"

enum { YK_STREAM_PIECES = 4 };

/* One end of a transfer. It begins with its task or with word from the other end, whichever comes
 * first. */
struct yk_transfer {
    struct yk_list_node in_queue;
    uint64_t tag;
    struct yk_peer *peer;
    struct yk_task *task;
    bool is_send, has_word, is_queued;
    bool awaits_receipt;
    bool has_been_written; /* in part, by a stream that was cut short */
    yk_status word; /* the status in the other end's PARCEL or READY; then that of the stream */
    struct yk_span held; /* the parcel's bytes, owned */
    struct yk_copy copy; /* of a parcel, to or from a device */
};

enum yk_stream_phase { YK_STREAM_IDLE, YK_STREAM_HEAD, YK_STREAM_BODY, YK_STREAM_TAIL };

/* How the body gets between the link and the memory of its task. */
enum yk_stream_path {
    YK_PATH_DIRECT, /* one run of this process's memory */
    YK_PATH_STAGED, /* packed or copied through stages */
    YK_PATH_WINDOW, /* the device copies to or from the link's own memory */
};

/* One direction of a bulk link. It carries one transfer at a time. */
struct yk_stream {
    struct yk_transfer *transfer;
    enum yk_stream_phase phase;
    enum yk_stream_path path;
    yk_status status;
    uint8_t mark[YK_WIRE_MARK_BYTES];
    size_t mark_done;
    uint64_t size;
    uint64_t linked; /* bytes that the link has taken or given */
    uint64_t copied; /* bytes whose copy has begun */
    /* The pieces from `oldest` up to `newest` are in use; both only grow. */
    struct yk_copy pieces[YK_STREAM_PIECES];
    uint8_t *stages[YK_STREAM_PIECES];
    unsigned oldest, newest;
    size_t window_piece; /* a share of the link's memory, so that both ends have some to work on */
    bool waits_for_link;
    bool is_cut_short; /* its link was replaced, so it starts again once its copies have ended */
};

enum yk_route {
    YK_ROUTE_FIXED,     /* the peer goes with its links */
    YK_ROUTE_DIRECT,    /* links of their own, with the client to fall back on */
    YK_ROUTE_TURNING,   /* through the client; frames are only kept until the peer's RESEND */
    YK_ROUTE_RESENDING, /* and now its RESENT */
    YK_ROUTE_RELAYED,
};

/* What it takes to carry on through the client with nothing lost. */
struct yk_fallback {
    enum yk_route route;
    struct yk_link *old_bulk; /* or NULL */
    struct yk_bytes kept;     /* the frames that the peer is not known to have */
    uint64_t kept_from;
    uint64_t heard, told; /* bytes of the peer's frames: those that came, and those it knows of */
    uint64_t repeated;    /* those that are still to come a second time */
    struct yk_list unreceipted;  /* large sends that have left */
    bool has_spoken, has_flowed; /* since the last check */
    unsigned silent_checks, stuck_checks;
};

struct yk_peer {
    struct yk_list_node in_known, in_unsent;
    uint32_t number;
    struct yk_link *control, *bulk;
    struct yk_bytes inbox, outbox;
    bool is_lost, is_unsent, is_pushed, bulk_holds_bytes, wants_width;
    size_t expected;
    size_t awaited_streams;    /* large receives that have said READY and not begun */
    struct yk_list send_queue; /* large sends whose receiver is ready */
    struct yk_stream in, out;
    struct yk_fallback fallback;
};

struct yk_exchange {
    const struct yk_exchange_hooks *hooks;
    void *owner;
    struct yk_exchange_sizes sizes;
    uint32_t self, node_count;
    struct yk_peer **peers; /* each is made when first named */
    struct yk_list known, unsent;
    struct yk_table sends, receives; /* by tag */
    struct yk_list parcels_to_copy, parcels_in_copy;
    size_t parcels_in_copy_count, large_transfers;
    struct yk_arena arena;
    unsigned polls;
    bool has_new_wishes; /* since the links were armed */
    bool has_new_loss; /* since they were polled, which is what winds up a broken link's streams */
    struct yk_sleep sleep;
};

/* exchange.c */
struct yk_peer *yk_exchange_peer(struct yk_exchange *exchange, uint32_t number);
void yk_exchange_mark_unsent(struct yk_exchange *exchange, struct yk_peer *peer);

/* relay.c */
/* Returns false if the peer has no such way out. */
bool yk_relay_begin(struct yk_exchange *exchange, struct yk_peer *peer);
/* For the messages from RECEIPT to RELAY. */
yk_status yk_relay_hear(struct yk_exchange *exchange, struct yk_peer *peer,
                        const struct yk_message *message);
void yk_relay_count_frame(struct yk_exchange *exchange, struct yk_peer *peer, size_t size);

/* tunnel.c: a link to another node, made of RELAY messages. */
struct yk_link *yk_tunnel_open(struct yk_exchange *exchange, uint32_t peer, bool is_bulk);
yk_status yk_tunnel_hear(struct yk_link *link, const struct yk_relay_piece *piece);

/* transfer.c */
yk_status yk_transfer_hear(struct yk_exchange *exchange, struct yk_peer *peer,
                           const struct yk_message *message);
void yk_transfer_finish(struct yk_exchange *exchange, struct yk_transfer *transfer,
                        yk_status status, bool started);
void yk_transfer_fail_all(struct yk_exchange *exchange, struct yk_peer *peer);
bool yk_transfer_poll_copies(struct yk_exchange *exchange);
void yk_transfer_free(void *transfer);

/* stream.c */
/* Before the task's first byte can enter the bulk link: pins that, if it is unused. */
void yk_stream_prepare(struct yk_exchange *exchange, struct yk_peer *peer,
                       const struct yk_task *task);
bool yk_stream_poll(struct yk_exchange *exchange, struct yk_peer *peer);
short yk_stream_wishes(const struct yk_peer *peer);
void yk_stream_free(struct yk_exchange *exchange, struct yk_stream *stream);

/* Until the peer's receipts from the old links are all in, no new ones may mix with them. */
static inline bool yk_peer_has_send_due(const struct yk_peer *peer)
{
    return peer->send_queue.first && peer->fallback.route != YK_ROUTE_TURNING &&
           peer->fallback.route != YK_ROUTE_RESENDING;
}

static inline struct yk_transfer *yk_transfer_of(struct yk_list_node *node)
{
    return YK_CONTAINER_OF(node, struct yk_transfer, in_queue);
}

/* A receive may wait long for its sender, and a trace shows only the time in which bytes came. */
static inline void yk_transfer_note_flow(const struct yk_transfer *transfer)
{
    if (transfer->task->instruction.flags & YK_TRACED)
        transfer->task->flow_time = yk_clock_now();
}

static inline uint64_t yk_transfer_size(const struct yk_task *task)
{
    return task->instruction.use_count ? yk_region_bytes(&task->instruction.uses[0].region) : 0;
}

#endif
