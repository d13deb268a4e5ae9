/* A CPU driver computes in CL_MEM_USE_HOST_PTR memory itself, and some programs count on that: they
 * change it between commands and look at it after a wait, with no write, read or map. Two kinds of
 * hidden command give the same effect here.
 *
 * A reclaim comes before a command that reads such a buffer, and makes the devices' copies stale.
 * It is left out if the program cannot have changed the bytes, or a fingerprint shows that it has
 * not.
 *
 * A return brings back what commands wrote. An in-order queue owes that until the program could
 * find out that they have ended, so a run of launches costs one. */
#include "icd/sharing.h"

#include "client/fingerprint.h"

#include <errno.h>
#include <linux/futex.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { MAX_CHECKS = 256, COSTLY_RETURNS = 64, COSTLY_BYTES = 1 << 30 };

/* The last reclaim of some bytes, or the last finding that they needed none. */
struct check {
    size_t origin, size;
    uint64_t epoch;
    bool has_fingerprint;
    struct yk_fingerprint fingerprint;
};

struct yk_sharing {
    bool is_writable;
    bool is_aliased; /* with another buffer on the same memory, so neither is returned */
    uint64_t returns, returned_bytes;
    struct check *checks;
    size_t count, capacity;
};

/* Programs pass constant tables without CL_MEM_READ_ONLY, and a return would crash on those. The
 * kernel adds zero to a word there, atomically, or says that it cannot. */
bool yk_sharing_can_write(uint8_t *address)
{
    uint32_t unused = 0;
    int error = errno;
    bool can = syscall(SYS_futex, &unused, FUTEX_WAKE_OP_PRIVATE, 0, 0,
                       address - (uintptr_t)address % sizeof unused,
                       FUTEX_OP(FUTEX_OP_ADD, 0, FUTEX_OP_CMP_LT, 0)) >= 0 ||
               errno != EFAULT;
    errno = error;
    return can;
}

static bool is_cpu(cl_device_id device)
{
    return device->type & CL_DEVICE_TYPE_CPU;
}

void yk_sharing_begin(cl_mem root)
{
    bool has_cpu = false;
    for (cl_uint i = 0; i < root->context->device_count; i++)
        has_cpu |= is_cpu(root->context->devices[i]);
    if (!has_cpu || !yk_platform.shares_host_pointers)
        return;
    root->sharing = yk_alloc(sizeof *root->sharing);
    root->sharing->is_writable = yk_sharing_can_write(root->buffer.host);
    yk_platform.shared_buffers++;
}

void yk_sharing_end(cl_mem memory)
{
    if (!memory->sharing)
        return;
    free(memory->sharing->checks);
    free(memory->sharing);
    yk_platform.shared_buffers--;
}

static struct yk_span bytes_of(cl_mem memory)
{
    return (struct yk_span){memory->root->buffer.host + memory->origin, memory->size};
}

static struct check *find_check(cl_mem memory)
{
    struct yk_sharing *sharing = memory->root->sharing;
    for (struct check *it = sharing->checks; it && it < sharing->checks + sharing->count; it++)
        if (it->origin == memory->origin && it->size == memory->size)
            return it;
    return NULL;
}

static struct check *add_check(cl_mem memory)
{
    struct yk_sharing *sharing = memory->root->sharing;
    if (sharing->count == MAX_CHECKS)
        sharing->count = 0;
    sharing->checks =
        yk_grow(sharing->checks, &sharing->capacity, sharing->count + 1, sizeof(struct check));
    sharing->checks[sharing->count] =
        (struct check){.origin = memory->origin, .size = memory->size};
    return &sharing->checks[sharing->count++];
}

/* The devices are about to hold other bytes than the fingerprints are of. */
static void spoil_fingerprints(cl_mem memory)
{
    struct yk_sharing *sharing = memory->root->sharing;
    for (struct check *it = sharing->checks; it && it < sharing->checks + sharing->count; it++)
        if (it->origin < memory->origin + memory->size && memory->origin < it->origin + it->size)
            it->has_fingerprint = false;
}

static bool needs_reclaim(const struct yk_enqueue *call, cl_mem memory, bool only_reads)
{
    struct check *check = find_check(memory);
    struct yk_span bytes = bytes_of(memory);
    bool parks = yk_enqueue_would_park(call);
    if (check && check->epoch == yk_platform.epoch && !parks)
        return false;
    /* Otherwise the bytes may yet change before the command runs. */
    bool is_final = !parks && !yk_client_may_change(yk_platform.client, (uintptr_t)bytes.data,
                                                    (uintptr_t)bytes.data + bytes.size);
    struct yk_fingerprint now;
    /* Bytes that the command writes will differ next time anyway. A parked reclaim could send other
     * bytes after the fingerprint was taken. */
    bool is_taken = is_final && only_reads && yk_platform.awaited_user_events == 0 &&
                    yk_fingerprint_take(bytes, &now);
    bool is_same = is_taken && check && check->has_fingerprint &&
                   memcmp(&now, &check->fingerprint, sizeof now) == 0;
    if (!is_same)
        spoil_fingerprints(memory);
    if (is_final) {
        check = check ? check : add_check(memory);
        check->epoch = yk_platform.epoch;
        check->has_fingerprint = is_taken;
        if (is_taken)
            check->fingerprint = now;
    }
    return !is_same;
}

