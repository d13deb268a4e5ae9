/* The MPI calls of a fabric. A letter is a short message that any rank may send at any time.
 * Freight is a long one, which a letter announces, and which waits until its receiver has a place
 * for it. Each kind arrives in the order in which it was sent. Nothing here blocks. Calls take
 * the baton themselves, unless they say otherwise. */
#ifndef YK_NET_MPI_POST_H
#define YK_NET_MPI_POST_H

#include "base/bytes.h"

#include <stdbool.h>

/* The largest parcel and its frame fit into one letter, and a letter into what Open MPI sends over
 * TCP without asking first. */
enum { YK_POST_MAX_BODY = 48 * 1024 };

enum yk_letter_kind {
    YK_LETTER_OPEN,    /* the body is a greeting */
    YK_LETTER_BYTES,   /* the body is the next bytes of the link */
    YK_LETTER_FREIGHT, /* the next `amount` bytes come as freight with `tag` */
    YK_LETTER_CREDIT,  /* `amount` bytes of letters have been read */
    YK_LETTER_CLOSE,   /* the sender's last letter on the link */
    YK_LETTER_STOP,    /* of the whole job, and no link */
    YK_LETTER_NOTICE,  /* the body is for the rank itself, and no link */
};

struct yk_letter {
    int rank; /* the receiver when it is sent, and the sender when it arrives */
    enum yk_letter_kind kind;
    bool is_from_dialer;
    uint64_t serial; /* the dialer's number for the link */
    uint32_t amount, tag;
    struct yk_span body;
};

/* What traffic tells the sentry of another rank. The post sets the flags; the sentry clears them.
 */
struct yk_contact {
    bool was_heard;
    bool is_relied_on; /* something was sent to it, or is awaited from it */
};

struct yk_post;

/* `deliver` may send, but must not pump. The letter lasts until it returns. */
struct yk_post *yk_post_open(void (*deliver)(void *owner, const struct yk_letter *letter),
                             void *owner);
void yk_post_close(struct yk_post *post);

int yk_post_rank_count(const struct yk_post *post);

/* Tags of freight run from 1 to this, and the next is the sentry's. Only before that starts. */
uint32_t yk_post_last_tag(void);

/* Copies the letter. `has_arrived` may be NULL. */
void yk_post_send(struct yk_post *post, const struct yk_letter *letter, bool *has_arrived);

/* The bytes and the flag are the post's until a pump sets the flag. A send ends only once it has
 * been matched, so its tag is then free. */
void yk_post_move_freight(struct yk_post *post, bool sends, int rank, uint32_t tag, uint8_t *bytes,
                          size_t size, bool *has_ended);

/* Lets MPI work, and delivers letters. Returns whether anything ended or arrived. */
bool yk_post_pump(struct yk_post *post);

/* Whether any send or any freight is under way. */
bool yk_post_is_busy(const struct yk_post *post);

/* One for each rank, to be used with the baton. */
struct yk_contact *yk_post_contacts(struct yk_post *post);

/* For the sentry, with the baton: lets MPI work, and keeps what has ended for the next pump.
 * Returns whether there has been a pump since the last call. */
bool yk_post_stand_in(struct yk_post *post);

#endif
