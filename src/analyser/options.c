/* A build's options are the user's text, and drivers take flags that clang does not. So none is
 * passed on as it is: each is understood and written anew, or known not to matter, or refused. */
#include "analyser/job.h"

#include "base/text.h"
#include "client/include_options.h"

#include <string.h>

static const char STANDARDS[] =
    "-cl-std=CL1.0 -cl-std=CL1.1 -cl-std=CL1.2 -cl-std=CL2.0 -cl-std=CL3.0";

/* These change the code that is made, and at most the predefined macros, which a probe shows. */
static const char HARMLESS[] =
    "-cl-denorms-are-zero -cl-fp32-correctly-rounded-divide-sqrt -cl-opt-disable "
    "-cl-strict-aliasing -cl-uniform-work-group-size -cl-no-subgroup-ifp -cl-mad-enable "
    "-cl-no-signed-zeros -cl-unsafe-math-optimizations -cl-finite-math-only "
    "-cl-fast-relaxed-math -cl-kernel-arg-info -cl-single-precision-constant -g -w -O -O0 -O1 -O2 "
    "-O3 -O4 -O5 -fno-bin-source -fno-bin-llvmir -fno-bin-amdil -save-temps";
static const char *const HARMLESS_STARTS[] = {"-cl-nv-", "-nv-", "-cl-intel-", "-cl-arm-", "-W"};

/* PoCL's headers define these names as macros, which then beat -D. */
static const char RENAMED[] = "cos sin tan exp exp2 exp10 log log2 log10 pow powr rsqrt sqrt mad "
                              "fma min max abs length distance normalize mul24 mad24";

/* As PoCL reads them, double quotes only hold words together, and single ones stay. */
static bool read_define(struct yk_job *job, const char *value)
{
    char *line = yk_arena_take(&job->arena, strlen(value) + sizeof " 1", 1), *end = line;
    bool has_value = false;
    for (const char *at = value; *at; at++) {
        if (at[0] == '\\' && (at[1] == '"' || at[1] == ' '))
            *end++ = *++at;
        else if (yk_text_is_space(*at) || (*at == '=' && !has_value))
            *end++ = ' ';
        else if (*at != '"')
            *end++ = *at;
        has_value |= *at == '=';
    }
    if (!has_value)
        memcpy(end, " 1", sizeof " 1");
    const char *rest = line = yk_text_trim(line);
    struct yk_span text;
    if (!yk_names_next(&rest, &text) || text.data != (const uint8_t *)line ||
        line[strlen(line) - 1] == '\\' || strstr(line, "/*"))
        return yk_job_refuse(
            job, yk_write_string(&job->arena, "the option -D%.80s defines no macro", value));
    struct yk_name *name = yk_names_find(job, text);
    name->is_option = true;
    yk_strings_add(&name->meanings, rest);
    yk_strings_add(&job->defines, line);
    job->must_stay_whole |= yk_names_is_among(text, RENAMED);
    return true;
}

/* Joined to its flag and begun with a folder, no path can be read as "@file", "-" or "=". */
static void read_path(struct yk_job *job, const char *options,
                      const struct yk_include_option *option)
{
    char *path = yk_include_option_path(options, option);
    yk_strings_add(&job->searches,
                   yk_write_string(&job->arena, "-I%s%s", path[0] == '/' ? "" : "./", path));
    free(path);
}

static bool is_harmless(const char *flag)
{
    for (size_t i = 0; i < YK_COUNT_OF(HARMLESS_STARTS); i++)
        if (strncmp(flag, HARMLESS_STARTS[i], strlen(HARMLESS_STARTS[i])) == 0)
            return !strchr(flag, ','); /* -Wp, passes any other on */
    return yk_names_is_among(yk_span_of_text(flag), HARMLESS);
}

static bool read_flags(struct yk_job *job, char *options)
{
    static const char GAPS[] = YK_TEXT_SPACES "\"'";
    char *rest;
    const char *before = "";
    for (const char *flag = strtok_r(options, GAPS, &rest); flag;
         before = flag, flag = strtok_r(NULL, GAPS, &rest)) {
        /* As in "-cl-nv-maxrregcount 32" and "-cl-nv-arch sm_80". */
        bool is_value = flag[0] != '-' && strncmp(before, "-cl-nv-", strlen("-cl-nv-")) == 0;
        if (yk_names_is_among(yk_span_of_text(flag), "-D -I") || strcmp(flag, "-Werror") == 0)
            continue;
        if (yk_names_is_among(yk_span_of_text(flag), STANDARDS))
            job->standard = flag;
        else if (!is_value && !is_harmless(flag))
            return yk_job_refuse(
                job,
                yk_write_string(&job->arena, "the analysis does not know the option %.80s", flag));
        job->has_float_constants |= strcmp(flag, "-cl-single-precision-constant") == 0;
        yk_write(&job->flags, "%s%s", yk_bytes_size(&job->flags) ? " " : "", flag);
    }
    return true;
}

bool yk_job_read_options(struct yk_job *job)
{
    const char *options =
        (const char *)yk_arena_copy(&job->arena, job->inquiry.sources.options).data;
    char *flags = (char *)yk_arena_copy(&job->arena, job->inquiry.sources.options).data;
    struct yk_include_option option;
    for (size_t cursor = 0; yk_include_option_next(options, &cursor, &option);) {
        struct yk_span value = {(const uint8_t *)options + option.start, option.end - option.start};
        memset(flags + option.start, ' ', value.size);
        if (option.kind == YK_INCLUDE_OPTION_FOLDER)
            read_path(job, options, &option);
        else if (option.kind == YK_INCLUDE_OPTION_DEFINE &&
                 !read_define(job, (const char *)yk_arena_copy(&job->arena, value).data))
            return false;
    }
    return read_flags(job, flags);
}
