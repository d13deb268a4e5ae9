/* A program's text and options, with the headers that its build may read on the client. */
#ifndef YK_MODEL_SOURCES_H
#define YK_MODEL_SOURCES_H

#include <stddef.h>
#include <stdint.h>

/* Limits on `files`: their number, and the sum of their sizes. */
enum { YK_SOURCES_MAX_FILES = 4096, YK_SOURCES_MAX_BYTES = 32 << 20 };

/* A path that ends with a slash names a folder, which "folder/../x.h" needs even when empty. */
struct yk_source_file {
    char *path; /* absolute on the client */
    uint8_t *bytes;
    size_t size;
};

struct yk_sources {
    char *text;
    size_t text_size;
    char *options;
    char *folder; /* the client's working folder */
    struct yk_source_file *files;
    size_t file_count;
    struct yk_source_file *headers; /* copies of all embedded headers or of none, without paths */
    size_t header_count;
};

/* Every member is from malloc, or NULL. Leaves `sources` all zeros. */
void yk_sources_free(struct yk_sources *sources);

#endif
