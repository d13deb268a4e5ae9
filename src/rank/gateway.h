/* What the rank on the launching host does besides being a node: it lets programs in, and stops the
 * job when `yoke run` says so or is gone. */
#ifndef YK_RANK_GATEWAY_H
#define YK_RANK_GATEWAY_H

#include "net/connect.h"
#include "net/silence.h"
#include "net/sleep.h"

struct yk_gateway;

/* Opens the door @`job`, and then tells `yoke run` that the job is ready. Once in a process. */
yk_status yk_gateway_open(const char *job, struct yk_gateway **gateway, struct yk_error *error);

void yk_gateway_join_sleep(const struct yk_gateway *gateway, struct yk_sleep *sleep);

/* The next link that a program has dialled, or NULL. */
struct yk_link *yk_gateway_accept(struct yk_gateway *gateway, struct yk_greeting *greeting);

/* Is true just once. */
bool yk_gateway_hears_stop(struct yk_gateway *gateway);

/* To `yoke run`, from any thread. */
void yk_gateway_report(const struct yk_gateway *gateway, const struct yk_silence *report);

#endif
