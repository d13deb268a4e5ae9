/* The lines of a file for `ip -batch`, and the values in them. Any word may be a key in the wrong
 * place, so a message gives a word's number, and never its text. */
#ifndef IPSEC_CONFIG_LINE_H
#define IPSEC_CONFIG_LINE_H

#include "ip.h"

enum { MOST_WORDS = 100, MOST_LINE_BYTES = 4096 };

struct line {
    const char *rest, *end; /* of the file */
    int number, next_number;
    char text[MOST_LINE_BYTES], *words[MOST_WORDS];
    int count, taken;
    char *error; /* keeps the first */
};

struct line line_before(const char *text, size_t size, char *error);

/* Goes to the next line with words. Returns false at the end, or after an error. */
bool line_advance(struct line *line);

/* Always returns false. */
bool line_refuse(struct line *line, const char *format, ...) __attribute__((format(printf, 2, 3)));

bool line_has_more(const struct line *line);

/* Take the next word if it is this one in any letter case, or for the second, begins it. */
bool line_takes(struct line *line, const char *keyword);
bool line_takes_short(struct line *line, const char *keyword);

/* These take the value of the keyword before it. After an error they give zeros. */
uint32_t line_number(struct line *line, uint32_t least, uint32_t most);

/* Its place among the names, which end with NULL. */
int line_choice(struct line *line, const char *const *names, const char *cure);

/* `mask` is NULL where no prefix is allowed. The version must agree with one that is not 0. */
struct address line_address(struct line *line, uint8_t *version, struct address *mask);

/* Hexadecimal after 0x, and otherwise the text itself. Returns its bytes. */
uint32_t line_key(struct line *line, void *key, uint32_t room);

/* For a word that no rule has taken. */
void line_refuse_word(struct line *line);

#endif
