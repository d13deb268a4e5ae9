/* One process's traffic with all others of a session: control messages, and the transfers of its
 * engine. The client and every node have one. It never blocks, and serves one thread at a time.
 *
 * A small transfer is one parcel on the control link, sent as soon as the sender is ready, and held
 * by the receiver until it is. A large one waits until the receiver says that it is ready, and then
 * streams over the bulk link, so it never stands in the way of anything but other bulk data. */
#ifndef YK_EXCHANGE_EXCHANGE_H
#define YK_EXCHANGE_EXCHANGE_H

#include "engine/engine.h"
#include "model/copy.h"
#include "net/connect.h"
#include "net/sleep.h"
#include "wire/message.h"

struct yk_exchange;

/* Hooks may post messages and start transfers, but must not call yk_exchange_poll. */
struct yk_exchange_hooks {
    /* Any message but those of transfers. A failure makes the sender lost. */
    yk_status (*message)(void *owner, uint32_t from, const struct yk_message *message);
    void (*transferred)(void *owner, struct yk_task *task, yk_status status, bool started);
    /* Once for a peer. Its transfers, present and future, fail. */
    void (*lost)(void *owner, uint32_t peer, yk_status cause);

    /* For transfers whose task has no `memory`, because the bytes lie in a device. A stage is
     * memory that the device copies quickly, or NULL if there is none left. */
    void (*begin_copy)(void *owner, struct yk_copy *copy);
    uint8_t *(*take_stage)(void *owner, uint32_t device, size_t size);
    void (*give_stage)(void *owner, uint32_t device, uint8_t *stage, size_t size);
    /* Whether the device copies quickly to and from a link's own memory. Making it so may lose
     * what is in that memory or is written meanwhile, so it is tried only if `is_unused`. May be
     * NULL. */
    bool (*pin)(void *owner, uint32_t device, uint8_t *memory, size_t size, bool is_unused);

    /* Whether traffic with this other node passes through the client if their own links fail. Both
     * must say the same, and those links must not borrow memory. May be NULL. */
    bool (*may_relay)(void *owner, uint32_t peer);
};

struct yk_exchange_sizes {
    size_t parcel; /* the largest transfer that is a parcel; the same in every process */
    size_t piece;  /* how much of a large one moves in one step */
};

#define YK_EXCHANGE_USUAL_SIZES ((struct yk_exchange_sizes){YK_WIRE_MAX_PARCEL_BYTES, 1 << 20})

/* Peers are numbered from 0, the client, to `node_count`. Transfers to `self` need no link. */
struct yk_exchange *yk_exchange_create(uint32_t self, uint32_t node_count,
                                       struct yk_exchange_sizes sizes,
                                       const struct yk_exchange_hooks *hooks, void *owner);

/* Closes the links, and forgets unfinished transfers. Sends nothing. */
void yk_exchange_destroy(struct yk_exchange *exchange);

/* Takes the link. Traffic for a peer waits until its links are attached. Fails, and closes the
 * link, if the peer is unknown or has that link already. */
yk_status yk_exchange_attach(struct yk_exchange *exchange, uint32_t peer, enum yk_channel channel,
                             struct yk_link *link);
/* Before any transfer with the peer: widens its bulk link, now or when that comes. */
void yk_exchange_widen(struct yk_exchange *exchange, uint32_t peer);
bool yk_exchange_is_linked(const struct yk_exchange *exchange, uint32_t peer);
bool yk_exchange_is_lost(const struct yk_exchange *exchange, uint32_t peer);
void yk_exchange_lose(struct yk_exchange *exchange, uint32_t peer, yk_status cause);

/* The same, after hearing what it said before it went. */
void yk_exchange_hear_out(struct yk_exchange *exchange, uint32_t peer, yk_status cause);

/* A link to the peer has failed, or cannot be made. Unless it may be relayed, it is lost. */
void yk_exchange_break(struct yk_exchange *exchange, uint32_t peer, yk_status cause);

/* To be called at even intervals while transfers are open. Links that may be relayed count as
 * broken when they have been silent or stuck for this many calls. */
enum { YK_EXCHANGE_PATIENCE = 8 };
void yk_exchange_check_links(struct yk_exchange *exchange);

/* Loses every peer that has been named so far. */
void yk_exchange_lose_all(struct yk_exchange *exchange, yk_status cause);

/* Queues a message. It leaves with the next flush after the peer has been pushed. */
void yk_exchange_post(struct yk_exchange *exchange, uint32_t peer, struct yk_message *message);
void yk_exchange_push(struct yk_exchange *exchange, uint32_t peer);
void yk_exchange_push_all(struct yk_exchange *exchange);
size_t yk_exchange_queued_bytes(const struct yk_exchange *exchange, uint32_t peer);

/* Posts and pushes. */
void yk_exchange_tell(struct yk_exchange *exchange, uint32_t peer, struct yk_message *message);

/* Counts reasons to expect a message soon. Other peers are polled less often. */
void yk_exchange_expect(struct yk_exchange *exchange, uint32_t peer, int change);

/* Starts a SEND or RECEIVE that the engine handed out, also one that must not touch memory. */
void yk_exchange_start(struct yk_exchange *exchange, struct yk_task *task);

/* When a task with YK_TRACED, which has just ended, did its work. */
struct yk_work_span yk_task_span(const struct yk_task *task, uint64_t now);

/* Each returns whether anything moved. Polling reads control links and moves bulk data; flushing
 * writes control links. */
bool yk_exchange_poll(struct yk_exchange *exchange);
bool yk_exchange_flush(struct yk_exchange *exchange);

/* Whether a large transfer is under way, or a pushed message has not left, so that polling and
 * flushing must go on. */
bool yk_exchange_is_busy(const struct yk_exchange *exchange);
bool yk_exchange_has_unsent(const struct yk_exchange *exchange);

/* A sleep is arm, then sleep unless arm returned false, then disarm. It ends when a link or one of
 * `wakers` needs attention. Only yk_exchange_sleep may overlap with another thread's calls. */
bool yk_exchange_arm(struct yk_exchange *exchange, const int *wakers, size_t waker_count);
void yk_exchange_sleep(struct yk_exchange *exchange, int timeout_ms);
void yk_exchange_disarm(struct yk_exchange *exchange);

/* Arms the links in a sleep that is shared with others. Returns false if there is no need of it. */
bool yk_exchange_join_sleep(struct yk_exchange *exchange, struct yk_sleep *sleep);

/* Whether a sleeper must be woken, since there is now more to wait for than when it armed. */
bool yk_exchange_needs_rearming(const struct yk_exchange *exchange);

#endif
