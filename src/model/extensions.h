/* Which of a driver's extensions and features of OpenCL C work through Yoke. */
#ifndef YK_MODEL_EXTENSIONS_H
#define YK_MODEL_EXTENSIONS_H

#include "base/bytes.h"

#include <stdbool.h>

struct yk_extension {
    const char *name; /* one that ends with an underscore stands for all that start so */
    uint32_t first_query, last_query; /* what it adds to clGetDeviceInfo, or zeros */
};

/* NULL if the extension needs calls or objects that Yoke lacks. */
const struct yk_extension *yk_extension_carried(struct yk_span name);

bool yk_feature_is_carried(struct yk_span name);

/* Takes the next name off a list that has spaces between them. Returns false at its end. */
bool yk_extensions_next(const char **list, struct yk_span *name);

bool yk_extensions_have(const char *list, const char *name);

#endif
