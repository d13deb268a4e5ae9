#include "net/mpi/post.h"

#include "base/alloc.h"
#include "net/mpi/baton.h"

#include <assert.h>
#include <endian.h>
#include <limits.h>
#include <mpi.h>
#include <string.h>

enum { LETTER_TAG = 0, BOX_COUNT = 8 };

/* A letter's head is these 32-bit words, little-endian. */
enum { KIND, IS_FROM_DIALER, SERIAL_LOW, SERIAL_HIGH, AMOUNT, TAG, HEAD_WORDS };
enum { HEAD_BYTES = HEAD_WORDS * sizeof(uint32_t) };

/* A receive that waits for any letter. */
struct box {
    int sender, size;
    uint8_t bytes[HEAD_BYTES + YK_POST_MAX_BODY];
};

struct errand {
    bool *has_ended; /* or NULL */
    void *letter;    /* to free, or NULL */
    int rank;
};

/* All requests lie in one array, the boxes' first, so that one call of MPI tests them all. */
struct yk_post {
    void (*deliver)(void *owner, const struct yk_letter *letter);
    void *owner;
    MPI_Request *requests;
    struct errand *errands;
    int *indices;
    MPI_Status *statuses;
    size_t count, capacity;
    size_t oldest_box; /* MPI fills the boxes in the order in which they were put up */
    int rank_count;
    struct yk_contact *contacts;
    bool has_pumped;
    bool has_ends; /* of requests, which no pump has dealt with */
    struct box boxes[BOX_COUNT];
};

static void *grown(const struct yk_post *post, void *array, size_t item_size, size_t *capacity)
{
    *capacity = post->capacity;
    return yk_grow(array, capacity, post->count, item_size);
}

static MPI_Request *add_request(struct yk_post *post, struct errand errand)
{
    size_t index = post->count++, capacity;
    if (post->count > post->capacity) {
        post->requests = grown(post, post->requests, sizeof(MPI_Request), &capacity);
        post->errands = grown(post, post->errands, sizeof *post->errands, &capacity);
        post->indices = grown(post, post->indices, sizeof *post->indices, &capacity);
        post->statuses = grown(post, post->statuses, sizeof *post->statuses, &capacity);
        post->capacity = capacity;
    }
    post->errands[index] = errand;
    return &post->requests[index];
}

static void put_up_box(struct yk_post *post, size_t index)
{
    struct box *box = &post->boxes[index];
    MPI_Irecv(box->bytes, sizeof box->bytes, MPI_BYTE, MPI_ANY_SOURCE, LETTER_TAG, MPI_COMM_WORLD,
              &post->requests[index]);
}

struct yk_post *yk_post_open(void (*deliver)(void *owner, const struct yk_letter *letter),
                             void *owner)
{
    struct yk_post *post = yk_alloc(sizeof *post);
    post->deliver = deliver;
    post->owner = owner;
    MPI_Comm_size(MPI_COMM_WORLD, &post->rank_count);
    post->contacts = yk_alloc_array((size_t)post->rank_count, sizeof *post->contacts);
    for (size_t i = 0; i < BOX_COUNT; i++) {
        add_request(post, (struct errand){0});
        put_up_box(post, i);
    }
    return post;
}

/* MPI may still touch the memory of what is given up, so that is left allocated. */
void yk_post_close(struct yk_post *post)
{
    bool is_quiet = post->count == BOX_COUNT;
    for (size_t i = 0; i < post->count; i++) {
        int has_ended = post->requests[i] == MPI_REQUEST_NULL;
        if (!has_ended && i < BOX_COUNT) {
            MPI_Cancel(&post->requests[i]);
            MPI_Test(&post->requests[i], &has_ended, MPI_STATUS_IGNORE);
        }
        if (!has_ended)
            MPI_Request_free(&post->requests[i]);
        is_quiet &= has_ended;
    }
    if (!is_quiet)
        return;
    free(post->requests);
    free(post->errands);
    free(post->indices);
    free(post->statuses);
    free(post->contacts);
    free(post);
}

int yk_post_rank_count(const struct yk_post *post)
{
    return post->rank_count;
}

uint32_t yk_post_last_tag(void)
{
    enum { PROMISED_BY_THE_STANDARD = 32767 };
    int *bound, is_known;
    MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, &bound, &is_known);
    return (is_known ? (uint32_t)*bound : PROMISED_BY_THE_STANDARD) - 1;
}

void yk_post_send(struct yk_post *post, const struct yk_letter *letter, bool *has_arrived)
{
    assert(letter->body.size <= YK_POST_MAX_BODY);
    const uint32_t head[HEAD_WORDS] = {
        [KIND] = htole32(letter->kind),
        [IS_FROM_DIALER] = htole32(letter->is_from_dialer),
        [SERIAL_LOW] = htole32((uint32_t)letter->serial),
        [SERIAL_HIGH] = htole32((uint32_t)(letter->serial >> 32)),
        [AMOUNT] = htole32(letter->amount),
        [TAG] = htole32(letter->tag),
    };
    size_t size = HEAD_BYTES + letter->body.size;
    uint8_t *bytes = yk_alloc(size);
    memcpy(bytes, head, HEAD_BYTES);
    if (letter->body.size > 0)
        memcpy(bytes + HEAD_BYTES, letter->body.data, letter->body.size);
    yk_baton_take();
    post->contacts[letter->rank].is_relied_on = true;
    MPI_Request *request = add_request(post, (struct errand){has_arrived, bytes, letter->rank});
    (has_arrived ? MPI_Issend : MPI_Isend)(bytes, (int)size, MPI_BYTE, letter->rank, LETTER_TAG,
                                           MPI_COMM_WORLD, request);
    yk_baton_give();
}

