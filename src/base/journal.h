/* The events behind --trace. Each client process appends its own to a mapped file, so that they
 * outlast a crash or _exit, and `yoke run` reads the files. The caller serialises the calls. */
#ifndef YK_BASE_JOURNAL_H
#define YK_BASE_JOURNAL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Within the folder of the tallies. Without it no trace was asked for. */
#define YK_JOURNAL_FOLDER "journals"

enum { YK_JOURNAL_MAX_BYTES = 256 << 20, YK_JOURNAL_MAX_NAME = 1000 };

enum yk_entry_kind {
    YK_ENTRY_DEVICE = 1, /* takes no time, but gives device `index` of `node` its name */
    YK_ENTRY_KERNEL,     /* on device `index` of `node` */
    YK_ENTRY_MEMORY,     /* a copy or a fill, likewise */
    YK_ENTRY_TRANSFER,   /* from node `index` to `node` */
    YK_ENTRY_BUILD,
    YK_ENTRY_WAIT, /* of the process whose id is `index` */
    YK_ENTRY_KIND_END,
};

struct yk_entry {
    uint32_t kind, node, index; /* node 0 is the host */
    uint64_t start, end;        /* on the host's monotonic clock */
    uint64_t bytes;
    const char *name;
};

struct yk_journal;

/* NULL when no trace was asked for. The two calls below take NULL, and then do nothing. */
struct yk_journal *yk_journal_open(void);

/* Past the limit, or on a full disk, it warns once and drops the entries. */
void yk_journal_add(struct yk_journal *journal, const struct yk_entry *entry);
void yk_journal_close(struct yk_journal *journal);

/* Visits the entries of all files in `folder`, passing over what is damaged. An entry's name lasts
 * only for the call. */
void yk_journal_read(const char *folder, void (*visit)(void *owner, const struct yk_entry *entry),
                     void *owner);

#endif
