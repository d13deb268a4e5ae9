#include "net/shm/mapping.h"

#include "net/shm/shm.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    INDICES_SIZE = 4096,
    PULSE_CAPACITY = 4096,
    CONTROL_CAPACITY = 256 * 1024,
    /* Half of this holds the two copies up, and four times this falls out of the cache. */
    BULK_CAPACITY = 1024 * 1024,
    /* An accelerator's copy has a fixed cost. Pages that no ring reaches take no memory. */
    WIDE_BULK_CAPACITY = 8 * BULK_CAPACITY,
    SIZE_SEALS = F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL,
};

static_assert(2 * sizeof(struct yk_ring_indices) < INDICES_SIZE, "the indices fit their page");
static_assert(ATOMIC_LLONG_LOCK_FREE == 2, "a lock would not be shared between processes");

static size_t capacity_of(enum yk_channel channel)
{
    if (channel == YK_CHANNEL_BULK || channel == YK_CHANNEL_COPY_BULK)
        return BULK_CAPACITY;
    return channel == YK_CHANNEL_PULSE ? PULSE_CAPACITY : CONTROL_CAPACITY;
}

static size_t wide_capacity_of(enum yk_channel channel)
{
    return channel == YK_CHANNEL_BULK ? WIDE_BULK_CAPACITY : capacity_of(channel);
}

static size_t region_size(size_t capacity)
{
    return INDICES_SIZE + 2 * capacity;
}

yk_status yk_shm_create(enum yk_channel channel, int *memory)
{
    int made = memfd_create("yoke-link", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (made < 0)
        return YK_ERR_SYSTEM;
    if (TEMP_FAILURE_RETRY(ftruncate(made, (off_t)region_size(wide_capacity_of(channel)))) != 0 ||
        fcntl(made, F_ADD_SEALS, SIZE_SEALS) != 0) {
        int cause = errno;
        close(made);
        errno = cause;
        return YK_ERR_SYSTEM;
    }
    *memory = made;
    return YK_OK;
}

/* Memory that the other end could shrink would raise SIGBUS here. */
static bool is_sealed_at(int memory, size_t size)
{
    int seals = fcntl(memory, F_GET_SEALS);
    struct stat facts;
    return seals >= 0 && (seals & SIZE_SEALS) == SIZE_SEALS && fstat(memory, &facts) == 0 &&
           facts.st_size == (off_t)size;
}

yk_status yk_shm_mapping_open(int memory, enum yk_channel channel, struct yk_shm_mapping *mapping)
{
    size_t wide = wide_capacity_of(channel), size = region_size(wide);
    if (!is_sealed_at(memory, size))
        return YK_ERR_PROTOCOL;
    void *start = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, memory, 0);
    if (start == MAP_FAILED)
        return YK_ERR_NO_MEMORY;
    uint8_t *bytes = (uint8_t *)start + INDICES_SIZE;
    *mapping = (struct yk_shm_mapping){start,
                                       {bytes, bytes + wide},
                                       (void *)((struct yk_ring_indices *)start + 2),
                                       capacity_of(channel),
                                       wide};
    return YK_OK;
}

void yk_shm_mapping_close(const struct yk_shm_mapping *mapping)
{
    munmap(mapping->indices, region_size(mapping->wide_capacity));
}
