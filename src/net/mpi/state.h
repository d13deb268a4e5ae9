/* What the fabric and its links share. */
#ifndef YK_NET_MPI_STATE_H
#define YK_NET_MPI_STATE_H

#include "base/list.h"
#include "base/table.h"
#include "net/mpi/fabric.h"
#include "net/mpi/nap.h"
#include "net/mpi/post.h"

enum {
    /* Freight comes in pieces of at most this size, so no count comes near the limit of an int. */
    YK_FREIGHT_MAX_BYTES = 1 << 20,
    YK_FREIGHT_SPARES = 8,
};

struct yk_mpi_link {
    struct yk_link link;
    struct yk_list_node in_fabric; /* while it waits to be accepted, and once it is released */
    struct yk_fabric *fabric;
    int rank;
    uint64_t serial;
    bool is_dialer;
    uint32_t tag; /* of the freight that it sends; 0 until it has sent some */
    struct yk_greeting greeting;
    struct yk_list arrived, lent; /* pieces, oldest first */
    size_t credit;                /* how many bytes it may still send in letters */
    size_t owed;                  /* bytes of letters that were read since the last credit */
    uint64_t seen_pumps;
    bool has_said_close, has_heard_close;
    yk_status failure;
};

struct yk_fabric {
    struct yk_post *post;
    struct yk_nap nap;
    struct yk_table links; /* those that letters may still come for */
    struct yk_table tags;  /* in use */
    struct yk_list callers, released;
    uint64_t last_serial, pumps, seen_pumps;
    uint32_t next_tag, last_tag;
    uint8_t *spares[YK_FREIGHT_SPARES]; /* places for freight, kept against page faults */
    size_t spare_count;
    unsigned sleepers;
    bool may_sleep, has_news, has_heard_stop;
    void (*hear_notice)(void *owner, struct yk_span notice); /* or NULL */
    void *owner;
    bool *stops_arrived; /* for each rank, if this one has told them */
};

/* fabric.c */
void yk_fabric_send(struct yk_mpi_link *link, struct yk_letter letter);

/* Pumps, unless that has been done since this caller's last call. So a loop that looks at many
 * links in turn calls MPI once in each round. */
void yk_fabric_pump(struct yk_fabric *fabric, uint64_t *seen_pumps);

/* For each of the fabric and its links that takes part in a sleep; yk_fabric_woke follows. */
bool yk_fabric_arm(struct yk_fabric *fabric, struct pollfd *entry);

/* 0 if there is none left. */
uint32_t yk_fabric_take_tag(struct yk_fabric *fabric);

/* link.c */
struct yk_mpi_link *yk_mpi_link_create(struct yk_fabric *fabric, int rank, uint64_t serial,
                                       bool is_dialer);
void yk_mpi_link_hear(struct yk_mpi_link *self, const struct yk_letter *letter);

/* Frees a link that its owner has closed, unless MPI or the other end is not yet done with it. */
void yk_mpi_link_free_if_done(struct yk_mpi_link *self);

#endif
