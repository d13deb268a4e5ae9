/* Makes the expanded text of what the preprocessor gives.
 *
 * A conditional needs the value of a device's macro, but the code should keep its name, as only the
 * driver knows its type. So __OPENCL_VERSION__ is defined as (300+MARK__OPENCL_VERSION__), where
 * #if reads the mark as 0, and each such sum in the output is turned back into the name. */
#include "analyser/job.h"

#include <inttypes.h>
#include <string.h>

#define START "#pragma yoke_program\n"

/* What clang has even with -undef. */
static const char CLANGS_OWN[] =
    "CL_VERSION_1_0 CL_VERSION_1_1 CL_VERSION_1_2 CL_VERSION_2_0 CL_VERSION_3_0 __ENDIAN_LITTLE__ "
    "__OPENCL_C_VERSION__ __STDC_HOSTED__ __STDC_UTF_16__ __STDC_UTF_32__ __STDC_VERSION__ "
    "__STDC__ "
    "__opencl_c_int64 __has_builtin __has_constexpr_builtin __has_attribute __has_c_attribute "
    "__has_declspec_attribute __has_feature __has_extension __has_warning __is_identifier "
    "__is_target_arch __is_target_vendor __is_target_os __is_target_environment";

/* What the divisible form adds, and an option could define. */
static const char ADDED_WORDS[] =
    "void char int uint ulong ulong8 size_t return volatile __global s0 s1 s2 s3 s4 get_global_id "
    "get_group_id get_num_groups get_global_size get_global_offset";

/* Their values depend on how the text is laid out, or on a function's parameters. */
static const char SELF_REFERENCES[] = "__builtin_LINE __builtin_COLUMN __PRETTY_FUNCTION__";

/* They can tell `int *` from `private int *`. Whether those are one type depends on the version of
 * the language that the driver chooses, and on its features. */
static const char TYPE_TESTS[] = "_Generic __builtin_types_compatible_p";

struct expansion {
    struct yk_job *job;
    struct yk_bytes text;
    unsigned long line; /* of the source, that the next line stands for */
};

static const char *after_line(const char *at)
{
    at = strchrnul(at, '\n');
    return at + (*at == '\n');
}

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

/* Spelled so that the least value needs no literal that is too large. */
static void write_value(struct yk_bytes *text, const struct yk_macro *macro)
{
    if (macro->is_unsigned || macro->value <= INT64_MAX)
        yk_write(text, "%" PRIu64 "%s", macro->value, macro->is_unsigned ? "u" : "");
    else
        yk_write(text, "-%" PRIu64 "-1", ~macro->value);
}

/* A mark alone is turned back into the name too, but cannot be pasted, and shows in a string. */
static void mark_constants(struct yk_job *job, struct yk_bytes *source)
{
    for (size_t i = 0; i < job->constants.count; i++) {
        const char *name = job->constants.items[i];
        const struct yk_macro *answer = yk_names_find(job, yk_span_of_text(name))->answer;
        if (!answer || (answer->is_defined && !answer->needs_value))
            yk_write(source, "#undef %s\n#define %s (" YK_EXPAND_MARK "%s)\n", name, name, name);
    }
}

void yk_expand_write_prelude(struct yk_job *job, struct yk_bytes *source)
{
    struct yk_span word;
    for (const char *at = CLANGS_OWN; yk_names_next(&at, &word);)
        yk_write(source, "#undef %.*s\n", (int)word.size, word.data);
    for (uint32_t i = 0; i < job->inquiry.macros.count; i++) {
        const struct yk_macro *macro = &job->inquiry.macros.items[i];
        yk_write(source, "#undef %s\n", macro->name);
        if (macro->is_defined && !macro->needs_value)
            yk_write(source, "#define %s %s\n", macro->name, macro->name);
        if (!macro->is_defined || !macro->needs_value)
            continue;
        yk_write(source, "#define %s (", macro->name);
        write_value(source, macro);
        yk_write(source, "+" YK_EXPAND_MARK "%s)\n", macro->name);
    }
    mark_constants(job, source);
    yk_write(source, START);
}

static bool is_mark(struct yk_span word)
{
    return starts_with((const char *)word.data, YK_EXPAND_MARK);
}

struct yk_span yk_expand_unmark(struct yk_span word)
{
    size_t skipped = is_mark(word) ? strlen(YK_EXPAND_MARK) : 0;
    return (struct yk_span){word.data + skipped, word.size - skipped};
}

static void note_words(struct yk_job *job, const char *line)
{
    for (struct yk_span word; yk_names_next(&line, &word);)
        yk_names_find(job, yk_expand_unmark(word))->is_in_code = true;
}

static void copy_line(struct expansion *expansion, const char *line)
{
    const char *copied = line, *at = line;
    for (struct yk_span word; yk_names_next(&at, &word);) {
        const char *start = (const char *)word.data;
        const char *opener = is_mark(word) ? memrchr(copied, '(', (size_t)(start - copied)) : NULL;
        if (!opener || *at != ')')
            continue;
        yk_write(&expansion->text, "%.*s %.*s ", (int)(opener - copied), copied,
                 (int)(word.size - strlen(YK_EXPAND_MARK)), start + strlen(YK_EXPAND_MARK));
        copied = ++at;
    }
    yk_write(&expansion->text, "%.*s\n", (int)(at - copied), copied);
}

