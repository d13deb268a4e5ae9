/* Finds the headers that a build would read on this machine, so that a node needs no shared file
 * system. The node's half is node/include_tree.h. */
#ifndef YK_CLIENT_INCLUDES_H
#define YK_CLIENT_INCLUDES_H

#include "base/bytes.h"
#include "base/status.h"
#include "model/sources.h"

/* `options` may be NULL. `headers` are the texts of clCompileProgram's embedded headers, which are
 * scanned too. The text and options in `sources` are what the node's driver should get; both end
 * with a zero byte. A header that cannot be found is no error: the driver will say if it matters.
 * Fails with YK_ERR_RESOURCES past the limits of model/sources.h. Any thread may call this. */
yk_status yk_includes_gather(struct yk_span text, const char *options,
                             const struct yk_span *headers, size_t header_count,
                             struct yk_sources *sources, struct yk_error *error);

/* Returns, to be freed, a node's build log with the client's paths in place of the mirror's. */
char *yk_includes_restore_paths(const char *log);

#endif
