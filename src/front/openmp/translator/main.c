/* `yoke cc`. The host's compiler preprocesses each file, checks it, and at last compiles what has
 * been made of it. So macros, errors and warnings are that compiler's own. */
#include "front/openmp/translator/compiler.h"
#include "front/openmp/translator/units.h"

#include "base/folder.h"

#include <stdlib.h>
#include <sys/stat.h>

enum { EXIT_USAGE = 2 };

static int finish(const struct yk_job *job, struct yk_strings command)
{
    if (job->line.links && !yk_compiler_add_libraries(&job->line, &command))
        return EXIT_FAILURE;
    int status = yk_compiler_run(&command, false);
    bool has_objects = status == 0 && job->line.compiles && yk_strings_have(&job->line.words, "-c");
    return has_objects && !yk_units_seal_objects(job) ? EXIT_FAILURE : status;
}

static bool is_a_source(const struct yk_job *job, const char *path)
{
    struct stat output, source;
    for (const struct yk_unit *unit = job->units; unit; unit = unit->next)
        if (stat(path, &output) == 0 && stat(unit->path, &source) == 0 &&
            output.st_dev == source.st_dev && output.st_ino == source.st_ino)
            return true;
    return false;
}

static int emit(const struct yk_job *job)
{
    struct yk_strings paths = {0};
    for (const struct yk_unit *unit = job->units; unit; unit = unit->next) {
        const char *path = yk_unit_output(job, unit, ".yoke.c");
        if (is_a_source(job, path) || (yk_strings_have(&paths, path) && !yk_cc_equal(path, "-"))) {
            yk_warn(
                "--emit would overwrite %.300s; give one file at a time, and another name with -o",
                path);
            return EXIT_USAGE;
        }
        yk_strings_add(&paths, path);
    }
    for (struct yk_unit *unit = job->units; unit; unit = unit->next)
        if (!yk_compiler_write(yk_unit_output(job, unit, ".yoke.c"), "we",
                               yk_span_of_text(yk_source_write(&unit->source, true))))
            return EXIT_FAILURE;
    return EXIT_SUCCESS;
}

/* Adds the words that take the place of the unit's own. */
static int add_generated(const struct yk_job *job, struct yk_unit *unit, const char *language,
                         struct yk_strings *command)
{
    const char *path = yk_unit_temporary(job, unit, ".i"),
               *object = yk_unit_temporary(job, unit, ".o");
    if (!yk_compiler_write(path, "we", yk_span_of_text(yk_source_write(&unit->source, false))))
        return EXIT_FAILURE;
    const char *const *words =
        unit->is_object ? YK_WORDS(object)
        : yk_cc_equal(language, "none")
            ? YK_WORDS(path)
            : YK_WORDS("-x", "cpp-output", path, unit->word + 1 < job->line.files_end ? "-x" : NULL,
                       language);
    while (*words)
        yk_strings_add(command, *words++);
    struct yk_strings own =
        yk_compiler_line(&job->compiler, &unit->line, YK_WORD_FLAG | YK_WORD_LAYOUT,
                         YK_WORDS("-w", "-c", path, "-o", object));
    return unit->is_object ? yk_compiler_run(&own, false) : EXIT_SUCCESS;
}

/* The warnings have been given, about the user's own text. */
static int compile(const struct yk_job *job)
{
    struct yk_strings command = yk_compiler_line(&job->compiler, &job->line, 0, YK_WORDS("-w"));
    struct yk_unit *next = job->units;
    const char *language = "none";
    int status = EXIT_SUCCESS;
    for (size_t i = 0; i < job->line.words.count && status == EXIT_SUCCESS; i++) {
        const char *word = job->line.words.items[i];
        struct yk_unit *unit = next && next->word == i ? next : NULL;
        next = unit ? unit->next : next;
        if (job->line.kinds[i] == YK_WORD_OUTPUT && yk_cc_starts(word, "-x"))
            language = word[2] ? word + 2 : job->line.words.items[i + 1];
        if (unit && unit->is_rewritten)
            status = add_generated(job, unit, language, &command);
        else if (job->line.kinds[i] != YK_WORD_STRICT)
            yk_strings_add(&command, word);
    }
    return status == EXIT_SUCCESS ? finish(job, command) : status;
}

static int check_sources(const struct yk_job *job)
{
    struct yk_strings sources = {0};
    yk_command_line_pick(&job->line, YK_WORD_SOURCE, &sources);
    unsigned kinds = ~(unsigned)(YK_WORD_INPUT | (job->line.emits ? YK_WORD_OUTPUT : 0));
    struct yk_strings command = yk_compiler_line(&job->compiler, &job->line, kinds,
                                                 YK_WORDS("-fsyntax-only", "-Wno-unknown-pragmas"));
    return sources.count ? yk_compiler_run(&command, false) : EXIT_SUCCESS;
}

static int run(struct yk_job *job)
{
    bool is_read = job->line.compiles && yk_units_read(job);
    if (job->line.emits && (!job->line.compiles || (is_read && !job->units))) {
        yk_warn("--emit has no C file to translate; name one, and leave out -E");
        return EXIT_USAGE;
    }
    bool has_work = is_read && yk_units_have_work(job);
    if (has_work && job->line.obstacle && !job->line.is_quiet &&
        !yk_cc_equal(job->line.obstacle, "-fno-openmp"))
        yk_warn("warning: all regions run as ordinary OpenMP, because of %s", job->line.obstacle);
    if (!job->line.compiles || (is_read && !job->line.emits && (!has_work || job->line.obstacle)))
        return finish(job, yk_compiler_line(&job->compiler, &job->line, ~0u, YK_WORDS(NULL)));
    int status = check_sources(job);
    if (status == EXIT_SUCCESS && !is_read)
        yk_warn("the compiler could not preprocess the sources into %s; check TMPDIR", job->folder);
    if (status != EXIT_SUCCESS || !is_read || !yk_units_translate(job))
        return status ? status : EXIT_FAILURE;
    return job->line.emits ? emit(job) : compile(job);
}

int main(int count, char **arguments)
{
    (void)count;
    static struct yk_job job;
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