/* The program's macro is gone, but it must still hide the driver's or an option's. */
static void read_macro_line(struct expansion *expansion, const char *line)
{
    struct yk_span directive, word;
    if (yk_names_next(&line, &directive) && yk_names_next(&line, &word)) {
        struct yk_name *name = yk_names_find(expansion->job, word);
        bool defines = yk_names_is(directive, "define");
        name->meaning = defines ? line : NULL;
        if (name->is_in_code || !defines)
            yk_write(&expansion->text, "#undef %s", name->text);
    }
    yk_write(&expansion->text, "\n");
}

static void find_macros(struct yk_job *job, const char *text, struct yk_strings *found)
{
    for (struct yk_span word; yk_names_next(&text, &word);) {
        struct yk_name *name = yk_names_find(job, word);
        if (name->meaning && name->visit != job->visits)
            yk_strings_add(found, name->text);
        name->visit = job->visits;
    }
}

static const char *meaning_of(struct yk_job *job, const char *name)
{
    return yk_names_find(job, yk_span_of_text(name))->meaning;
}

/* The preprocessor leaves "#pragma unroll N" as it is, so its macros come back for that line. */
static void copy_pragma(struct expansion *expansion, const char *line)
{
    struct yk_job *job = expansion->job;
    struct yk_strings used = {0};
    job->visits++;
    if (!starts_with(line, "#pragma OPENCL ") && !starts_with(line, "#pragma STDC "))
        find_macros(job, line + strlen("#pragma"), &used);
    for (size_t i = 0; i < used.count; i++) {
        const char *name = used.items[i], *meaning = meaning_of(job, name);
        yk_write(&expansion->text, "#undef %s\n#define %s%.*s\n", name, name,
                 (int)strcspn(meaning, "\n"), meaning);
        find_macros(job, meaning, &used);
    }
    copy_line(expansion, line);
    for (size_t i = 0; i < used.count; i++)
        yk_write(&expansion->text, "#undef %s\n", used.items[i]);
    if (used.count > 0)
        yk_write(&expansion->text, "#line %lu\n", expansion->line + 1);
    free(used.items);
}

static void read_line(struct expansion *expansion, const char *line)
{
    if (starts_with(line, "#define ") || starts_with(line, "#undef "))
        read_macro_line(expansion, line);
    else if (starts_with(line, "#pragma "))
        copy_pragma(expansion, line);
    else
        copy_line(expansion, line);
    expansion->line = starts_with(line, "# ") ? strtoul(line + 2, NULL, 10) : expansion->line + 1;
}

bool yk_expand_varies(const char *name)
{
    return (name[0] == '_' && strcmp(name, "__kernel_exec") != 0) || starts_with(name, "cl_") ||
           starts_with(name, "cles_") || starts_with(name, "FP_");
}

/* In the code, clang must read the device's macros as the device does. */
static void write_heading(struct yk_job *job, struct yk_bytes *text)
{
    for (uint32_t i = 0; i < job->inquiry.macros.count; i++) {
        const struct yk_macro *macro = &job->inquiry.macros.items[i];
        if (!yk_names_find(job, yk_span_of_text(macro->name))->is_in_code)
            continue;
        if (!macro->is_defined || (macro->needs_value && yk_expand_varies(macro->name)))
            yk_write(text, "#undef %s\n", macro->name);
        if (!macro->is_defined || !macro->needs_value)
            continue;
        yk_write(text, "#ifndef %s\n#define %s (", macro->name, macro->name);
        write_value(text, macro);
        yk_write(text, ")\n#endif\n");
    }
}

static bool check_absence(struct yk_job *job, const char *names, const char *reason)
{
    struct yk_span word;
    for (const char *at = names; yk_names_next(&at, &word);) {
        const struct yk_name *name = yk_names_find(job, word);
        if (name->is_in_code)
            return yk_job_refuse(
                job, yk_write_string(&job->arena, "the program uses %s, %s", name->text, reason));
    }
    return true;
}

bool yk_expand(struct yk_job *job, const char *preprocessed)
{
    const char *start = strstr(preprocessed, START);
    if (!start)
        return yk_job_give_up(
            job, YK_REPLY_ABSENT,
            yk_write_string(&job->arena, "%.200s is not clang 16; install clang-16", job->clang));
    start += strlen(START);
    note_words(job, ADDED_WORDS);
    for (const char *line = start; *line; line = after_line(line))
        if (line[0] != '#')
            note_words(job, line);
    if (!check_absence(job, SELF_REFERENCES, "which a rewritten text would change") ||
        !check_absence(job, TYPE_TESTS, "and drivers differ in the types of pointers"))
        return false;
    struct expansion expansion = {.job = job};
    write_heading(job, &expansion.text);
    job->expanded_start = yk_bytes_size(&expansion.text);
    for (const char *line = start; *line; line = after_line(line))
        read_line(&expansion, line);
    job->expanded = yk_write_end(&expansion.text, &job->arena);
    return !strstr((const char *)job->expanded.data, YK_EXPAND_MARK) ||
           yk_job_refuse(job, "the program makes a string of one of the device's macros");
}
