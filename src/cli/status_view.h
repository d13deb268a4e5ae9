/* The two forms in which `yoke status` shows its samples. Each appends whole lines. */
#ifndef YK_CLI_STATUS_VIEW_H
#define YK_CLI_STATUS_VIEW_H

#include "cli/sample.h"

/* `width` is the terminal's, or 0 for no limit. */
void yk_status_table(const struct yk_sample *samples, size_t count, bool with_rates, size_t width,
                     struct yk_bytes *output);

/* With rates it is one line, for it is then one of a series. */
void yk_status_json(const struct yk_sample *samples, size_t count, bool with_rates,
                    struct yk_bytes *output);

#endif
