#include "front/openmp/translator/units.h"

#include "front/openmp/text/trailer.h"
#include "front/openmp/translator/compiler.h"
#include "front/openmp/translator/loop.h"

#include <elf.h>
#include <sys/stat.h>

#include "calls_text.h"

static const char *stem_of(const char *path)
{
    const char *name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path,
               *dot = strrchr(name, '.');
    return yk_cc_format("%.*s", (int)(dot ? (size_t)(dot - name) : strlen(name)), name);
}

const char *yk_unit_temporary(const struct yk_job *job, const struct yk_unit *unit,
                              const char *ending)
{
    const char *folder = yk_cc_format("%s/%zu", job->folder, unit->word);
    mkdir(folder, 0700);
    return yk_cc_format("%s/%s%s", folder, stem_of(unit->path), ending);
}

const char *yk_unit_output(const struct yk_job *job, const struct yk_unit *unit, const char *ending)
{
    return job->line.output ? job->line.output : yk_cc_format("%s%s", stem_of(unit->path), ending);
}

static bool read_source(const struct yk_job *job, struct yk_unit *unit)
{
    unit->path = job->line.words.items[unit->word];
    unit->line = job->line;
    const char *output = yk_unit_temporary(job, unit, ".i");
    struct yk_strings command = yk_compiler_line(
        &job->compiler, &job->line, YK_WORD_FLAG | YK_WORD_LAYOUT,
        YK_WORDS("-E", "-x", "c", unit->path, "-o", output, job->line.emits ? "-dI" : NULL, "-dD"));
    if (yk_compiler_run(&command, true) == 0)
        unit->preprocessed = (const char *)yk_compiler_read(output).data;
    return unit->preprocessed;
}

static bool read_object(const struct yk_job *job, struct yk_unit *unit)
{
    const char *path = job->line.words.items[unit->word], *dot = strrchr(path, '.');
    struct yk_trailer trailer;
    if (!dot || !yk_cc_equal(dot, ".o") || !yk_trailer_decode(yk_compiler_read(path), &trailer))
        return false;
    *unit = (struct yk_unit){.word = unit->word,
                             .path = trailer.path,
                             .preprocessed = trailer.preprocessed,
                             .is_object = true,
                             .is_pending = trailer.is_pending};
    char *const *flags =
        trailer.flags.items ? (char *const *)trailer.flags.items : (char *[]){NULL};
    return yk_command_line_read(flags, &unit->line, NULL) == YK_OK && !unit->line.obstacle;
}

bool yk_units_read(struct yk_job *job)
{
    struct yk_unit **link = &job->units;
    for (size_t i = 0; i < job->line.words.count; i++) {
        struct yk_unit unit = {.word = i};
        bool is_source = job->line.kinds[i] == YK_WORD_SOURCE;
        if (is_source && !read_source(job, &unit))
            return false;
        if (is_source || (job->line.links && !job->line.emits &&
                          job->line.kinds[i] == YK_WORD_INPUT && read_object(job, &unit))) {
            *YK_CC_NEW(*link) = unit;
            link = &(*link)->next;
        }
    }
    for (struct yk_unit *unit = job->units; unit; unit = unit->next)
        if (!unit->is_object)
            yk_source_read(&unit->source, unit->preprocessed);
    return true;
}

bool yk_units_have_work(const struct yk_job *job)
{
    bool have = false;
    for (const struct yk_unit *unit = job->units; unit; unit = unit->next) {
        have |= unit->is_pending;
        for (const struct yk_directive *it = unit->source.directives; it; it = it->next)
            have |= it->words & (YK_OMP_PARALLEL | YK_OMP_TARGET | YK_OMP_YOKE);
    }
    return have;
}

static void begin_prologue(const struct yk_job *job, struct yk_unit *unit)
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

/* An object is made again if it has waited for this, or if another's loop needs its variables. */
static struct yk_unit *next_to_rewrite(const struct yk_job *job)
{
    struct yk_unit *unit = job->units;
    while (unit && (unit->is_rewritten ||
                    (unit->is_object && !unit->is_pending && !unit->source.epilogue.size)))
        unit = unit->next;
    return unit;
}

bool yk_units_translate(struct yk_job *job)
{
    struct yk_translation translation = {.units = job->line.links ? job->units : NULL};
    bool is_good = true;
    for (struct yk_unit *unit; (unit = next_to_rewrite(job));) {
        unit->is_rewritten = true;
        unit->line.is_quiet |= job->line.is_quiet || (unit->is_object && !unit->is_pending);
        yk_unit_parse(unit);
        begin_prologue(job, unit);
        is_good &= yk_rewrite(&translation, unit);
    }
    return is_good;
}

bool yk_units_seal_objects(const struct yk_job *job)
{
    struct yk_trailer trailer = {0};
    yk_command_line_pick(&job->line, YK_WORD_FLAG | YK_WORD_LAYOUT, &trailer.flags);
    bool is_good = true;
    for (const struct yk_unit *unit = job->units; unit; unit = unit->next) {
        const char *path = yk_unit_output(job, unit, ".o");
        struct yk_span object = yk_compiler_read(path);
        trailer.is_pending = unit->is_pending;
        trailer.path = unit->path;
        trailer.preprocessed = unit->preprocessed;
        if (object.size >= SELFMAG && memcmp(object.data, ELFMAG, SELFMAG) == 0)
            is_good &= yk_compiler_write(path, "ae", yk_trailer_encode(&trailer));
    }
    return is_good;
}
