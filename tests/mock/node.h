/* A real worker in this process, between the mock driver and mock links. It runs only while it is
 * told to, on a clock of its own, so the same calls always have the same outcome. It takes over
 * standard output, and its files lie in a temporary folder. */
#ifndef YK_TESTS_MOCK_NODE_H
#define YK_TESTS_MOCK_NODE_H

#include "exchange/exchange.h"
#include "mock/driver.h"
#include "mock/link.h"

/* The node has a neighbour that dials it, and one that it dials. */
enum { MOCK_LOWER_NODE = 1, MOCK_SELF, MOCK_HIGHER_NODE, MOCK_PEER_COUNT };
enum { MOCK_SESSION_COUNT = 2, MOCK_CHANNEL_COUNT = 2, MOCK_MEMORY_LIMIT = 2 << 20 };

/* What a test may set at any time. mock_node_reset sets it back. */
extern struct mock_world {
    struct yk_exchange_sizes sizes; /* of later sessions */
    enum mock_link_kind link_kind;  /* of later links */
    bool holds_driver, holds_builds, holds_dials, fails_dials;
    /* Hears each message that the node sends; or NULL. */
    void (*hear)(unsigned session, uint32_t peer, const struct yk_message *message);
} mock_world;

struct mock_end *mock_node_end(unsigned session, uint32_t peer, enum yk_channel channel);

/* Has a link arrive from the peer, or break on its way in. */
void mock_node_admit(unsigned session, uint32_t peer, enum yk_channel channel, bool breaks);

/* The links of the client and of the lower node. */
void mock_node_connect(unsigned session);

/* Only the nodes of a job do not fall back on the client. */
struct yk_message mock_hello(bool is_job);

/* The worker's loop, that many times; or until it sleeps with nothing left to wake it. */
void mock_node_turn(unsigned count);
void mock_node_settle(void);

/* These run the oldest that waits, if there is one. */
bool mock_node_build_one(void);
bool mock_node_dial_one(void);

void mock_node_pass_time(uint64_t nanoseconds);
uint64_t mock_node_buffer_bytes(void);

/* Ends every link, and requires that the node then lets go of all that it had. */
void mock_node_reset(void);

#endif
