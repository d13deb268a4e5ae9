#include "front/cuda/runtime/managed.h"

#include "base/text.h"

#include <errno.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    /* A page is several of the system's in a large allocation, since a process may have only some
     * 65,000 runs of unlike protection. */
    MOST_PAGES = 1024,
    LONGEST_READ_AHEAD = 64,
    /* A prefetched page does not show whether it is still used, so after so many times it has to
       again. */
    PREFETCHES = 64,
};

enum state { CHANGED, SHARED, STALE };

struct page {
    enum state state;
    uint32_t read_after, written_after; /* a bit for each kernel, by its number's low bits */
    uint32_t prefetches;
};

struct yk_pages {
    uint8_t *alias; /* always open, so that no thread sees a page while it arrives */
    size_t page_size, count;
    size_t awaited, read_ahead; /* the next fault of a sweep, and its pages */
    struct page items[];
};

static struct {
    bool is_set_up, is_static, is_dynamic;
    bool has_uploads; /* that may still read the host's copy */
    bool has_prefetched;
    uint32_t kernel_bit;
    uint64_t faults, uploaded, downloaded;
    _Atomic uintptr_t start, end; /* around all that there has been */
} managed;

static void report(void)
{
    yk_warn("managed memory: %" PRIu64 " faults, %" PRIu64 " bytes to the device, %" PRIu64
            " bytes to the host",
            managed.faults, managed.uploaded, managed.downloaded);
}

static void set_up(void)
{
    const char *choice = getenv("YOKE_CUDA_PREFETCH"), *reports = getenv("YOKE_CUDA_REPORT");
    bool is_on = !choice || !*choice || yk_text_is_name(choice, "on");
    managed.is_static = is_on || yk_text_is_name(choice, "static");
    managed.is_dynamic = is_on || yk_text_is_name(choice, "dynamic");
    if (!managed.is_static && !managed.is_dynamic && !yk_text_is_name(choice, "off"))
        yk_cuda_refuse("YOKE_CUDA_PREFETCH cannot be '%.40s'; give on, off, static or dynamic",
                       choice);
    if (reports && *reports && strcmp(reports, "0") != 0)
        atexit(report);
    yk_managed_catch_faults();
    managed.start = UINTPTR_MAX;
    managed.is_set_up = true;
}

bool yk_managed_uses_analysis(void)
{
    return managed.is_static || !managed.is_set_up;
}

bool yk_managed_map(struct yk_allocation *allocation)
{
    if (!managed.is_set_up)
        set_up();
    size_t page_size = (size_t)sysconf(_SC_PAGESIZE);
    while (allocation->size > MOST_PAGES * page_size)
        page_size *= 2;
    size_t count = (allocation->size - 1) / page_size + 1, size = count * page_size;
    int file = memfd_create("yoke-managed", MFD_CLOEXEC);
    bool is_mapped = file >= 0 && ftruncate(file, (off_t)size) == 0 &&
                     mmap(allocation->start, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED,
                          file, 0) != MAP_FAILED;
    uint8_t *alias =
        is_mapped ? mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0) : MAP_FAILED;
    if (file >= 0)
        close(file);
    if (alias == MAP_FAILED)
        return false;
    allocation->pages = yk_alloc(sizeof *allocation->pages + count * sizeof(struct page));
    *allocation->pages = (struct yk_pages){alias, page_size, count};
    managed.start = YK_MIN(managed.start, (uintptr_t)allocation->start);
    managed.end = YK_MAX(managed.end, (uintptr_t)allocation->start + size);
    return true;
}

void yk_managed_unmap(struct yk_allocation *allocation)
{
    munmap(allocation->pages->alias, allocation->pages->count * allocation->pages->page_size);
    free(allocation->pages);
}

static void set_state(struct yk_allocation *allocation, size_t first, size_t end, enum state state)
{
    struct yk_pages *pages = allocation->pages;
    for (size_t i = first; i < end; i++)
        pages->items[i].state = state;
    if (mprotect(allocation->start + first * pages->page_size, (end - first) * pages->page_size,
                 state == STALE    ? PROT_NONE
                 : state == SHARED ? PROT_READ
                                   : PROT_READ | PROT_WRITE) != 0)
        yk_cuda_refuse("cannot protect managed memory: %s; raise vm.max_map_count",
                       strerror(errno));
}

/* Moves `first` to the next page in that state, and returns the end of their run. */
static size_t find_run(const struct yk_pages *pages, size_t *first, size_t end, enum state state)
{
    while (*first < end && pages->items[*first].state != state)
        ++*first;
    size_t after = *first;
    while (after < end && pages->items[after].state == state)
        after++;
    return after;
}

static void transfer(struct yk_allocation *allocation, size_t first, size_t end, bool is_upload)
{
    struct yk_pages *pages = allocation->pages;
    size_t offset = first * pages->page_size,
           size = YK_MIN(end * pages->page_size, allocation->size) - offset;
    *(is_upload ? &managed.uploaded : &managed.downloaded) += size;
    managed.has_uploads |= is_upload;
    yk_cuda_check(is_upload ? clEnqueueWriteBuffer(yk_cuda.queue, allocation->buffer, CL_FALSE,
                                                   allocation->margin + offset, size,
                                                   pages->alias + offset, 0, NULL, NULL)
                            : clEnqueueReadBuffer(yk_cuda.queue, allocation->buffer, CL_TRUE,
                                                  allocation->margin + offset, size,
                                                  pages->alias + offset, 0, NULL, NULL));
}

