#include "analyser/unit.h"

#include "client/includes.h"

#include <string.h>

#define UNDECLARED "use of undeclared identifier '"

const char *yk_unit_keep(struct yk_job *job, CXString string)
{
    struct yk_span copy = yk_arena_copy(&job->arena, yk_span_of_text(clang_getCString(string)));
    clang_disposeString(string);
    return (const char *)copy.data;
}

static const char *find_error(struct yk_job *job, CXTranslationUnit tree)
{
    for (unsigned i = 0; i < clang_getNumDiagnostics(tree); i++) {
        CXDiagnostic diagnostic = clang_getDiagnostic(tree, i);
        if (clang_getDiagnosticSeverity(diagnostic) < CXDiagnostic_Error)
            continue;
        CXString file;
        unsigned line;
        clang_getPresumedLocation(clang_getDiagnosticLocation(diagnostic), &file, &line, NULL);
        char *path = yk_includes_restore_paths(yk_unit_keep(job, file));
        const char *error =
            yk_write_string(&job->arena, "%s:%u: error: %s\n", path, line,
                            yk_unit_keep(job, clang_getDiagnosticSpelling(diagnostic)));
        free(path);
        return error;
    }
    return NULL;
}

bool yk_unit_parse(struct yk_job *job, struct yk_span text, struct yk_unit *unit)
{
    struct yk_strings arguments = {0};
    struct CXUnsavedFile file = {"/" YK_JOB_SOURCE_NAME, (const char *)text.data, text.size};
    yk_clang_add_language(job, &arguments);
    yk_strings_add(&arguments, "-nostdlibinc");
    yk_strings_add(&arguments, job->clang_headers);
    yk_strings_add(&arguments, "-isystem" YK_LLVM_FOLDER "/lib/clang/16/include");
    yk_strings_add(&arguments, "-w");
    yk_strings_add(&arguments, "-ferror-limit=0");
    yk_strings_add(&arguments, "-fno-spell-checking");
    enum CXErrorCode code = clang_parseTranslationUnit2(
        clang_createIndex(0, 0), file.Filename, arguments.items, (int)arguments.count, &file, 1,
        CXTranslationUnit_DetailedPreprocessingRecord, &unit->tree);
    free(arguments.items);
    if (code != CXError_Success)
        return yk_job_give_up(job, YK_REPLY_MISHAP, "libclang crashed, or ran out of memory");
    unit->file = clang_getFile(unit->tree, file.Filename);
    unit->error = find_error(job, unit->tree);
    /* The text includes nothing itself. */
    if (unit->error && strstr(unit->error, "'opencl-c-base.h' file not found"))
        return yk_job_give_up(job, YK_REPLY_ABSENT,
                              "clang's header opencl-c-base.h is missing; install clang-16");
    return true;
}

size_t yk_unit_offset(const struct yk_unit *unit, CXSourceLocation location)
{
    CXFile file;
    unsigned offset;
    clang_getFileLocation(location, &file, NULL, NULL, &offset);
    return file && clang_File_isEqual(file, unit->file) ? offset : SIZE_MAX;
}

struct survey {
    struct yk_job *job;
    const struct yk_unit *unit;
};

static enum CXChildVisitResult survey_macro(CXCursor cursor, CXCursor parent, CXClientData data)
{
    (void)parent;
    const struct survey *survey = data;
    struct yk_job *job = survey->job;
    if (cursor.kind != CXCursor_MacroExpansion && cursor.kind != CXCursor_MacroDefinition)
        return CXChildVisit_Continue;
    CXSourceLocation location = clang_getCursorLocation(cursor);
    size_t offset = yk_unit_offset(survey->unit, location);
    struct yk_name *name =
        yk_names_find(job, yk_span_of_text(yk_unit_keep(job, clang_getCursorSpelling(cursor))));
    if (cursor.kind == CXCursor_MacroExpansion && offset != SIZE_MAX &&
        offset >= job->expanded_start && name->is_in_code && yk_expand_varies(name->text))
        yk_names_ask(job, name, true);
    if (cursor.kind == CXCursor_MacroDefinition && offset == SIZE_MAX && name->is_option &&
        !yk_expand_varies(name->text))
        yk_job_refuse(job, yk_write_string(&job->arena,
                                           "the option -D%s sets a macro of OpenCL C, and drivers "
                                           "differ in which value wins; leave it out",
                                           name->text));
    return CXChildVisit_Continue;
}

bool yk_unit_ask_for_macros(struct yk_job *job, const struct yk_unit *unit)
{
    clang_visitChildren(clang_getTranslationUnitCursor(unit->tree), survey_macro,
                        &(struct survey){job, unit});
    for (unsigned i = 0; i < clang_getNumDiagnostics(unit->tree); i++) {
        CXDiagnostic diagnostic = clang_getDiagnostic(unit->tree, i);
        const char *at = yk_unit_keep(job, clang_getDiagnosticSpelling(diagnostic));
        struct yk_span word;
        if (strncmp(at, UNDECLARED, strlen(UNDECLARED)) != 0)
            continue;
        /* A function that clang lacks is no integer. */
        size_t offset = yk_unit_offset(unit, clang_getDiagnosticLocation(diagnostic));
        at += strlen(UNDECLARED);
        if (!yk_names_next(&at, &word) || offset >= job->expanded.size - word.size)
            continue;
        const char *next = (const char *)job->expanded.data + offset + word.size;
        if (next[strspn(next, " \n")] != '(')
            yk_names_ask(job, yk_names_find(job, word), true);
    }
    return !job->analysis.failure;
}
