#include "progress.h"

#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

static bool is_line_open;
static size_t tenths_shown;

void progress_show(const char *activity, size_t rows_done, size_t rows)
{
    size_t percent = 100 * rows_done / rows;
    bool is_terminal = isatty(STDERR_FILENO);
    if (!is_terminal && percent / 10 == tenths_shown)
        return;
    tenths_shown = percent / 10;
    is_line_open = is_terminal && rows_done < rows;
    fprintf(stderr, "%syoke-ocean: %s, %zu of %zu rows (%zu%%)%s", is_terminal ? "\r" : "",
            activity, rows_done, rows, percent, is_line_open ? "" : "\n");
}

void progress_end_line(void)
{
    if (is_line_open)
        fputc('\n', stderr);
    is_line_open = false;
}
