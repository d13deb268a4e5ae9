/* Runs the preprocessor over the sources, laid out as a node lays them out for its driver. */
#include "analyser/job.h"

#include "node/include_tree.h"
#include "study/probe.h"

#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define UNDEFINED_BEFORE "warning: '"
#define UNDEFINED_AFTER "' is not defined, evaluates to 0"

/* What `yoke analyze` takes a device to have. */
#define NO_DEVICE_EXTENSIONS                                                                       \
    "-cl-ext=-all,+cl_khr_fp64,+__opencl_c_fp64,+cl_khr_byte_addressable_store,"                   \
    "+cl_khr_global_int32_base_atomics,+cl_khr_global_int32_extended_atomics,"                     \
    "+cl_khr_local_int32_base_atomics,+cl_khr_local_int32_extended_atomics,"                       \
    "+cl_khr_int64_base_atomics,+cl_khr_int64_extended_atomics"
#define NO_DEVICE_VERSION "-D__OPENCL_VERSION__=300"

static char *string_of(struct yk_job *job, struct yk_span span)
{
    return (char *)yk_arena_copy(&job->arena, span).data;
}

static const char *headers_folder(struct yk_job *job)
{
    return yk_write_string(&job->arena, "%s/headers", job->folder);
}

static bool enter(struct yk_job *job, const struct yk_named_text *texts, uint32_t count,
                  const char *start, char *folder)
{
    static struct yk_include_tree *tree;
    struct yk_sources sources = {.folder = folder, .file_count = count};
    struct yk_error error;
    sources.files = yk_arena_take(&job->arena, count, sizeof *sources.files);
    for (uint32_t i = 0; i < count; i++) {
        const char *path =
            yk_write_string(&job->arena, "%s%s", start, string_of(job, texts[i].name));
        sources.files[i] = (struct yk_source_file){(char *)path, (uint8_t *)texts[i].text.data,
                                                   texts[i].text.size};
    }
    if (yk_include_tree_enter(&sources, &tree, &error) == YK_OK)
        return true;
    return yk_job_give_up(job, YK_REPLY_MISHAP, yk_write_string(&job->arena, "%s", error.text));
}

/* The mirrors lie in the job's folder, and go with it. */
bool yk_job_enter_sources(struct yk_job *job)
{
    const struct yk_build_request *sources = &job->inquiry.sources;
    char mirror[PATH_MAX];
    setenv("TMPDIR", job->folder, 1);
    mkdir(yk_write_string(&job->arena, "%s/source", job->folder), 0700);
    if (sources->header_count > 0) {
        if (!enter(job, sources->headers, sources->header_count, "/", NULL))
            return false;
        if (!getcwd(mirror, sizeof mirror) || symlink(mirror, headers_folder(job)) != 0)
            return yk_job_give_up(job, YK_REPLY_MISHAP, "cannot make a link; check TMPDIR");
    }
    return enter(job, sources->files, sources->file_count, "",
                 sources->folder.size ? string_of(job, sources->folder) : NULL);
}

static void add_searches(struct yk_job *job, bool starts_here, struct yk_strings *arguments)
{
    if (starts_here)
        yk_strings_add(arguments, "-I.");
    if (job->inquiry.sources.header_count > 0)
        yk_strings_add(arguments, yk_write_string(&job->arena, "-I%s", headers_folder(job)));
    for (size_t i = 0; i < job->searches.count; i++)
        yk_strings_add(arguments, job->searches.items[i]);
    yk_strings_add(arguments, "-I.");
}

static struct yk_span join_source(struct yk_job *job, struct yk_bytes *prelude)
{
    static const char BOM[] = "\xef\xbb\xbf";
    struct yk_span text = job->inquiry.sources.text;
    size_t skipped =
        text.size >= strlen(BOM) && !memcmp(text.data, BOM, strlen(BOM)) ? strlen(BOM) : 0;
    for (size_t i = 0; i < job->defines.count; i++)
        yk_write(prelude, "#define %s\n", job->defines.items[i]);
    yk_write(prelude, "#line 1 \"" YK_JOB_SOURCE_NAME "\"\n");
    yk_bytes_append(prelude, text.data + skipped, text.size - skipped);
    return yk_write_end(prelude, &job->arena);
}

static bool run_preprocessor(struct yk_job *job, bool starts_here, struct yk_clang_run *run)
{
    static const char *const FLAGS[] = {"-E",
                                        "-dD",
                                        "-undef",
                                        "-nostdinc",
                                        "-cl-no-stdinc",
                                        "-Xclang",
                                        "-cl-ext=-all",
                                        "-Wno-everything",
                                        "-Wundef",
                                        "-Wsystem-headers",
                                        "-ferror-limit=0"};
    struct yk_strings arguments = {0};
    struct yk_bytes prelude = {0};
    for (size_t i = 0; i < YK_COUNT_OF(FLAGS); i++)
        yk_strings_add(&arguments, FLAGS[i]);
    add_searches(job, starts_here, &arguments);
    yk_expand_write_prelude(job, &prelude);
    return yk_clang_run(job, &arguments, join_source(job, &prelude), run);
}

