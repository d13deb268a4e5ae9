/* What the leader sends to the followers, and a follower's inbox of it. No I/O, and no lock. */
#ifndef YK_MIRROR_RECORD_H
#define YK_MIRROR_RECORD_H

#include "base/bytes.h"

#include <stdbool.h>

enum yk_mirror_kind {
    YK_MIRROR_CALL = 1,
    /* Copies may print what is their own, such as a process id, and then flush their buffers at
     * different places. So a write needs no counterpart. It has no payload. */
    YK_MIRROR_WRITE,
    /* The leader is about to wait for the other copies. It has no payload. */
    YK_MIRROR_MEETING,
    /* Another thread of the leader's has waited for them for a second more. It has no payload, and
     * its result counts the meetings of such threads. */
    YK_MIRROR_STALL,
};

enum { YK_MIRROR_MAX_LABEL = 120 };

/* On a line it ends with the label's last byte, and the payload follows. All copies run one
 * program on one kind of processor, so numbers travel as they lie in memory. */
struct yk_mirror_record {
    int64_t result;
    uint64_t payload_size;
    uint32_t hash; /* of the arguments that matter */
    uint16_t error;
    uint8_t kind, label_size;
    char label[YK_MIRROR_MAX_LABEL]; /* the call's name and the end of its path, for people */
};

static inline size_t yk_mirror_record_size(const struct yk_mirror_record *record)
{
    return offsetof(struct yk_mirror_record, label) + record->label_size;
}

/* Fills in what a follower's record must share with the leader's. `path` may be NULL. */
void yk_mirror_record_describe(struct yk_mirror_record *record, enum yk_mirror_kind kind,
                               const char *name, const char *path, uint64_t detail);
bool yk_mirror_record_matches(const struct yk_mirror_record *a, const struct yk_mirror_record *b);

uint64_t yk_mirror_hash_number(uint64_t hash, uint64_t number);
uint64_t yk_mirror_hash_text(uint64_t hash, const char *text);

/* All zeros is an empty inbox. Whoever fills it appends to `bytes`. */
struct yk_mirror_inbox {
    struct yk_bytes bytes;
    uint64_t payload_left;
    /* What the follower has passed without waiting for the leader's record of it. */
    uint64_t meetings_owed, writes_owed;
    uint64_t stalled_meeting, stalls; /* the latest that was heard of, and how often */
};

enum yk_mirror_finding {
    YK_MIRROR_NOT_YET,
    YK_MIRROR_FOUND,
    YK_MIRROR_NO_MEETING, /* the leader made this call where the follower had a meeting */
    YK_MIRROR_GARBLED,
};

void yk_mirror_inbox_owe(struct yk_mirror_inbox *inbox, enum yk_mirror_kind kind);

/* Drops the records that are owed, and copies out the next one, which stays. */
enum yk_mirror_finding yk_mirror_inbox_peek(struct yk_mirror_inbox *inbox,
                                            struct yk_mirror_record *record);

/* Takes out the record that was just found. Its payload must be read before the next is. */
void yk_mirror_inbox_take(struct yk_mirror_inbox *inbox, const struct yk_mirror_record *record);

/* Returns how many bytes of the payload it has moved, which is less if they have not all come. */
size_t yk_mirror_inbox_read(struct yk_mirror_inbox *inbox, void *to, size_t size);

#endif
