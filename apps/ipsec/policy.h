/* The policies of one direction. A look-up takes one probe for each pair of prefix lengths in use.
 */
#ifndef IPSEC_POLICY_H
#define IPSEC_POLICY_H

#include "chains.h"

enum { ANY_PORT = -1 };

struct prefixes {
    uint8_t version;
    struct address source_mask, destination_mask;
};

struct selector {
    struct prefixes prefixes;
    struct address source, destination; /* masked */
    uint8_t protocol;                   /* 0 for any */
    int ports[2];
};

/* The ends of a tunnel, and what tells its associations apart. In a template, zeros mean any. */
struct identity {
    struct address source, destination;
    uint8_t version;
    uint32_t spi, request;
};

struct policy {
    struct selector selector;
    struct identity template;
    uint32_t priority;
    int line;
    bool blocks;
    uint32_t association; /* of an outbound one */
};

struct policies {
    struct policy *items;
    uint32_t count, shape_count;
    struct prefixes *shapes;
    struct chains chains;
};

bool selector_matches(const struct selector *selector, const struct flow *flow);

/* Sorts the items: the lowest priority value first, and then the earliest line. */
void policies_index(struct policies *policies);
void policies_free(struct policies *policies);

/* The first that matches, or NULL. */
const struct policy *policies_find(const struct policies *policies, const struct flow *flow);

#endif
