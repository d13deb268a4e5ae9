/* Finds the macros that a program's conditionals may test. It looks at every branch and every
 * definition, so one round of answers nearly always does. Names that ## puts together are found
 * later, by clang. */
#include "analyser/job.h"

#include "client/include_scan.h"

#include <string.h>

/* The preprocessor's own, alike in all of them. */
static const char BUILT_IN[] = "true false __LINE__ __FILE__ __COUNTER__ __VA_ARGS__ __VA_OPT__ "
                               "__has_include __has_include_next";

/* They look like a device's macros, and are not. */
static const char KEYWORDS[] = "__kernel __global __local __constant __private __generic "
                               "__read_only __write_only __read_write __inline __inline__ __const "
                               "__restrict __restrict__ __volatile __volatile__ __func__";
static const char DEVICE_PREFIXES[] = "__ cl_ cles_ CL_VERSION_ FP_ POCL_";

/* The macros of OpenCL C that stand for a value. Some names of the program's may pass for them. */
static const char CONSTANTS[] =
    "CHAR_BIT HUGE_VAL HUGE_VALF INFINITY MAXFLOAT MAX_WORK_DIM NAN NULL "
    "M_E M_E_F M_E_H M_PI ATOMIC_FLAG_INIT";
static const char CONSTANT_PREFIXES[] =
    "CHAR_M SCHAR_M UCHAR_M SHRT_M USHRT_M INT_M UINT_M LONG_M ULONG_M FLT_ DBL_ HALF_ CLK_ M_PI_ "
    "M_1_ M_2_ M_LN M_LOG M_SQRT";

struct scan {
    struct yk_job *job;
    /* The names that the open groups of this file have set, with NULL before each group's. */
    struct yk_strings owned;
    bool may_restore;         /* #pragma pop_macro can bring the device's definition back */
    bool pastes, hides_tests; /* in the macros that a conditional leads to */
    bool pastes_tested_names;
    bool spells; /* some macro has # or ## */
};

static struct yk_name *find(const struct scan *scan, const char *text)
{
    return yk_names_find(scan->job, yk_span_of_text(text));
}

static void note_meaning(void *context, const char *line)
{
    struct scan *scan = context;
    struct yk_job *job = scan->job;
    struct yk_span word;
    scan->spells |= strchr(line, '#') || strstr(line, "%:") || strstr(line, "?\?=");
    if (yk_names_next(&line, &word) && yk_names_is(word, "define") && yk_names_next(&line, &word))
        yk_strings_add(&yk_names_find(job, word)->meanings,
                       (const char *)yk_arena_copy(&job->arena, yk_span_of_text(line)).data);
}

static void ask(struct scan *scan, struct yk_span word, bool needs_value)
{
    struct yk_name *name = yk_names_find(scan->job, word);
    if (!name->is_option && name->owners == 0 && !yk_names_is_among(word, BUILT_IN))
        yk_names_ask(scan->job, name, needs_value);
}

static bool is_parameter(const char *meaning, struct yk_span word)
{
    const char *end = meaning[0] == '(' ? strchr(meaning, ')') : NULL;
    for (struct yk_span parameter; end && yk_names_next(&meaning, &parameter) && meaning <= end;)
        if (parameter.size == word.size && memcmp(parameter.data, word.data, word.size) == 0)
            return true;
    return false;
}

/* Appends the meanings that have yet to be read to `pending`. */
static void read_expression(struct scan *scan, const char *text, bool is_meaning,
                            struct yk_strings *pending)
{
    bool is_tested = false;
    struct yk_span word;
    scan->pastes |= strstr(text, "##") || strstr(text, "%:%:");
    for (const char *at = text; yk_names_next(&at, &word);) {
        bool is_called = at[strspn(at, " ")] == '(', was_tested = is_tested;
        is_tested = yk_names_is(word, "defined");
        scan->hides_tests |= is_tested && is_meaning;
        if (is_called && yk_names_is_among(word, "__has_include __has_include_next"))
            at += strcspn(at, ")");
        if (is_tested || (is_meaning && is_parameter(text, word)))
            continue;
        ask(scan, word, !was_tested && !is_called);
        struct yk_name *name = yk_names_find(scan->job, word);
        if (was_tested || name->visit == scan->job->visits)
            continue;
        name->visit = scan->job->visits;
        for (size_t i = 0; i < name->meanings.count; i++)
            yk_strings_add(pending, name->meanings.items[i]);
    }
}