/* It counts as blocking, which keeps it from waiting for room and so from letting go of the lock.
 * The program's own command or wait comes next, and sends it. */
static struct yk_enqueue hidden_call(cl_command_queue queue, cl_uint wait_count,
                                     const cl_event *wait_list)
{
    return (struct yk_enqueue){queue, CL_COMMAND_MIGRATE_MEM_OBJECTS, wait_count, wait_list, NULL,
                               true};
}

/* With the command's own wait list, it is released when that is, and just ahead of it. */
static void reclaim(const struct yk_enqueue *call, cl_mem memory)
{
    struct yk_enqueue hidden = hidden_call(call->queue, call->wait_count, call->wait_list);
    cl_event command = yk_enqueue_create(&hidden, YK_RECORD_RECLAIM, 1, 0, NULL);
    yk_enqueue_add_use(command, memory, yk_region_of(0, memory->size), YK_ACCESS_UPDATE);
    yk_enqueue_admit(&hidden, command);
}

/* Most programs do map or read, and would never learn why they are slow. */
static void count_return(cl_mem memory)
{
    static bool has_warned;
    struct yk_sharing *sharing = memory->root->sharing;
    sharing->returned_bytes += memory->size;
    if (++sharing->returns < COSTLY_RETURNS || sharing->returned_bytes < COSTLY_BYTES || has_warned)
        return;
    has_warned = true;
    yk_warn(
        "a CL_MEM_USE_HOST_PTR buffer is copied back at every wait; if the program maps or reads "
        "it before it looks, --host-pointers cached is faster");
}

static void add_return(cl_event command, cl_mem memory)
{
    count_return(memory);
    spoil_fingerprints(memory);
    yk_enqueue_add_use(command, memory, yk_region_of(0, memory->size), YK_ACCESS_READ);
    yk_enqueue_add_change(command, bytes_of(memory).data, memory->size);
}

void yk_sharing_return(cl_command_queue queue)
{
    if (queue->owed_count == 0)
        return;
    struct yk_enqueue hidden = hidden_call(queue, 0, NULL);
    cl_event command = yk_enqueue_create(&hidden, YK_RECORD_TOUCH, queue->owed_count, 0, NULL);
    while (queue->owed_count > 0) {
        cl_mem memory = queue->owed[--queue->owed_count];
        add_return(command, memory);
        yk_handle_drop(memory);
    }
    yk_list_remove(&yk_platform.owing_queues, &queue->in_owing);
    yk_enqueue_admit(&hidden, command);
}

static size_t place_among_owed(cl_command_queue queue, cl_mem memory)
{
    size_t place = 0;
    while (place < queue->owed_count && queue->owed[place] != memory)
        place++;
    return place;
}

/* Takes a reference to the object. The queue has room for it. */
static void owe(cl_command_queue queue, cl_mem memory)
{
    if (place_among_owed(queue, memory) < queue->owed_count) {
        yk_handle_drop(memory);
        return;
    }
    if (queue->owed_count == 0)
        yk_list_append(&yk_platform.owing_queues, &queue->in_owing);
    queue->owed[queue->owed_count++] = memory;
}

static void forgive(cl_command_queue queue, cl_mem memory)
{
    size_t place = place_among_owed(queue, memory);
    if (place == queue->owed_count)
        return;
    queue->owed[place] = queue->owed[--queue->owed_count];
    yk_handle_drop(memory);
    if (queue->owed_count == 0)
        yk_list_remove(&yk_platform.owing_queues, &queue->in_owing);
}

void yk_sharing_let_go(cl_mem memory)
{
    for (struct yk_list_node *node = yk_platform.owing_queues.first, *next; node; node = next) {
        cl_command_queue queue = YK_CONTAINER_OF(node, struct _cl_command_queue, in_owing);
        next = node->next;
        if (place_among_owed(queue, memory) < queue->owed_count)
            yk_sharing_return(queue);
    }
    yk_client_flush(yk_platform.client);
}

static void find_aliases(cl_mem memory, const cl_mem *others, uint32_t count)
{
    struct yk_span own = bytes_of(memory);
    for (uint32_t i = 0; i < count; i++) {
        struct yk_span other = bytes_of(others[i]);
        if (others[i]->root != memory->root &&
            (uintptr_t)own.data < (uintptr_t)other.data + other.size &&
            (uintptr_t)other.data < (uintptr_t)own.data + own.size)
            memory->root->sharing->is_aliased = others[i]->root->sharing->is_aliased = true;
    }
}

