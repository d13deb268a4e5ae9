#include "front/openmp/runtime/extents.h"

#include "front/openmp/runtime/exports.h"
#include "front/openmp/runtime/maps.h"

#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <search.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Programs make smaller ones by the million, and loops seldom lose their way in them. */
static atomic_size_t smallest_noted = 256;

struct extent {
    struct yk_run run;
    size_t usable; /* what the allocator said, or 0 for an array */
    bool is_constant;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *tree;

static void take_lock(void)
{
    pthread_mutex_lock(&lock);
}

static void drop_lock(void)
{
    pthread_mutex_unlock(&lock);
}

__attribute__((constructor)) static void prepare_for_fork(void)
{
    pthread_atfork(take_lock, drop_lock, drop_lock);
}

/* Those that overlap are equal. */
static int compare(const void *left, const void *right)
{
    const struct yk_run *a = left, *b = right;
    return a->end <= b->start ? -1 : b->end <= a->start;
}

static void remove_within(struct yk_run run)
{
    for (void **node; (node = tfind(&run, &tree, compare));) {
        void *extent = *node;
        tdelete(extent, &tree, compare);
        free(extent);
    }
}

/* Without memory for the note, the object is just one of unknown extent. */
static void note(const void *start, size_t size, size_t usable, bool is_constant)
{
    struct extent *extent = size ? malloc(sizeof *extent) : NULL;
    if (!extent)
        return;
    *extent = (struct extent){
        {yk_address_plus(start, 0), yk_address_plus(start, (ptrdiff_t)size)}, usable, is_constant};
    take_lock();
    remove_within(extent->run);
    if (!tsearch(extent, &tree, compare))
        free(extent);
    drop_lock();
}

static void forget(const void *start)
{
    take_lock();
    remove_within((struct yk_run){yk_address_plus(start, 0), yk_address_plus(start, 1)});
    drop_lock();
}

bool yk_extent_find(const uint8_t *address, struct yk_run *extent, bool *is_constant)
{
    struct yk_run byte = {yk_address_plus(address, 0), yk_address_plus(address, 1)};
    take_lock();
    struct extent *const *node = tfind(&byte, &tree, compare);
    /* A library may have freed or grown it, as getline does. */
    bool is_found =
        node && (!(*node)->usable || (*node)->usable == malloc_usable_size((*node)->run.start));
    if (is_found) {
        *extent = (*node)->run;
        *is_constant = (*node)->is_constant;
    }
    drop_lock();
    return is_found;
}

bool yk_extent_find_before(const uint8_t *address, struct yk_run *extent, bool *is_constant)
{
    return yk_extent_find(yk_address_plus(address, -1), extent, is_constant) &&
           extent->end == address;
}

bool yk_extent_is_allocation(struct yk_run extent)
{
    take_lock();
    struct extent *const *node = tfind(&extent, &tree, compare);
    bool is_allocation = node && (*node)->usable;
    drop_lock();
    return is_allocation;
}

/* The kernel reads a signal mask before it sees that the request is nonsense. */
bool yk_extent_can_read(const void *address)
{
    int saved = errno;
    const void *word = yk_address_plus(address, -(ptrdiff_t)((uintptr_t)address % 8));
    bool can_read = word && syscall(SYS_rt_sigprocmask, -1, word, NULL, 8) != 0 && errno != EFAULT;
    errno = saved;
    return can_read;
}

/* A mapping may be longer than its file, and those pages cannot be read. */
static uint8_t *readable_end(const uint8_t *start, const uint8_t *end)
{
    ptrdiff_t page = getpagesize(), low = 0, high = (end - start) / page;
    for (ptrdiff_t middle = high - 1; low < high; middle = low + (high - low) / 2)
        if (yk_extent_can_read(start + middle * page))
            low = middle + 1;
        else
            high = middle;
    return yk_address_plus(start, low * page);
}

/* An array can lie across mappings: a program's data goes on in anonymous pages, and advice about
 * some pages splits them off. Devices' memory and the kernel's own must not be read. */
struct yk_run yk_extent_of_mapping(const uint8_t *address)
{
    FILE *list = fopen("/proc/self/maps", "re");
    struct yk_run around = {0};
    char *line = NULL, rights[8], file[32], previous_file[32] = "";
    size_t capacity = 0;
    while (list && getline(&line, &capacity, list) > 0) {
        void *start, *end;
        if (sscanf(line, "%p-%p %7s %*s %*s %31s", &start, &end, rights, file) != 4)
            continue;
        if ((uint8_t *)end > address && rights[0] == 'r' && strcmp(file, "0") != 0)
            end = readable_end(start, end);
        bool is_readable = rights[0] == 'r' && !strstr(line, " [v");
        bool goes_on = is_readable && start == around.end &&
                       (strcmp(file, "0") == 0 || strcmp(file, previous_file) == 0);
        if (!goes_on && address < around.end)
            break;
        around =
            is_readable ? (struct yk_run){goes_on ? around.start : start, end} : (struct yk_run){0};
        memcpy(previous_file, file, sizeof file);
    }
    free(line);
    if (list)
        fclose(list);
    return around.start <= address && address < around.end ? around : (struct yk_run){0};
}

void yoke_omp_note_array(const void *start, unsigned long size, int is_constant)
{
    note(start, size, 0, is_constant);
}

void yoke_omp_forget_array(const void *start)
{
    forget(start);
}

void yoke_omp_note_every_allocation(void)
{
    smallest_noted = 1;
}

/* ---- The allocator ---- */

static void *noted(void *memory, size_t size)
{
    if (memory && size >= smallest_noted)
        note(memory, size, malloc_usable_size(memory), false);
    return memory;
}

static void before_release(void *memory)
{
    size_t usable = memory ? malloc_usable_size(memory) : 0;
    if (usable >= smallest_noted)
        forget(memory);
    yk_maps_release((struct yk_run){memory, yk_address_plus(memory, (ptrdiff_t)usable)});
}

#pragma GCC visibility push(default)

void *__wrap_malloc(size_t size)
{
    return noted(malloc(size), size);
}

void *__wrap_calloc(size_t count, size_t size)
{
    return noted(calloc(count, size), count * size);
}

void *__wrap_aligned_alloc(size_t alignment, size_t size)
{
    return noted(aligned_alloc(alignment, size), size);
}

void *__wrap_memalign(size_t alignment, size_t size)
{
    return noted(memalign(alignment, size), size);
}

int __wrap_posix_memalign(void **memory, size_t alignment, size_t size)
{
    int failure = posix_memalign(memory, alignment, size);
    if (!failure)
        noted(*memory, size);
    return failure;
}

void *__wrap_realloc(void *memory, size_t size)
{
    before_release(memory);
    return noted(realloc(memory, size), size);
}

void *__wrap_reallocarray(void *memory, size_t count, size_t size)
{
    before_release(memory);
    return noted(reallocarray(memory, count, size), count * size);
}

void __wrap_free(void *memory)
{
    before_release(memory);
    free(memory);
}

#pragma GCC visibility pop