static void read_condition(struct scan *scan, const char *text)
{
    struct yk_strings pending = {0};
    scan->job->visits++;
    scan->pastes = scan->hides_tests = false;
    read_expression(scan, text, false, &pending);
    while (pending.count > 0)
        read_expression(scan, pending.items[--pending.count], true, &pending);
    scan->pastes_tested_names |= scan->pastes && scan->hides_tests;
    free(pending.items);
}

static void leave_group(struct scan *scan)
{
    while (scan->owned.count > 0) {
        const char *text = scan->owned.items[--scan->owned.count];
        if (!text)
            return;
        find(scan, text)->owners--;
    }
}

static void read_directive(void *context, const char *line)
{
    struct scan *scan = context;
    struct yk_span directive, word;
    if (!yk_names_next(&line, &directive))
        return;
    if (yk_names_is_among(directive, "elif elifdef elifndef else endif"))
        leave_group(scan);
    if (yk_names_is_among(directive, "if ifdef ifndef elif elifdef elifndef else"))
        yk_strings_add(&scan->owned, NULL);
    if (yk_names_is_among(directive, "if elif")) {
        read_condition(scan, line);
    } else if (!yk_names_next(&line, &word)) {
        return;
    } else if (yk_names_is_among(directive, "ifdef ifndef elifdef elifndef")) {
        ask(scan, word, false);
    } else if (yk_names_is_among(directive, "define undef") && !scan->may_restore) {
        struct yk_name *name = yk_names_find(scan->job, word);
        name->owners++;
        yk_strings_add(&scan->owned, name->text);
    }
}

static bool has_prefix(struct yk_span word, const char *prefixes)
{
    for (struct yk_span prefix; yk_names_next(&prefixes, &prefix);)
        if (word.size > prefix.size && memcmp(word.data, prefix.data, prefix.size) == 0)
            return true;
    return false;
}

/* Every device has the constants, so they need no probe. */
static void note_spelled(struct scan *scan, struct yk_span word)
{
    if (has_prefix(word, DEVICE_PREFIXES) && !yk_names_is_among(word, KEYWORDS))
        ask(scan, word, true);
    if (!has_prefix(word, CONSTANT_PREFIXES) && !yk_names_is_among(word, CONSTANTS))
        return;
    struct yk_name *name = yk_names_find(scan->job, word);
    if (!name->is_constant)
        yk_strings_add(&scan->job->constants, name->text);
    name->is_constant = true;
}

/* # and ## use a name up, so that the expanded text would not show that it was needed. With its
 * value defined, such a use is an error that can be seen. */
static void ask_for_spelled(struct scan *scan, struct yk_span text)
{
    for (size_t start = 0, end = 0; start < text.size; start = ++end) {
        while (end < text.size && yk_include_is_word((char)text.data[end]))
            end++;
        struct yk_span word = {text.data + start, end - start};
        size_t next = end;
        while (next < text.size && text.data[next] == ' ')
            next++;
        if (next == text.size || text.data[next] != '(')
            note_spelled(scan, word);
    }
}

static struct yk_span text_at(const struct yk_build_request *sources, size_t place)
{
    if (place < sources->file_count)
        return sources->files[place].text;
    place -= sources->file_count;
    return place < sources->header_count ? sources->headers[place].text : sources->text;
}

static bool mentions(struct yk_span text, const char *word)
{
    return text.size > 0 && memmem(text.data, text.size, word, strlen(word));
}

bool yk_job_scan_conditionals(struct yk_job *job)
{
    const struct yk_build_request *sources = &job->inquiry.sources;
    size_t count = (size_t)sources->file_count + sources->header_count + 1;
    struct scan scan = {.job = job};
    for (size_t i = 0; i < count; i++) {
        struct yk_span text = text_at(sources, i);
        if (mentions(text, "?\?/\n") || mentions(text, "?\?/\r"))
            return yk_job_refuse(job, "a trigraph joins two lines, which not all drivers allow");
        scan.may_restore |= mentions(text, "pop_macro");
        yk_include_scan_lines(text, note_meaning, &scan);
    }
    job->must_stay_whole |= scan.may_restore;
    for (size_t i = 0; i < count; i++) {
        yk_include_scan_lines(text_at(sources, i), read_directive, &scan);
        while (scan.owned.count > 0)
            leave_group(&scan);
        if (scan.spells)
            ask_for_spelled(&scan, text_at(sources, i));
    }
    free(scan.owned.items);
    return !scan.pastes_tested_names ||
           yk_job_refuse(job, "a conditional may test a macro whose name ## puts together");
}
