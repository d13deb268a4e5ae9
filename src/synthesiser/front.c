/* The analyser's way of reading options and running clang, with the circuit's own macros. */
#include "synthesiser/synthesiser.h"

#include "analyser/job.h"
#include "kernel/kernel.h"
#include "model/extensions.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

static const char *extensions_flag(struct yk_arena *arena)
{
    struct yk_bytes flag = {0};
    const char *list = YK_CIRCUIT_EXTENSIONS;
    yk_write(&flag, "-cl-ext=-all,+__opencl_c_fp64,+__opencl_c_int64");
    for (struct yk_span name; yk_extensions_next(&list, &name);)
        yk_write(&flag, ",+%.*s", (int)name.size, (const char *)name.data);
    return (const char *)yk_write_end(&flag, arena).data;
}

static bool run_clang(struct yk_job *job, struct yk_span source, struct yk_strings *arguments,
                      struct yk_span *module)
{
    static const char *const FLAGS[] = {"-w",
                                        "-fno-strict-aliasing",
                                        "-fno-discard-value-names",
                                        "-D__OPENCL_VERSION__=120",
                                        "-U__IMAGE_SUPPORT__",
                                        "-U__SPIR__",
                                        "-U__SPIR32__",
                                        "-Xclang"};
    struct yk_clang_run run;
    for (size_t i = 0; i < YK_COUNT_OF(FLAGS); i++)
        yk_strings_add(arguments, FLAGS[i]);
    yk_strings_add(arguments, extensions_flag(&job->arena));
    mkdir(yk_write_string(&job->arena, "%s/source", job->folder), 0700);
    if (!yk_clang_find(job) || !yk_clang_run(job, arguments, source, &run))
        return yk_task_fail("%s", job->reply.text);
    fputs(run.messages, stderr);
    *module = run.output;
    return run.has_succeeded;
}

static struct yk_job *new_job(struct yk_task *task, struct yk_strings *arguments)
{
    static const char *const FLAGS[] = {YK_KERNEL_CLANG_FLAGS};
    struct yk_job *job = yk_arena_take(&task->arena, 1, sizeof *job);
    *job = (struct yk_job){.inquiry = {.address_bits = 32}, .folder = task->folder};
    for (size_t i = 0; i < YK_COUNT_OF(FLAGS); i++)
        yk_strings_add(arguments, FLAGS[i]);
    return job;
}

bool yk_front_compile(struct yk_task *task, struct yk_span source, struct yk_span options,
                      struct yk_span *module)
{
    static const char BOM[] = "\xef\xbb\xbf";
    struct yk_strings arguments = {0};
    struct yk_bytes text = {0};
    struct yk_job *job = new_job(task, &arguments);
    job->inquiry.sources.options = options;
    if (!yk_job_read_options(job)) {
        free(arguments.items);
        return yk_task_fail("%s; leave it out", job->analysis.failure);
    }
    /* The features of OpenCL C 3.0 can be left out, but those of 2.0 cannot. */
    if (job->standard && strcmp(job->standard, "-cl-std=CL2.0") == 0)
        job->standard = "-cl-std=CL3.0";
    yk_strings_add(&arguments, "-fdebug-compilation-dir=.");
    yk_strings_add(&arguments,
                   yk_write_string(&task->arena, "-I%s", yk_task_path(task, YK_ORDER_HEADERS)));
    for (size_t i = 0; i < job->searches.count; i++)
        yk_strings_add(&arguments, job->searches.items[i]);
    yk_strings_add(&arguments, "-I.");
    yk_write(&text, "#line 1 \"options\"\n");
    for (size_t i = 0; i < job->defines.count; i++)
        yk_write(&text, "#define %s\n", job->defines.items[i]);
    yk_write(&text, "#line 1 \"" YK_JOB_SOURCE_NAME "\"\n");
    size_t skipped = strncmp((const char *)source.data, BOM, strlen(BOM)) ? 0 : strlen(BOM);
    yk_bytes_append(&text, source.data + skipped, source.size - skipped);
    return run_clang(job, yk_write_end(&text, &task->arena), &arguments, module);
}

/* With no lines of its own, what is inlined from it has those of the call. */
bool yk_front_library(struct yk_task *task, struct yk_span *module)
{
    struct yk_strings arguments = {0};
    struct yk_job *job = new_job(task, &arguments);
    yk_strings_add(&arguments, "-g0");
    return run_clang(job, yk_synth_library(&task->arena), &arguments, module);
}
