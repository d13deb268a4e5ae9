/* The order of the steps. */
#include "analyser/job.h"

#include "analyser/unit.h"
#include "footprint/codec.h"
#include "kernel/kernel.h"

#include <string.h>

#define OTHER_VERSION "yoke needs clang 16"

static int compare_strings(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static void take_answers(struct yk_job *job)
{
    for (uint32_t i = 0; i < job->inquiry.macros.count; i++) {
        const struct yk_macro *macro = &job->inquiry.macros.items[i];
        struct yk_name *name = yk_names_find(job, yk_span_of_text(macro->name));
        name->answer = NULL;
        yk_names_ask(job, name, macro->needs_value);
        name->answer = macro;
    }
    job->has_open_questions = false;
    job->reply = (struct yk_reply){.kind = YK_REPLY_ANALYSIS, .macros = job->inquiry.macros};
}

/* In order, so that programs which test the same macros share a probe. */
static bool put_questions(struct yk_job *job)
{
    if (job->asked.count > YK_INQUIRY_MAX_MACROS)
        return yk_job_refuse(job, "the program tests too many macros");
    qsort(job->asked.items, job->asked.count, sizeof *job->asked.items, compare_strings);
    struct yk_macros macros = {(uint32_t)job->asked.count,
                               yk_arena_take(&job->arena, job->asked.count, sizeof *macros.items)};
    for (uint32_t i = 0; i < macros.count; i++) {
        const struct yk_name *name = yk_names_find(job, yk_span_of_text(job->asked.items[i]));
        macros.items[i] = (struct yk_macro){.name = name->text, .needs_value = name->needs_value};
    }
    struct yk_span flags = yk_arena_copy(&job->arena, yk_bytes_span(&job->flags));
    job->reply = (struct yk_reply){
        .kind = YK_REPLY_QUESTIONS, .text = (const char *)flags.data, .macros = macros};
    return true;
}

/* With no -cl-std the specification has OpenCL C 1.2, but PoCL takes 3.0. Fewer errors decide. */
static bool parse(struct yk_job *job, struct yk_unit *unit)
{
    struct yk_unit newer;
    if (!yk_unit_parse(job, job->expanded, unit))
        return false;
    if (!unit->error || job->standard)
        return true;
    job->standard = "-cl-std=CL3.0";
    if (!yk_unit_parse(job, job->expanded, &newer))
        return false;
    if (clang_getNumDiagnostics(newer.tree) >= clang_getNumDiagnostics(unit->tree))
        job->standard = NULL;
    else
        *unit = newer;
    return true;
}

static bool analyse(struct yk_job *job)
{
    static const char *const FLAGS[] = {"-w", YK_KERNEL_CLANG_FLAGS};
    struct yk_strings arguments = {0};
    struct yk_bytes source = {0};
    struct yk_clang_run run;
    for (size_t i = 0; i < YK_COUNT_OF(FLAGS); i++)
        yk_strings_add(&arguments, FLAGS[i]);
    yk_write(&source, "#if __clang_major__ != 16\n#error " OTHER_VERSION "\n#endif\n");
    yk_bytes_append(&source, job->expanded.data, job->expanded.size);
    if (!yk_clang_run(job, &arguments, yk_write_end(&source, &job->arena), &run))
        return false;
    if (strstr(run.messages, OTHER_VERSION))
        return yk_job_give_up(
            job, YK_REPLY_ABSENT,
            yk_write_string(&job->arena, "%.200s is not clang 16; install clang-16", job->clang));
    if (!run.has_succeeded)
        return yk_clang_refuse(job, run.messages);
    yk_kernel_analyse(run.output, &job->arena, &job->analysis);
    return !job->analysis.failure;
}

/* Goes as far as the answers reach. Returns whether it needs more. */
static bool try_answers(struct yk_job *job)
{
    const char *preprocessed;
    struct yk_unit unit;
    if (job->has_open_questions)
        return true;
    if (!yk_job_preprocess(job, &preprocessed) || job->has_open_questions)
        return job->has_open_questions;
    if (!yk_expand(job, preprocessed) || !parse(job, &unit) ||
        !yk_unit_ask_for_macros(job, &unit) || !yk_doubles_check(job, &unit))
        return false;
    if (job->has_open_questions)
        return true;
    if (unit.error) {
        yk_clang_refuse(job, unit.error);
        if (job->inquiry.has_no_device)
            yk_job_explain(job);
    } else if (analyse(job) && !job->must_stay_whole) {
        yk_divisible_make(job, &unit);
    }
    return false;
}

static void take_steps(struct yk_job *job)
{
    take_answers(job);
    if (!yk_clang_find(job) || !yk_job_read_options(job) || !yk_job_scan_conditionals(job) ||
        !yk_job_enter_sources(job))
        return;
    for (int round = 0; round < YK_INQUIRY_MAX_ROUNDS; round++) {
        if (!try_answers(job) || !put_questions(job) || !job->inquiry.has_no_device ||
            !yk_job_answer_for_no_device(job))
            return;
        job->inquiry.macros = job->reply.macros;
        take_answers(job);
    }
    yk_job_refuse(job, "each of the macros that the program tests leads to another");
}

void yk_job_do(struct yk_job *job)
{
    take_steps(job);
    if (job->reply.kind == YK_REPLY_QUESTIONS && job->analysis.failure)
        job->reply = (struct yk_reply){.kind = YK_REPLY_ANALYSIS};
    if (job->reply.kind != YK_REPLY_ANALYSIS)
        return;
    struct yk_bytes bytes = {0};
    yk_analysis_encode(&job->analysis, &bytes);
    job->reply.analysis = yk_write_end(&bytes, &job->arena);
}
