/* Values on disk, each found by a key of any length. Any thread and any number of processes may use
 * one folder at once. Nothing here fails aloud: what cannot be kept is only missing next time. */
#ifndef YK_STUDY_CACHE_H
#define YK_STUDY_CACHE_H

#include "base/arena.h"

#include <stdbool.h>

/* The key chooses a shelf. On a full one, the entry that was used longest ago goes. */
enum { YK_CACHE_SHELVES = 16, YK_CACHE_SHELF_FILES = 128, YK_CACHE_SHELF_BYTES = 8 << 20 };

/* The user's, by XDG_CACHE_HOME or HOME, to be freed; or NULL, which the others take too. */
char *yk_cache_folder(void);

bool yk_cache_find(const char *folder, struct yk_span key, struct yk_arena *arena,
                   struct yk_span *value);
void yk_cache_store(const char *folder, struct yk_span key, struct yk_span value);

#endif
