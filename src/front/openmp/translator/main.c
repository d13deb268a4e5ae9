/* `yoke cc`. The host's compiler preprocesses each file, checks it, and at last compiles what has
 * been made of it. So macros, errors and warnings are that compiler's own. */
#include "front/openmp/translator/compiler.h"
#include "front/openmp/translator/loop.h"

#include "base/folder.h"

#include <stdlib.h>
#include <sys/stat.h>

#include "calls_text.h"

enum { EXIT_USAGE = 2 };

struct job {
    struct yk_command_line line;
    struct yk_strings compiler;
    struct yk_translation translation;
    char *folder;
};

static struct yk_strings command_with(const struct job *job, unsigned kinds,
                                      const char *const *more)
{
    struct yk_strings command = {0};
    for (size_t i = 0; i < job->compiler.count; i++)
        yk_strings_add(&command, job->compiler.items[i]);
    yk_command_line_pick(&job->line, kinds, &command);
    for (; more && *more; more++)
        yk_strings_add(&command, *more);
    return command;
}

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})
#define FLAGS (YK_WORD_FLAG | YK_WORD_LAYOUT)

static int finish(const struct job *job, struct yk_strings command)
{
    if (job->line.links && !yk_compiler_add_libraries(&job->line, &command))
        return EXIT_FAILURE;
    return yk_compiler_run(&command, false);
}

static const char *stem_of(const char *path)
{
    const char *name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path,
               *dot = strrchr(name, '.');
    return yk_cc_format("%.*s", (int)(dot ? (size_t)(dot - name) : strlen(name)), name);
}

/* With the source's own name, from which the compiler makes those of its outputs. */
static const char *temporary_for(const struct job *job, size_t number, const char *path)
{
    const char *folder = yk_cc_format("%s/%zu", job->folder, number);
    mkdir(folder, 0700);
    return yk_cc_format("%s/%s.i", folder, stem_of(path));
}

/* Returns false if that fails, for a reason that the compiler will give when it is asked again. */
static bool preprocess(struct job *job, bool *has_directives)
{
    struct yk_unit **link = &job->translation.units;
    for (size_t i = 0; i < job->line.words.count; i++) {
        const char *path = job->line.words.items[i], *text;
        if (job->line.kinds[i] != YK_WORD_SOURCE)
            continue;
        const char *output = temporary_for(job, i, path);
        struct yk_strings command = command_with(
            job, FLAGS,
            WORDS("-E", "-x", "c", path, "-o", output, job->line.emits ? "-dI" : NULL, "-dD"));
        if (yk_compiler_run(&command, true) != 0 || !(text = yk_compiler_read(output)))
            return false;
        YK_CC_NEW(*link)->path = path;
        yk_source_read(&(*link)->source, text);
        for (const struct yk_directive *it = (*link)->source.directives; it; it = it->next)
            *has_directives |= it->words & (YK_OMP_PARALLEL | YK_OMP_TARGET | YK_OMP_YOKE);
        link = &(*link)->next;
    }
    return true;
}

static void begin_prologue(const struct job *job, struct yk_unit *unit)
{
    struct yk_writer *prologue = &unit->source.prologue;
    if (job->line.emits)
        yk_writer_add(prologue,
                      "/* Made by 'yoke cc --emit'. The kernels come first, as strings. */\n");
    else
        yk_writer_add(prologue, "# 1 %s\n# 1 \"<yoke cc>\"\n", yk_cc_quoted(unit->path));
    for (const char *line = strstr(CALLS, "\nenum"), *end; *line; line = end) {
        end = strchrnul(line + 1, '\n');
        if (line[1] != '#')
            yk_writer_put(prologue, line, (size_t)(end - line));
    }
}

static bool translate(struct job *job)
{
    struct yk_translation *translation = &job->translation;
    struct yk_strings flags = {0};
    yk_command_line_pick(&job->line, YK_WORD_LAYOUT, &flags);
    translation->links = job->line.links;
    translation->contracts = job->line.contracts;
    translation->is_fast_math = job->line.is_fast_math;
    translation->is_quiet = job->line.is_quiet;
    for (struct yk_unit *unit = translation->units; unit; unit = unit->next) {
        yk_unit_parse(unit, &flags);
        begin_prologue(job, unit);
    }
    bool is_good = true;
    for (struct yk_unit *unit = translation->units; unit; unit = unit->next)
        is_good &= yk_rewrite(translation, unit);
    return is_good;
}