void yk_post_move_freight(struct yk_post *post, bool sends, int rank, uint32_t tag, uint8_t *bytes,
                          size_t size, bool *has_ended)
{
    assert(size <= INT_MAX && tag != LETTER_TAG);
    yk_baton_take();
    MPI_Request *request = add_request(post, (struct errand){has_ended, NULL, rank});
    if (sends)
        MPI_Issend(bytes, (int)size, MPI_BYTE, rank, (int)tag, MPI_COMM_WORLD, request);
    else
        MPI_Irecv(bytes, (int)size, MPI_BYTE, rank, (int)tag, MPI_COMM_WORLD, request);
    yk_baton_give();
}

static void deliver_box(const struct yk_post *post, const struct box *box)
{
    uint32_t head[HEAD_WORDS];
    if (box->size < HEAD_BYTES)
        return;
    memcpy(head, box->bytes, HEAD_BYTES);
    struct yk_letter letter = {.rank = box->sender,
                               .kind = (enum yk_letter_kind)le32toh(head[KIND]),
                               .is_from_dialer = head[IS_FROM_DIALER] != 0,
                               .serial = (uint64_t)le32toh(head[SERIAL_HIGH]) << 32 |
                                         le32toh(head[SERIAL_LOW]),
                               .amount = le32toh(head[AMOUNT]),
                               .tag = le32toh(head[TAG]),
                               .body = {box->bytes + HEAD_BYTES, (size_t)box->size - HEAD_BYTES}};
    post->deliver(post->owner, &letter);
}

static void end_errands(struct yk_post *post)
{
    size_t kept = BOX_COUNT;
    for (size_t i = BOX_COUNT; i < post->count; i++) {
        struct errand errand = post->errands[i];
        if (post->requests[i] != MPI_REQUEST_NULL) {
            post->requests[kept] = post->requests[i];
            post->errands[kept++] = errand;
            continue;
        }
        if (errand.has_ended)
            *errand.has_ended = true;
        free(errand.letter);
    }
    post->count = kept;
}

/* Open MPI's MPI_Testsome shows what it has brought only to the next call, which costs a waiting
 * rank a whole turn of its loop. MPI_Test shows it at once, but would take a box that the sentry
 * has seen filled for an empty letter. */
static int test_requests(struct yk_post *post)
{
    int count;
    if (yk_post_is_busy(post) || post->requests[post->oldest_box] == MPI_REQUEST_NULL) {
        MPI_Testsome((int)post->count, post->requests, &count, post->indices, post->statuses);
    } else {
        post->indices[0] = (int)post->oldest_box;
        MPI_Test(&post->requests[post->oldest_box], &count, post->statuses);
    }
    return count;
}

/* A plain letter's send may end while it still lies in a buffer, so it proves nothing. */
static void note_ends(struct yk_post *post)
{
    int count = test_requests(post);
    for (int i = 0; i < count; i++) {
        int index = post->indices[i];
        if (index < BOX_COUNT) {
            struct box *box = &post->boxes[index];
            box->sender = post->statuses[i].MPI_SOURCE;
            MPI_Get_count(&post->statuses[i], MPI_BYTE, &box->size);
            post->contacts[box->sender].was_heard = true;
        } else if (post->errands[index].has_ended) {
            post->contacts[post->errands[index].rank].was_heard = true;
        }
        post->has_ends = true;
    }
}

static void deliver_boxes(struct yk_post *post)
{
    while (post->requests[post->oldest_box] == MPI_REQUEST_NULL) {
        yk_baton_give();
        deliver_box(post, &post->boxes[post->oldest_box]);
        yk_baton_take();
        put_up_box(post, post->oldest_box);
        post->oldest_box = (post->oldest_box + 1) % BOX_COUNT;
    }
}

bool yk_post_pump(struct yk_post *post)
{
    yk_baton_take();
    post->has_pumped = true;
    note_ends(post);
    bool has_ends = post->has_ends;
    if (has_ends) {
        post->has_ends = false;
        end_errands(post);
        deliver_boxes(post);
    }
    yk_baton_give();
    return has_ends;
}

bool yk_post_is_busy(const struct yk_post *post)
{
    return post->count > BOX_COUNT;
}

struct yk_contact *yk_post_contacts(struct yk_post *post)
{
    return post->contacts;
}

bool yk_post_stand_in(struct yk_post *post)
{
    note_ends(post);
    for (size_t i = BOX_COUNT; i < post->count; i++)
        post->contacts[post->errands[i].rank].is_relied_on |= post->requests[i] != MPI_REQUEST_NULL;
    bool has_pumped = post->has_pumped;
    post->has_pumped = false;
    return has_pumped;
}
