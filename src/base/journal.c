#include "base/journal.h"

#include "base/alloc.h"
#include "base/status.h"
#include "base/tally.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* A file is made of pages, and a page of records, up to the first whose size is 0. */
enum { PAGE_BYTES = 256 * 1024 };

struct record {
    _Atomic uint32_t size;
    uint32_t kind, node, index;
    uint64_t start, end, bytes;
    char name[];
};

struct yk_journal {
    char *path; /* and no descriptor, which the program might close */
    char *page;
    size_t used, page_count;
    bool is_full;
};

static struct record *record_at(char *page, size_t offset)
{
    return (struct record *)(void *)(page + offset);
}

static void turn_page(struct yk_journal *journal, int file)
{
    void *page =
        yk_tally_map(file, journal->page_count++ * PAGE_BYTES, PAGE_BYTES, "trace", journal->path);
    journal->is_full = !page;
    if (!page)
        return;
    if (journal->page)
        munmap(journal->page, PAGE_BYTES);
    journal->page = page;
    journal->used = 0;
}

struct yk_journal *yk_journal_open(void)
{
    if (!yk_tally_folder_has(YK_JOURNAL_FOLDER))
        return NULL;
    struct yk_journal *journal = yk_alloc(sizeof *journal);
    journal->path =
        yk_format("%s/" YK_JOURNAL_FOLDER "/XXXXXX", secure_getenv(YK_VARIABLE_TALLY_FOLDER));
    turn_page(journal, mkostemp(journal->path, O_CLOEXEC));
    return journal;
}

static bool make_room(struct yk_journal *journal, size_t size)
{
    if (journal->is_full || journal->used + size <= PAGE_BYTES)
        return !journal->is_full;
    journal->is_full = journal->page_count == YK_JOURNAL_MAX_BYTES / PAGE_BYTES;
    if (journal->is_full)
        yk_warn("the trace stops here, at about five million events; trace a shorter run");
    else
        turn_page(journal, open(journal->path, O_RDWR | O_CLOEXEC));
    return !journal->is_full;
}

void yk_journal_add(struct yk_journal *journal, const struct yk_entry *entry)
{
    if (!journal)
        return;
    size_t length = strnlen(entry->name, YK_JOURNAL_MAX_NAME);
    size_t size = sizeof(struct record) + (length / sizeof(uint64_t) + 1) * sizeof(uint64_t);
    if (!make_room(journal, size))
        return;
    struct record *record = record_at(journal->page, journal->used);
    *record = (struct record){0,          entry->kind, entry->node, entry->index, entry->start,
                              entry->end, entry->bytes};
    memcpy(record->name, entry->name, length);
    /* Release order: a process killed here must not leave half a record that counts. */
    atomic_store_explicit(&record->size, (uint32_t)size, memory_order_release);
    journal->used += size;
}

void yk_journal_close(struct yk_journal *journal)
{
    if (!journal)
        return;
    if (journal->page)
        munmap(journal->page, PAGE_BYTES);
    free(journal->path);
    free(journal);
}

/* A wild pointer in the program may have written anything into the page. */
static void read_page(char *page, void (*visit)(void *, const struct yk_entry *), void *owner)
{
    for (size_t offset = 0; offset + sizeof(struct record) < PAGE_BYTES;) {
        const struct record *record = record_at(page, offset);
        size_t size = record->size;
        if (size <= sizeof *record || size % sizeof(uint64_t) != 0 || size > PAGE_BYTES - offset ||
            page[offset + size - 1] != '\0')
            return;
        if (record->kind > 0 && record->kind < YK_ENTRY_KIND_END)
            visit(owner,
                  &(struct yk_entry){record->kind, record->node, record->index, record->start,
                                     record->end, record->bytes, record->name});
        offset += size;
    }
}

void yk_journal_read(const char *folder, void (*visit)(void *owner, const struct yk_entry *entry),
                     void *owner)
{
    DIR *listing = opendir(folder);
    if (!listing)
        return;
    char *page = yk_alloc(PAGE_BYTES);
    for (const struct dirent *entry; (entry = readdir(listing));) {
        int file = openat(dirfd(listing), entry->d_name, O_RDONLY | O_CLOEXEC);
        if (file < 0)
            continue;
        while (read(file, page, PAGE_BYTES) == PAGE_BYTES)
            read_page(page, visit, owner);
        close(file);
    }
    free(page);
    closedir(listing);
}
