/* The far end of a mock link, of which a node has the near one. */
#ifndef YK_TESTS_MOCK_LINK_H
#define YK_TESTS_MOCK_LINK_H

#include "base/bytes.h"
#include "net/link.h"

/* As over a socket, shared memory and MPI. */
enum mock_link_kind { MOCK_LINK_PLAIN, MOCK_LINK_WINDOW, MOCK_LINK_BORROWER, MOCK_LINK_KIND_COUNT };

/* All zeros is an end that has no link yet. */
struct mock_end {
    struct yk_link *link; /* NULL once the node has closed it */
    struct yk_bytes to_node, from_node;
    size_t most_at_once; /* 0 for no bound */
    bool is_stalled;     /* takes nothing from the node */
    bool has_gone;
};

/* The end must have no link, and starts afresh. */
struct yk_link *mock_link_open(struct mock_end *end, enum mock_link_kind kind);
void mock_end_free(struct mock_end *end);

#endif