/* Those that the scan of the conditionals could not see, since ## made them. */
static void ask_for_undefined(struct yk_job *job, const char *messages)
{
    struct yk_span word;
    for (const char *at = messages; (at = strstr(at, UNDEFINED_BEFORE));) {
        at += strlen(UNDEFINED_BEFORE);
        if (!yk_names_next(&at, &word) ||
            strncmp(at, UNDEFINED_AFTER, strlen(UNDEFINED_AFTER)) != 0)
            continue;
        yk_names_ask(job, yk_names_find(job, yk_expand_unmark(word)), true);
    }
}

static struct yk_span base_name(const struct yk_build_request *sources, size_t place)
{
    struct yk_span path = place < sources->file_count
                              ? sources->files[place].name
                              : sources->headers[place - sources->file_count].name;
    const uint8_t *slash = path.size ? memrchr(path.data, '/', path.size) : NULL;
    return slash ? (struct yk_span){slash + 1, path.size - (size_t)(slash + 1 - path.data)} : path;
}

static bool has_namesakes(struct yk_job *job)
{
    const struct yk_build_request *sources = &job->inquiry.sources;
    job->visits++;
    for (size_t i = 0; i < (size_t)sources->file_count + sources->header_count; i++) {
        struct yk_span text = base_name(sources, i);
        struct yk_name *name = text.size ? yk_names_find(job, text) : NULL;
        if (name && name->visit == job->visits)
            return true;
        if (name)
            name->visit = job->visits;
    }
    return false;
}

static const char *skip_line_markers(const char *at)
{
    while (at[0] == '#' && at[1] == ' ')
        at = strchrnul(at, '\n') + (strchr(at, '\n') != NULL);
    return at;
}

static bool read_alike(const char *a, const char *b)
{
    for (;;) {
        a = skip_line_markers(a), b = skip_line_markers(b);
        size_t size = strcspn(a, "\n");
        if (strncmp(a, b, size + 1) != 0 || !a[size])
            return strcmp(a, b) == 0;
        a += size + 1, b += size + 1;
    }
}

bool yk_job_preprocess(struct yk_job *job, const char **output)
{
    struct yk_clang_run run, other;
    if (!run_preprocessor(job, false, &run))
        return false;
    *output = (const char *)run.output.data;
    ask_for_undefined(job, run.messages);
    if (job->has_open_questions)
        return true;
    if (!run.has_succeeded)
        return yk_clang_refuse(job, run.messages);
    /* Drivers differ in whether the working folder comes before those of -I. */
    if (job->inquiry.has_no_device || !has_namesakes(job))
        return true;
    return run_preprocessor(job, true, &other) &&
           (read_alike(*output, (const char *)other.output.data) ||
            yk_job_refuse(job, "the working folder and another have a header of the same name, and "
                               "drivers differ in which they read; rename one"));
}

bool yk_job_answer_for_no_device(struct yk_job *job)
{
    static const char *const FLAGS[] = {"-E", "-P", "-Xclang", (NO_DEVICE_EXTENSIONS),
                                        NO_DEVICE_VERSION};
    struct yk_strings arguments = {0};
    struct yk_bytes source = {0};
    struct yk_clang_run run;
    for (size_t i = 0; i < YK_COUNT_OF(FLAGS); i++)
        yk_strings_add(&arguments, FLAGS[i]);
    yk_probe_write(job->reply.macros, &source);
    if (!yk_clang_run(job, &arguments, yk_write_end(&source, &job->arena), &run))
        return false;
    for (const char *at = (const char *)run.output.data; (at = strstr(at, YK_PROBE_PREFIX)); at++)
        yk_probe_hear(job->reply.macros, at);
    return run.has_succeeded ||
           yk_job_refuse(job, "the program needs an integer of a predefined macro that is none");
}

void yk_job_explain(struct yk_job *job)
{
    struct yk_strings arguments = {0};
    struct yk_bytes prelude = {0};
    struct yk_clang_run run;
    yk_strings_add(&arguments, "-fsyntax-only");
    yk_strings_add(&arguments, "-w");
    add_searches(job, false, &arguments);
    for (uint32_t i = 0; i < job->inquiry.macros.count; i++) {
        const struct yk_macro *macro = &job->inquiry.macros.items[i];
        if (!macro->is_defined)
            yk_write(&prelude, "#undef %s\n", macro->name);
    }
    yk_strings_add(&arguments, NO_DEVICE_VERSION);
    if (yk_clang_run(job, &arguments, join_source(job, &prelude), &run) && !run.has_succeeded)
        job->reply.text = run.messages;
}
