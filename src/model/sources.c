#include "model/sources.h"

#include <stdlib.h>

void yk_sources_free(struct yk_sources *sources)
{
    for (size_t i = 0; sources->files && i < sources->file_count; i++) {
        free(sources->files[i].path);
        free(sources->files[i].bytes);
    }
    for (size_t i = 0; i < sources->header_count; i++)
        free(sources->headers[i].bytes);
    free(sources->headers);
    free(sources->files);
    free(sources->folder);
    free(sources->options);
    free(sources->text);
    *sources = (struct yk_sources){0};
}
