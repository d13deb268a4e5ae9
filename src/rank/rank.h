/* A node that is a rank of an MPI job. Rank 0 runs on the launching host, and is the gateway. The
 * other ranks are the other nodes, in their order. */
#ifndef YK_RANK_RANK_H
#define YK_RANK_RANK_H

#include "net/mpi/fabric.h"
#include "node/node.h"
#include "rank/minder.h"

struct yk_rank_config {
    struct yk_node_config node;
    struct yk_fabric_layout layout;
    uint32_t rank, node_count;
    uint32_t gateway_place;    /* among the nodes, from 0; `node_count` if it is none of them */
    uint32_t timeout_ms;       /* 0 if a silent rank is waited for */
    void (*end_cut_off)(void); /* ends this process, from any thread */
    bool replicates;
    struct yk_copy_identity copy; /* if so, of the copy beside this rank */
    struct yk_minder minder;      /* if that is a follower */
};

/* Of a node, or of the copy beside it. */
static inline uint32_t yk_rank_of(const struct yk_rank_config *config, uint32_t node)
{
    uint32_t place = node - 1;
    return place == config->gateway_place ? 0 : place + (place < config->gateway_place);
}

static inline uint32_t yk_rank_place(const struct yk_rank_config *config, uint32_t rank)
{
    return rank == 0 ? config->gateway_place : rank - (rank <= config->gateway_place);
}

/* Serves all clients in this process until the job is stopped. Then end MPI, and use _exit. */
yk_status yk_rank_run(const struct yk_rank_config *config, struct yk_error *error);

#endif
