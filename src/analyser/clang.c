/* Runs clang 16, through files in the job's folder. */
#include "analyser/job.h"

#include "base/file.h"
#include "base/process.h"
#include "client/includes.h"
#include "study/analyser.h"

#include <limits.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define USUAL_PLACE "/usr/lib/llvm-16/bin/clang"

/* The job changes its folder later, so the path must be absolute. Links are not followed, since a
 * wrapper such as ccache goes by its name. */
static bool try_place(struct yk_job *job, const char *path)
{
    char folder[PATH_MAX];
    if (access(path, X_OK) != 0 || (path[0] != '/' && !getcwd(folder, sizeof folder)))
        return false;
    job->clang = path[0] == '/' ? path : yk_write_string(&job->arena, "%s/%s", folder, path);
    return true;
}

static bool search(struct yk_job *job, const char *name)
{
    if (strchr(name, '/'))
        return try_place(job, name);
    for (const char *at = getenv("PATH"); at && *at; at += *at == ':') {
        int size = (int)strcspn(at, ":");
        if (*at == '/' && try_place(job, yk_write_string(&job->arena, "%.*s/%s", size, at, name)))
            return true;
        at += size;
    }
    return false;
}

bool yk_clang_find(struct yk_job *job)
{
    const char *chosen = getenv(YK_VARIABLE_CLANG);
    if (chosen && *chosen && !search(job, chosen))
        return yk_job_give_up(job, YK_REPLY_ABSENT,
                              yk_write_string(&job->arena,
                                              YK_VARIABLE_CLANG
                                              " is '%.200s', which is no program; "
                                              "set it to clang 16, or unset it",
                                              chosen));
    if (!job->clang && !search(job, "clang-16") && !search(job, USUAL_PLACE))
        return yk_job_give_up(
            job, YK_REPLY_ABSENT,
            "clang 16 is not installed; install clang-16, or set " YK_VARIABLE_CLANG);
    char real[PATH_MAX];
    char *name = realpath(job->clang, real) ? strrchr(real, '/') : NULL;
    job->clang_headers = yk_write_string(&job->arena, "-isystem%.*s/../lib/clang/16/include",
                                         name ? (int)(name - real) : 0, real);
    return true;
}

void yk_clang_add_language(const struct yk_job *job, struct yk_strings *arguments)
{
    yk_strings_add(arguments, "-xcl");
    yk_strings_add(arguments,
                   job->inquiry.address_bits == 32 ? "--target=spir" : "--target=spir64");
    yk_strings_add(arguments, job->standard ? job->standard : "-cl-std=CL1.2");
    if (job->has_float_constants)
        yk_strings_add(arguments, "-cl-single-precision-constant");
    /* Older drivers only warn of these. */
    yk_strings_add(arguments, "-Wno-error=int-conversion");
    yk_strings_add(arguments, "-Wno-error=implicit-int");
}

bool yk_clang_run(struct yk_job *job, struct yk_strings *arguments, struct yk_span source,
                  struct yk_clang_run *run)
{
    /* The source is alone in its folder, where its includes are looked for first. */
    const char *input = yk_write_string(&job->arena, "%s/source/" YK_JOB_SOURCE_NAME, job->folder),
               *output = yk_write_string(&job->arena, "%s/output", job->folder),
               *messages = yk_write_string(&job->arena, "%s/messages", job->folder);
    struct yk_strings command = {0};
    yk_strings_add(&command, job->clang);
    yk_clang_add_language(job, &command);
    for (size_t i = 0; i < arguments->count; i++)
        yk_strings_add(&command, arguments->items[i]);
    const char *last[] = {"-nostdlibinc", "-fno-crash-diagnostics", "-o", "-", input, NULL};
    for (size_t i = 0; i < YK_COUNT_OF(last); i++)
        yk_strings_add(&command, last[i]);
    bool is_written = yk_file_write(input, source);
    int fate = is_written ? yk_process_run(command.items, output, messages) : -1;
    free(command.items);
    free(arguments->items);

    if (!is_written)
        return yk_job_give_up(job, YK_REPLY_MISHAP, "cannot write a temporary file; check TMPDIR");
    if (WIFEXITED(fate) && WEXITSTATUS(fate) == YK_PROCESS_NOT_RUN)
        return yk_job_give_up(
            job, YK_REPLY_ABSENT,
            yk_write_string(&job->arena, "cannot run %.200s; install clang-16 again", job->clang));
    char *restored =
        yk_includes_restore_paths((const char *)yk_file_read(messages, &job->arena).data);
    *run = (struct yk_clang_run){fate == 0, yk_file_read(output, &job->arena),
                                 yk_write_string(&job->arena, "%s", restored)};
    free(restored);
    /* Only an error in the source may be kept as the program's fault. */
    if (fate != 0 && (!WIFEXITED(fate) || WEXITSTATUS(fate) != 1 ||
                      !strstr(run->messages, " generated.") || strstr(run->messages, "IO failure")))
        return yk_job_give_up(
            job, YK_REPLY_MISHAP,
            yk_write_string(&job->arena, "%.200s crashed, or ran out of room", job->clang));
    return true;
}

bool yk_clang_refuse(struct yk_job *job, const char *messages)
{
    const char *start = strstr(messages, "error: ");
    while (start && start > messages && start[-1] != '\n')
        start--;
    if (job->inquiry.has_no_device)
        job->reply.text = messages;
    if (!start)
        return yk_job_refuse(job, "clang 16 does not accept the program");
    return yk_job_refuse(job, yk_write_string(&job->arena, "clang 16 does not accept it: %.*s",
                                              (int)YK_MIN(strcspn(start, "\n"), 300), start));
}
