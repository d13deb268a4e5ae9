/* The texts of one build, and the changes that they need in order to work in a node's mirror.
 *
 * The mirror has plain folders where the client may have symbolic links. Every path in the set is
 * absolute, has no "." or "..", and names on the client what it names in the mirror. */
#ifndef YK_CLIENT_INCLUDE_SET_H
#define YK_CLIENT_INCLUDE_SET_H

#include "base/bytes.h"
#include "base/status.h"
#include "base/table.h"
#include "model/sources.h"

#include <stdbool.h>
#include <sys/types.h>

/* The first units of every set. Files and folders follow the embedded headers. */
enum { YK_INCLUDE_UNIT_TEXT, YK_INCLUDE_UNIT_OPTIONS, YK_INCLUDE_UNIT_HEADERS };

/* On a node, the mirror of the working folder. */
#define YK_INCLUDE_MIRROR "/proc/self/cwd/"
/* In front of a name, leads into a folder that the mirror does not have. */
#define YK_INCLUDE_NOWHERE YK_INCLUDE_MIRROR "yoke-absent:"

struct yk_include_unit {
    struct yk_span text; /* owned if the unit has a path */
    char *path;          /* NULL unless it is a file or a folder */
    char *folder;        /* the one that a file is in, or NULL */
    dev_t device;
    ino_t inode;
    bool once; /* has #pragma once */
    struct yk_include_edit *edits;
    size_t edit_count, edit_capacity;
};

struct yk_include_paths {
    char **items;
    size_t count, capacity;
};

struct yk_include_set {
    struct yk_include_unit **units;
    size_t unit_count, unit_capacity;
    size_t header_count; /* the embedded ones */
    struct yk_table by_path;
    size_t bytes;
    char *folder;                   /* the working folder */
    char *to_root;                  /* from there to the root: "../.." */
    struct yk_include_paths search; /* the folders of -I, in order */
    yk_status status;               /* the first failure, after which nothing more is read */
    struct yk_error *error;
};

/* The texts must outlive the set. */
void yk_include_set_init(struct yk_include_set *set, struct yk_span text, const char *options,
                         const struct yk_span *headers, size_t header_count,
                         struct yk_error *error);
void yk_include_set_free(struct yk_include_set *set);

/* Returns, to be freed, the path of the folder `name` as seen from `base`, or NULL if there is no
 * such folder. Sets *moved if `name` would lead elsewhere in the mirror, because a ".." in it
 * follows a symbolic link or passes the root. */
char *yk_include_set_find_folder(struct yk_include_set *set, const char *base, const char *name,
                                 bool *moved);

/* Adds the regular file `name` as seen from `base`, or returns NULL. With `text_only`, a file that
 * looks binary is left out. *moved is as above. */
struct yk_include_unit *yk_include_set_add_file(struct yk_include_set *set, const char *base,
                                                const char *name, bool text_only, bool *moved);

/* Replaces the unit's bytes from `start` to `end` with `text`, which the unit takes over. */
void yk_include_unit_edit(struct yk_include_unit *unit, size_t start, size_t end, char *text);

/* Returns, to be freed, how any file in the mirror can name the client's absolute `path`. */
char *yk_include_set_anchor(const struct yk_include_set *set, const char *path);

/* Makes the edited copies. */
yk_status yk_include_set_export(struct yk_include_set *set, struct yk_sources *sources);

/* Takes `path` over, and drops it if it is there already. */
void yk_include_paths_add(struct yk_include_paths *paths, char *path);
void yk_include_paths_free(struct yk_include_paths *paths);

/* FNV-1a. Pass the result for earlier bytes as `hash`, or this to start with. */
#define YK_INCLUDE_HASH_START UINT64_C(0xcbf29ce484222325)
uint64_t yk_include_hash(uint64_t hash, const void *bytes, size_t size);

#endif
