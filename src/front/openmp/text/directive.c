#include "front/openmp/text/directive.h"

#include "base/alloc.h"
#include "base/text.h"

static const struct {
    const char *names;
    unsigned words;
} CONSTRUCTS[] = {
    {"parallel", YK_OMP_PARALLEL},
    {"for loop", YK_OMP_FOR},
    {"target", YK_OMP_TARGET},
    {"teams", YK_OMP_TEAMS},
    {"distribute", YK_OMP_DISTRIBUTE},
    {"simd", YK_OMP_SIMD},
    {"data", YK_OMP_DATA},
    {"enter", YK_OMP_ENTER | YK_OMP_STANDS_ALONE},
    {"exit", YK_OMP_EXIT | YK_OMP_STANDS_ALONE},
    {"update", YK_OMP_UPDATE | YK_OMP_STANDS_ALONE},
    {"atomic", YK_OMP_ATOMIC},
    {"single master", YK_OMP_SINGLE},
    {"barrier", YK_OMP_BARRIER | YK_OMP_STANDS_ALONE},
    {"sections masked taskloop", YK_OMP_OTHER},
};

#define LONE_DIRECTIVES                                                                            \
    "flush taskwait taskyield declare begin end threadprivate cancel cancellation requires scan "  \
    "depobj error nothing allocate"

static const char *skip_spaces(const char *at)
{
    return at + strspn(at, YK_TEXT_SPACES);
}

static const char *skip_word(const char *at)
{
    while (*at == '_' || *at == '$' || (unsigned char)*at > '~' || (*at >= '0' && *at <= '9') ||
           (yk_text_lower(*at) >= 'a' && yk_text_lower(*at) <= 'z'))
        at++;
    return at;
}

/* The first of `stops` that is outside brackets and quotes, or the end. A colon that ends a `?`
 * does not count. */
static const char *find_outside(const char *at, const char *stops)
{
    size_t depth = 0, questions = 0;
    for (char quote = 0; *at; at++) {
        if (quote) {
            if (*at == '\\' && at[1])
                at++;
            else if (*at == quote)
                quote = 0;
        } else if (!depth && questions && *at == ':') {
            questions--;
        } else if (!depth && strchr(stops, *at)) {
            break;
        } else if (*at == '"' || *at == '\'') {
            quote = *at;
        } else {
            questions += !depth && *at == '?';
            depth += strchr("([{", *at) != NULL;
            depth -= depth && strchr(")]}", *at);
        }
    }
    return at;
}

static unsigned words_of(const char *word)
{
    for (size_t i = 0; i < YK_COUNT_OF(CONSTRUCTS); i++)
        if (yk_cc_is_among(word, CONSTRUCTS[i].names))
            return CONSTRUCTS[i].words;
    return 0;
}

static const char *read_name(struct yk_directive *directive, const char *start)
{
    const char *at = start;
    for (unsigned words; !(directive->words & YK_OMP_ATOMIC); at = skip_spaces(skip_word(at))) {
        if (!(words = words_of(yk_cc_trimmed(at, skip_word(at)))))
            break;
        directive->words |= words;
    }
    if (directive->words) {
        directive->name = yk_cc_trimmed(start, at);
        return at;
    }
    /* Its name is read as a clause too, for the sake of threadprivate's list. */
    directive->name = yk_cc_trimmed(at, skip_word(at));
    directive->words = YK_OMP_OTHER;
    if (yk_cc_is_among(directive->name, LONE_DIRECTIVES))
        directive->words |= YK_OMP_STANDS_ALONE;
    return at;
}

static void read_clauses(struct yk_directive *directive, const char *at)
{
    for (struct yk_clause **link = &directive->clauses; *at; link = &(*link)->next) {
        const char *end = skip_word(at), *open = skip_spaces(end);
        const char *close = *open == '(' ? find_outside(open + 1, ")") : NULL;
        if (end == at || (close && !*close)) {
            directive->is_malformed = true;
            return;
        }
        YK_CC_NEW(*link)->name = yk_cc_trimmed(at, end);
        (*link)->argument = close ? yk_cc_trimmed(open + 1, close) : "";
        at = close ? close + 1 : end;
        at += strspn(at, YK_TEXT_SPACES ",");
    }
}

struct yk_directive *yk_directive_parse(const char *text)
{
    text = skip_spaces(text);
    const char *family = yk_cc_trimmed(text, skip_word(text)), *at = skip_spaces(skip_word(text));
    bool is_own = yk_text_is_name(family, "yoke");
    if (!is_own && !yk_cc_equal(family, "omp"))
        return NULL;
    struct yk_directive *directive;
    *YK_CC_NEW(directive) =
        (struct yk_directive){.words = is_own ? YK_OMP_YOKE : 0, .name = family};
    read_clauses(directive, is_own ? at : read_name(directive, at));
    return directive;
}

const struct yk_clause *yk_clause_find(const struct yk_clause *clauses, const char *name)
{
    while (clauses && !yk_cc_equal(clauses->name, name))
        clauses = clauses->next;
    return clauses;
}

static struct yk_strings split(const char *text, const char *stops)
{
    struct yk_strings items = {0};
    for (const char *end; *text; text = *end ? end + 1 : end) {
        const char *item = yk_cc_trimmed(text, end = find_outside(text, stops));
        if (*item)
            yk_strings_add(&items, item);
    }
    return items;
}

struct yk_operands yk_operands_of(const struct yk_clause *clause)
{
    const char *colon = find_outside(clause->argument, ":");
    return (struct yk_operands){split(*colon ? yk_cc_trimmed(clause->argument, colon) : "", ", "),
                                split(*colon ? colon + 1 : clause->argument, ",")};
}

struct yk_section yk_section_of(const char *item)
{
    struct yk_section section = {.variable = yk_cc_trimmed(item, skip_word(item))};
    struct yk_writer first = {0}, last = {0}, is_empty = {0};
    for (const char *at = item; *at;) {
        const char *open = find_outside(at, "["),
                   *close = *open ? find_outside(open + 1, "]") : open;
        const char *colon = *close ? find_outside(open + 1, ":]") : close;
        const char *next = *close ? close + 1 : close;
        size_t plain = (size_t)((*colon == ':' ? open : next) - at);
        yk_writer_put(&first, at, plain);
        yk_writer_put(&last, at, plain);
        at = next;
        if (*colon != ':')
            continue;
        const char *array = yk_cc_format("%s", yk_writer_text(&first));
        const char *lower = yk_cc_trimmed(open + 1, colon),
                   *length = yk_cc_trimmed(colon + 1, close);
        lower = *lower ? lower : "0";
        if (!*length)
            length = yk_cc_format("sizeof %s / sizeof %s[0] - (%s)", array, array, lower);
        yk_writer_add(&is_empty, "%s(long)(%s) <= 0", section.base ? " || " : "", length);
        yk_writer_add(&first, "[%s]", lower);
        yk_writer_add(&last, "[(%s) + (%s) - 1]", lower, length);
        section.base = section.base ? section.base : array;
    }
    section.start = yk_cc_format("(const void *)&%s", yk_writer_text(&first));
    section.end = yk_cc_format("(const void *)(&%s + 1)", yk_writer_text(&last));
    if (section.base)
        section.end = yk_cc_format("%s ? 0 : %s", yk_writer_text(&is_empty), section.end);
    return section;
}
