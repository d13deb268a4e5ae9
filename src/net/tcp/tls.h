/* A TLS stream over a socket that somebody else owns. Nothing here blocks, the handshake goes on
 * inside write, read and flush, and those three mean what they mean for a link. */
#ifndef YK_NET_TCP_TLS_H
#define YK_NET_TCP_TLS_H

#include "net/connect.h"
#include "net/side.h"

struct yk_tls;

/* With a greeting, the stream of that link, which moves many records in one system call. With NULL,
 * the talk at a door, which never reads past the record that it needs: what follows on the socket
 * belongs to the link. */
yk_status yk_tls_open(int socket, const struct yk_key *key, const struct yk_greeting *greeting,
                      enum yk_side side, struct yk_tls **tls);

/* Failures: YK_ERR_DENIED for another key, YK_ERR_PROTOCOL for what is not this stream's TLS. */
yk_status yk_tls_write(struct yk_tls *tls, const void *bytes, size_t size, size_t *taken);
yk_status yk_tls_read(struct yk_tls *tls, void *bytes, size_t size, size_t *given);
yk_status yk_tls_flush(struct yk_tls *tls, bool *drained);

/* Sets after how many records this end changes its traffic key; the default is safe. */
void yk_tls_limit_key(struct yk_tls *tls, size_t records);

bool yk_tls_is_shaking_hands(const struct yk_tls *tls);

/* Whether a read has something to give that poll would not show. */
bool yk_tls_holds_input(const struct yk_tls *tls);
bool yk_tls_has_failed(const struct yk_tls *tls);

/* What to poll the socket for, in order to read (POLLIN) or write (POLLOUT). */
short yk_tls_events(const struct yk_tls *tls, short wishes);

/* Sends nothing. Takes NULL. */
void yk_tls_close(struct yk_tls *tls);

#endif
