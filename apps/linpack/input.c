#include "input.h"

#include "fail.h"

#include <ctype.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { TITLE_LINES = 2, MOST_ORDER = 1000 * 1000 * 1000, MOST_GRID_SIDE = 32768 };

struct reader {
    const char *rest, *end; /* of the text, after the current line */
    const char *at, *line_end;
    int line;
    char word[1024];
    bool word_is_cut;
    char *error;
};

static bool is_line_break(char letter)
{
    return letter == '\n' || letter == '\r';
}

static void skip_spaces(struct reader *self)
{
    while (self->at < self->line_end && isspace((unsigned char)*self->at))
        self->at++;
}

/* Goes to the next line that is not blank. */
static bool next_line(struct reader *self)
{
    while (self->rest < self->end) {
        self->at = self->line_end = self->rest;
        while (self->line_end < self->end && !is_line_break(*self->line_end))
            self->line_end++;
        self->rest = self->line_end + (self->line_end < self->end);
        self->rest += self->rest < self->end && *self->line_end == '\r' && *self->rest == '\n';
        self->line++;
        skip_spaces(self);
        if (self->at < self->line_end)
            return true;
    }
    return false;
}

/* The word is empty at the end of the line, and at one of the `stops`. */
static void next_word(struct reader *self, const char *stops)
{
    size_t length = 0;
    skip_spaces(self);
    while (self->at < self->line_end && length + 1 < sizeof self->word &&
           !isspace((unsigned char)*self->at) && !strchr(stops, *self->at))
        self->word[length++] = *self->at++;
    self->word[length] = '\0';
    self->word_is_cut = length + 1 == sizeof self->word;
}

static bool is_short(struct reader *self, const char *what)
{
    snprintf(self->error, MESSAGE_SIZE,
             "HPL.dat ends after %d lines, before %s; a whole one has 31", self->line, what);
    return false;
}

static bool begin_line(struct reader *self, const char *what)
{
    do {
        if (!next_line(self))
            return is_short(self, what);
    } while (*self->at == '#');
    return true;
}

static bool read_number(struct reader *self, const char *what, int least, int most, int *number)
{
    char *end;
    next_word(self, "#!");
    long value = strtol(self->word, &end, 10);
    if (end != self->word && !*end && value >= least && value <= most) {
        *number = (int)value;
        return true;
    }
    snprintf(self->error, MESSAGE_SIZE,
             "HPL.dat, line %d: %s cannot be '%.40s'; give a whole number from %d to %d",
             self->line, what, self->word, least, most);
    return false;
}

static bool read_setting(struct reader *self, const char *what, int *number)
{
    return begin_line(self, what) && read_number(self, what, 0, INT_MAX, number);
}

static bool read_count(struct reader *self, const char *name, int *count)
{
    char what[40];
    snprintf(what, sizeof what, "the count of %ss", name);
    return begin_line(self, what) && read_number(self, what, 1, MOST_VALUES, count);
}

/* What follows the counted values is a comment. */
static bool read_items(struct reader *self, const char *name, int least, int most,
                       struct values *values)
{
    char what[40];
    snprintf(what, sizeof what, "the %ss", name);
    if (!begin_line(self, what))
        return false;
    for (int i = 0; i < values->count; i++) {
        snprintf(what, sizeof what, "%s number %d of %d", name, i + 1, values->count);
        if (!read_number(self, what, least, most, &values->items[i]))
            return false;
    }
    return true;
}

static bool read_values(struct reader *self, const char *name, int least, int most,
                        struct values *values)
{
    return read_count(self, name, &values->count) && read_items(self, name, least, most, values);
}

/* Two titles and a name come before the unit. Titles may be blank, and so the unit may be an
 * earlier line than the fourth with text. */
static bool read_head(struct reader *self, struct input *input)
{
    static const char UNIT[] = "the output device";
    bool name_is_cut = false;
    for (int seen = 0;; seen++) {
        if (!next_line(self))
            return is_short(self, UNIT);
        if (seen > TITLE_LINES ||
            (seen > 0 && self->line > TITLE_LINES + 1 && isdigit((unsigned char)*self->at)))
            break;
        next_word(self, "");
        memcpy(input->output_name, self->word, sizeof input->output_name);
        name_is_cut = self->word_is_cut;
    }
    if (name_is_cut) {
        snprintf(self->error, MESSAGE_SIZE,
                 "HPL.dat names an output file of over %zu bytes; shorten it",
                 sizeof input->output_name - 2);
        return false;
    }
    return read_number(self, UNIT, 0, INT_MAX, &input->output_unit);
}

static bool read_grids(struct reader *self, struct input *input)
{
    int mapping;
    if (!read_setting(self, "PMAP", &mapping) || !read_count(self, "grid", &input->grid_rows.count))
        return false;
    input->is_column_major = mapping == 1;
    input->grid_columns.count = input->grid_rows.count;
    return read_items(self, "P", 1, MOST_GRID_SIDE, &input->grid_rows) &&
           read_items(self, "Q", 1, MOST_GRID_SIDE, &input->grid_columns);
}

static bool read_threshold(struct reader *self, double *threshold)
{
    if (!begin_line(self, "the threshold"))
        return false;
    char *end;
    next_word(self, "#!");
    *threshold = strtod(self->word, &end);
    if (end != self->word && !*end && isfinite(*threshold))
        return true;
    snprintf(self->error, MESSAGE_SIZE,
             "HPL.dat, line %d: the threshold cannot be '%.40s'; give a number such as 16.0",
             self->line, self->word);
    return false;
}

static bool read_variants(struct reader *self, struct values *variants)
{
    static const char *const UNLISTED[] = {
        "SWAP",          "the swapping threshold", "the form of L1",
        "the form of U", "the equilibration",      "the alignment"};
    bool is_good = read_values(self, "PFACT", 0, INT_MAX, &variants[PFACTS]) &&
                   read_values(self, "NBMIN", 1, INT_MAX, &variants[NBMINS]) &&
                   read_values(self, "NDIV", 2, INT_MAX, &variants[NDIVS]) &&
                   read_values(self, "RFACT", 0, INT_MAX, &variants[RFACTS]) &&
                   read_values(self, "BCAST", 0, INT_MAX, &variants[BCASTS]) &&
                   read_values(self, "DEPTH", 0, INT_MAX, &variants[DEPTHS]);
    for (size_t i = 0; is_good && i < sizeof UNLISTED / sizeof *UNLISTED; i++)
        is_good = read_setting(self, UNLISTED[i], &(int){0});
    return is_good;
}

bool input_parse(const char *text, size_t size, struct input *input, char *error)
{
    *input = (struct input){0};
    if (size > MOST_INPUT_BYTES || memchr(text, '\0', size)) {
        snprintf(error, MESSAGE_SIZE, "HPL.dat %s",
                 size > MOST_INPUT_BYTES ? "is larger than 1 MiB; check that it is HPL's input"
                                         : "has zero bytes, as UTF-16 does; save it as UTF-8");
        return false;
    }
    size_t mark = size >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    struct reader self = {.rest = text + mark, .end = text + size, .error = error};
    return read_head(&self, input) && read_values(&self, "N", 0, MOST_ORDER, &input->orders) &&
           read_values(&self, "NB", 1, MOST_ORDER, &input->blocks) && read_grids(&self, input) &&
           read_threshold(&self, &input->threshold) && read_variants(&self, input->variants);
}