/* Of two buffers on one array, either might be the output, and returning the other would undo it.
 * Returns how many of `written` are left, and holds each. */
static uint32_t leave_out_aliases(cl_command_queue queue, cl_mem *written, uint32_t count)
{
    uint32_t kept = 0;
    for (uint32_t i = 0; i < count; i++) {
        find_aliases(written[i], written, i);
        find_aliases(written[i], queue->owed, queue->owed_count);
    }
    for (uint32_t i = queue->owed_count; count > 0 && i-- > 0;)
        if (queue->owed[i]->root->sharing->is_aliased)
            forgive(queue, queue->owed[i]);
    for (uint32_t i = 0; i < count; i++)
        if (!written[i]->root->sharing->is_aliased)
            written[kept++] = yk_handle_hold(written[i]);
    return kept;
}

/* Reclaims what the command needs. Fills `written`, and returns their number. */
static uint32_t prepare(const struct yk_enqueue *call, cl_event command, cl_mem *written)
{
    const struct yk_record *record = &command->job.command.record;
    bool is_shown = is_cpu(call->queue->device) && record->kind != YK_RECORD_TOUCH;
    uint32_t count = 0;
    for (uint32_t i = 0; i < record->use_count; i++) {
        cl_mem memory = command->memories[i];
        struct yk_use *use = &record->uses[i];
        const struct yk_sharing *sharing = memory->root->sharing;
        if (!sharing || memory->root->home)
            continue;
        /* Natively, a kernel that wrote there would crash. */
        if (is_shown && record->kind == YK_RECORD_LAUNCH && !sharing->is_writable)
            use->access = YK_ACCESS_READ;
        bool writes = use->access != YK_ACCESS_READ, is_widened;
        yk_region_tracked(&use->region, &is_widened);
        if (is_shown && (use->access != YK_ACCESS_OVERWRITE || is_widened) &&
            needs_reclaim(call, memory, !writes && record->kind != YK_RECORD_READ))
            reclaim(call, memory);
        if (writes)
            spoil_fingerprints(memory);
        if (is_shown && writes && sharing->is_writable)
            written[count++] = memory;
    }
    return count;
}

/* The program gets the event of the return, which passes for that of the work. */
static cl_event admit_with_return(const struct yk_enqueue *call, cl_event work,
                                  const cl_mem *written, uint32_t count)
{
    struct yk_enqueue before = hidden_call(call->queue, call->wait_count, call->wait_list);
    struct yk_enqueue after = *call;
    after.wait_count = 1;
    after.wait_list = &work;
    cl_event shown = yk_handle_hold(yk_enqueue_create(&after, YK_RECORD_TOUCH, count, 0, NULL));
    shown->work = work;
    shown->job.command.record.flags |= YK_IS_RETURN;
    for (uint32_t i = 0; i < count; i++) {
        add_return(shown, written[i]);
        yk_handle_drop(written[i]);
    }
    yk_enqueue_admit(&before, work);
    yk_enqueue_admit(&after, shown);
    return shown;
}

cl_event yk_sharing_admit(const struct yk_enqueue *call, cl_event command)
{
    cl_command_queue queue = call->queue;
    const struct yk_record *record = &command->job.command.record;
    bool uses_host = record->kind == YK_RECORD_READ || record->kind == YK_RECORD_WRITE ||
                     record->kind == YK_RECORD_TOUCH;
    /* The program's memory that it names may be a shared buffer's. */
    if (uses_host)
        yk_sharing_return(queue);
    cl_mem *written = yk_alloc_array(record->use_count, sizeof *written);
    uint32_t count = leave_out_aliases(queue, written, prepare(call, command, written));
    if ((uses_host && command->job.changes_to != 0) ||
        yk_client_has_stray_callbacks(yk_platform.client))
        yk_sharing_note_news();
    bool returns_now =
        call->event || call->blocks || queue->order.out_of_order || count > YK_MAX_OWED;
    /* Its own return stands for earlier ones, unless a wait list may cancel it. */
    for (uint32_t i = 0; returns_now && call->wait_count == 0 && i < count; i++)
        forgive(queue, written[i]);
    uint32_t newly_owed = 0;
    for (uint32_t i = 0; i < count; i++)
        newly_owed += place_among_owed(queue, written[i]) == queue->owed_count;
    if (returns_now || queue->owed_count + newly_owed > YK_MAX_OWED)
        yk_sharing_return(queue);
    if (returns_now && count > 0) {
        command = admit_with_return(call, command, written, count);
    } else {
        for (uint32_t i = 0; i < count; i++)
            owe(queue, written[i]);
        yk_enqueue_admit(call, command);
    }
    free(written);
    return command;
}