static void upload_pages(struct yk_allocation *allocation, size_t first, size_t end)
{
    for (size_t after; (after = find_run(allocation->pages, &first, end, CHANGED)) > first;
         first = after) {
        set_state(allocation, first, after, SHARED);
        transfer(allocation, first, after, true);
    }
}

void yk_managed_upload(struct yk_allocation *allocation, size_t offset, size_t size,
                       bool is_overwritten)
{
    size_t page_size = allocation->pages->page_size, first = offset / page_size,
           end = (offset + size + page_size - 1) / page_size;
    if (!is_overwritten) {
        upload_pages(allocation, first, end);
        return;
    }
    if (offset % page_size != 0)
        upload_pages(allocation, first, first + 1);
    if ((offset + size) % page_size != 0 && offset + size < allocation->size)
        upload_pages(allocation, end - 1, end);
}

void yk_managed_outdate(struct yk_allocation *allocation, size_t offset, size_t size)
{
    struct yk_pages *pages = allocation->pages;
    size_t first = offset / pages->page_size,
           end = (offset + size + pages->page_size - 1) / pages->page_size;
    while (first < end && pages->items[first].state == STALE)
        first++;
    if (first < end)
        set_state(allocation, first, end, STALE);
}

static void open_pages(struct yk_allocation *allocation, size_t first, size_t end, bool for_writing)
{
    for (size_t at = first, after; (after = find_run(allocation->pages, &at, end, STALE)) > at;
         at = after) {
        transfer(allocation, at, after, false);
        if (yk_cuda.failure == cudaErrorLaunchFailure ||
            yk_cuda.failure == cudaErrorMemoryAllocation)
            yk_cuda_refuse("the program uses managed memory whose bytes were lost with the device");
        managed.has_uploads = false;
        set_state(allocation, at, after, SHARED);
    }
    for (size_t after;
         for_writing && (after = find_run(allocation->pages, &first, end, SHARED)) > first;
         first = after) {
        if (managed.has_uploads)
            yk_cuda_check(clFinish(yk_cuda.queue));
        managed.has_uploads = false;
        set_state(allocation, first, after, CHANGED);
    }
}

void yk_managed_note_launch(uint32_t kernel)
{
    managed.kernel_bit = 1U << kernel % 32;
    managed.has_prefetched = false;
}

static bool is_due(const struct page *page, bool for_writing)
{
    return page->prefetches > 0 &&
           ((for_writing ? page->written_after : page->read_after) & managed.kernel_bit) &&
           page->state >= (for_writing ? SHARED : STALE);
}

static void prefetch(struct yk_allocation *allocation)
{
    struct yk_pages *pages = allocation->pages;
    for (size_t i = 0; i < pages->count; i++) {
        struct page *page = &pages->items[i];
        if ((is_due(page, false) || is_due(page, true)) && --page->prefetches == 0)
            page->read_after = page->written_after = 0;
    }
    for (int for_writing = 0; for_writing < 2; for_writing++) {
        for (size_t first = 0, end = 0; first < pages->count; first = ++end) {
            while (end < pages->count && is_due(&pages->items[end], for_writing))
                end++;
            open_pages(allocation, first, end, for_writing);
        }
    }
}

void yk_managed_prefetch(void)
{
    for (size_t i = 0; managed.is_dynamic && !managed.has_prefetched && !yk_cuda.failure &&
                       i < yk_allocations.count;
         i++)
        if (yk_allocations.items[i]->pages)
            prefetch(yk_allocations.items[i]);
    managed.has_prefetched = true;
}

static bool may_be_managed(uintptr_t address)
{
    return address >= managed.start && address < managed.end;
}

static struct yk_allocation *find_page(uintptr_t address, size_t *page)
{
    struct yk_allocation *it = yk_allocation_near(address);
    if (!it || !it->pages)
        return NULL;
    *page = (address - (uintptr_t)it->start) / it->pages->page_size;
    return *page < it->pages->count ? it : NULL;
}

void yk_managed_open(uintptr_t start, size_t size, bool for_writing)
{
    if (!may_be_managed(start) || size == 0)
        return;
    YK_CUDA_LOCKED();
    size_t first, last;
    struct yk_allocation *it = find_page(start, &first);
    if (it)
        open_pages(it, first,
                   find_page(start + YK_MIN(size, it->size) - 1, &last) == it ? last + 1
                                                                              : it->pages->count,
                   for_writing);
}

bool yk_managed_serve_fault(uintptr_t address, bool is_known_write)
{
    if (!may_be_managed(address))
        return false;
    YK_CUDA_LOCKED();
    size_t first;
    struct yk_allocation *it = find_page(address, &first);
    if (!it)
        return false;
    struct yk_pages *pages = it->pages;
    bool writes = is_known_write || pages->items[first].state == SHARED;
    managed.faults++;
    yk_managed_prefetch();
    /* A page that is read and then written faults twice, and both belong to one sweep. */
    if (managed.is_dynamic && first == pages->awaited)
        pages->read_ahead = YK_MIN(2 * pages->read_ahead, LONGEST_READ_AHEAD);
    else if (first + pages->read_ahead != pages->awaited || pages->items[first].state == STALE)
        pages->read_ahead = 1;
    pages->read_ahead = YK_MAX(pages->read_ahead, 1);
    pages->awaited = first + pages->read_ahead;
    size_t end = YK_MIN(pages->awaited, pages->count);
    for (struct page *page = pages->items + first; page < pages->items + end; page++)
        *page = (struct page){page->state, page->read_after | managed.kernel_bit,
                              page->written_after | (writes ? managed.kernel_bit : 0), PREFETCHES};
    open_pages(it, first, end, writes);
    return true;
}