static bool is_a_source(const struct job *job, const char *path)
{
    struct stat output, source;
    for (const struct yk_unit *unit = job->translation.units; unit; unit = unit->next)
        if (stat(path, &output) == 0 && stat(unit->path, &source) == 0 &&
            output.st_dev == source.st_dev && output.st_ino == source.st_ino)
            return true;
    return false;
}

static int emit(const struct job *job)
{
    struct yk_strings paths = {0};
    for (const struct yk_unit *unit = job->translation.units; unit; unit = unit->next) {
        const char *path =
            job->line.output ? job->line.output : yk_cc_format("%s.yoke.c", stem_of(unit->path));
        if (is_a_source(job, path) || (yk_strings_have(&paths, path) && !yk_cc_equal(path, "-"))) {
            yk_warn(
                "--emit would overwrite %.300s; give one file at a time, and another name with -o",
                path);
            return EXIT_USAGE;
        }
        yk_strings_add(&paths, path);
    }
    const char **path = paths.items;
    for (struct yk_unit *unit = job->translation.units; unit && path; unit = unit->next)
        if (!yk_compiler_write(*path++, yk_source_write(&unit->source, true)))
            return EXIT_FAILURE;
    return EXIT_SUCCESS;
}

/* The warnings have been given, about the user's own text. */
static int compile(const struct job *job)
{
    struct yk_strings command = command_with(job, 0, NULL);
    struct yk_unit *unit = job->translation.units;
    const char *language = "none";
    for (size_t i = 0; i < job->line.words.count; i++) {
        const char *word = job->line.words.items[i];
        if (job->line.kinds[i] == YK_WORD_OUTPUT && yk_cc_starts(word, "-x"))
            language = word[2] ? word + 2 : job->line.words.items[i + 1];
        if (job->line.kinds[i] != YK_WORD_SOURCE || !unit) {
            if (job->line.kinds[i] != YK_WORD_STRICT)
                yk_strings_add(&command, word);
            continue;
        }
        const char *path = temporary_for(job, i, word);
        if (!yk_compiler_write(path, yk_source_write(&unit->source, false)))
            return EXIT_FAILURE;
        for (const char *const *it = WORDS("-x", "cpp-output", path, "-x", language); *it; it++)
            yk_strings_add(&command, *it);
        unit = unit->next;
    }
    yk_strings_add(&command, "-w");
    return finish(job, command);
}

static int check_sources(const struct job *job)
{
    unsigned kinds =
        FLAGS | YK_WORD_SOURCE | YK_WORD_STRICT | (job->line.emits ? 0 : YK_WORD_OUTPUT);
    struct yk_strings command =
        command_with(job, kinds, WORDS("-fsyntax-only", "-Wno-unknown-pragmas"));
    return yk_compiler_run(&command, false);
}

static int run(struct job *job)
{
    bool has_directives = false,
         is_preprocessed = job->line.compiles && preprocess(job, &has_directives);
    if (job->line.emits && is_preprocessed && !job->translation.units) {
        yk_warn("--emit has no C file to translate; name one");
        return EXIT_USAGE;
    }
    if (!job->line.compiles || (is_preprocessed && !has_directives && !job->line.emits))
        return finish(job, command_with(job, ~0u, NULL));
    int status = check_sources(job);
    if (status == 0 && !is_preprocessed)
        yk_warn("the compiler could not preprocess the sources into %s; check TMPDIR", job->folder);
    if (status != 0 || !is_preprocessed || !translate(job))
        return status ? status : EXIT_FAILURE;
    return job->line.emits ? emit(job) : compile(job);
}

int main(int count, char **arguments)
{
    (void)count;
    static struct job job;
    struct yk_error error;
    if (yk_command_line_read(arguments + 1, &job.line, &error) != YK_OK) {
        yk_warn("%s", error.text);
        return EXIT_USAGE;
    }
    job.compiler = yk_compiler_command(&job.line);
    if (!job.compiler.count)
        return EXIT_FAILURE;
    if (yk_folder_make(&job.folder, &error) != YK_OK) {
        yk_warn("%s", error.text);
        return EXIT_FAILURE;
    }
    int status = run(&job);
    yk_folder_remove(job.folder);
    return status;
}
