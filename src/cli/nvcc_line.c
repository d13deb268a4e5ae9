#include "cli/nvcc_line.h"

#include "cli/nvcc_libraries.h"

#include "base/alloc.h"
#include "base/text.h"
#include "base/words.h"

#include <string.h>

#define VIRTUAL "compute_"
#define REAL "sm_"

enum { MOST_FILE_MIB = 4, MOST_FILES = 256 };

/* The roles from ROLE_OPAQUE on take a value. */
enum role {
    ROLE_OTHER,
    ROLE_SEPARATE,    /* asks for device code that is linked later */
    ROLE_SINGLE_FORM, /* the output is device code in one form, and no program */
    ROLE_OPAQUE,      /* its value must only not be taken for an option or a library */
    ROLE_LIBRARIES,
    ROLE_HOST_OPTIONS,
    ROLE_RUNTIME,
    ROLE_RELOCATABLE,
    ROLE_ARCH,
    ROLE_CODE,
    ROLE_GENCODE,
    ROLE_FILES,
};

static const struct {
    const char *brief, *full;
    enum role role;
} options[] = {
    {"-dc", "--device-c", ROLE_SEPARATE},
    {"-dlto", "--dlink-time-opt", ROLE_SEPARATE},
    {"-lto", "--lto", ROLE_SEPARATE},
    {"-ptx", "--ptx", ROLE_SINGLE_FORM},
    {"-cubin", "--cubin", ROLE_SINGLE_FORM},
    {"-optix-ir", "--optix-ir", ROLE_SINGLE_FORM},
    {"-o", "--output-file", ROLE_OPAQUE},
    {"-MT", "--dependency-target-name", ROLE_OPAQUE},
    {"-Xptxas", "--ptxas-options", ROLE_OPAQUE},
    {"-Xnvlink", "--nvlink-options", ROLE_OPAQUE},
    {"-Xarchive", "--archive-options", ROLE_OPAQUE},
    {"-run-args", "--run-args", ROLE_OPAQUE},
    {"-l", "--library", ROLE_LIBRARIES},
    {"-Xlinker", "--linker-options", ROLE_HOST_OPTIONS},
    {"-Xcompiler", "--compiler-options", ROLE_HOST_OPTIONS},
    {"-cudart", "--cudart", ROLE_RUNTIME},
    {"-rdc", "--relocatable-device-code", ROLE_RELOCATABLE},
    {"-arch", "--gpu-architecture", ROLE_ARCH},
    {"-code", "--gpu-code", ROLE_CODE},
    {"-gencode", "--generate-code", ROLE_GENCODE},
    {"-optf", "--options-file", ROLE_FILES},
};

/* One option with its value, or an operand. */
struct argument {
    enum role role;
    const char *word, *value;
    bool is_two_words;
};

/* The end of an architecture's name, such as "90a". Empty for none. */
struct generation {
    char text[16];
};

struct line {
    char **words;
    size_t count, capacity, files_read;
    bool is_single_form, has_arch, has_code, has_ptx;
    struct generation arch, oldest_code, oldest_gencode;
};

/* Takes over `word`. */
static void add(struct line *line, char *word)
{
    line->words = yk_grow(line->words, &line->capacity, line->count + 2, sizeof *line->words);
    line->words[line->count++] = word;
    line->words[line->count] = NULL;
}

static void keep(struct line *line, const struct argument *argument)
{
    add(line, yk_duplicate_text(argument->word));
    if (argument->is_two_words)
        add(line, yk_duplicate_text(argument->value));
}

static bool is_called(const char *word, const char *name)
{
    size_t length = strcspn(word, "=");
    return length == strlen(name) && strncmp(word, name, length) == 0;
}

static struct argument identify(char *const *words)
{
    struct argument argument = {.word = words[0]};
    for (size_t i = 0; i < YK_COUNT_OF(options); i++)
        if (is_called(words[0], options[i].brief) || is_called(words[0], options[i].full))
            argument.role = options[i].role;
    if (argument.role >= ROLE_OPAQUE) {
        const char *equals = strchr(words[0], '=');
        argument.value = equals ? equals + 1 : words[1];
        argument.is_two_words = !equals;
    } else if (argument.role == ROLE_OTHER && strncmp(words[0], "-l", 2) == 0) {
        /* Also -lineinfo and the like, which name no library that matters, and so stay. */
        argument.role = ROLE_LIBRARIES;
        argument.value = words[0] + 2;
    }
    return argument;
}

/* ---- Libraries ---- */

/* `words` may be several, as in -Xlinker '-lm -lcublas'. */
static yk_status check_libraries(const char *words, struct yk_error *error)
{
    yk_status status = YK_OK;
    char *copy = yk_duplicate_text(words);
    for (char *rest = copy, *word; status == YK_OK && (word = strsep(&rest, " ,"));) {
        const char *product = yk_nvcc_refused_product(word);
        if (product)
            status = YK_FAIL(error, YK_ERR_INVALID,
                             "%s (%.200s) cannot run on Yoke, since it needs NVIDIA's driver; do "
                             "that work in kernels of your own, or on the host",
                             product, word);
    }
    free(copy);
    return status;
}

/* Keeps a list without the runtime. With `prefix`, an item becomes a word of the host's linker. */
static yk_status take_list(struct line *line, const struct argument *argument, const char *prefix,
                           struct yk_error *error)
{
    yk_status status = YK_OK;
    bool has_runtime = false;
    char *items = yk_duplicate_text(argument->value), *kept = yk_alloc(strlen(items) + 2);
    char *end = kept;
    for (char *rest = items, *item; status == YK_OK && (item = strsep(&rest, ","));) {
        char *word = yk_format("%s%s", prefix, item);
        status = check_libraries(word, error);
        if (yk_nvcc_is_runtime(word))
            has_runtime = true;
        else
            end = stpcpy(stpcpy(end, end > kept ? "," : ""), item);
        free(word);
    }
    if (!has_runtime)
        keep(line, argument);
    else if (*kept)
        add(line, yk_format("%.*s=%s", *prefix ? 2 : (int)strcspn(argument->word, "="),
                            *prefix ? prefix : argument->word, kept));
    free(kept);
    free(items);
    return status;
}

/* ---- Device code ---- */

static yk_status refuse_separate(const struct argument *argument, struct yk_error *error)
{
    return YK_FAIL(error, YK_ERR_INVALID,
                   "Yoke cannot run separately compiled device code (%.80s%s%.80s); leave that "
                   "option out, and define each device function in the file that calls it",
                   argument->word, argument->is_two_words ? " " : "",
                   argument->is_two_words ? argument->value : "");
}

/* The oldest architecture's PTX has the fewest instructions that Yoke lacks. */
static void note_oldest(struct generation *oldest, const char *text, const char *prefix)
{
    for (const char *at = text; (at = strstr(at, prefix));) {
        at += strlen(prefix);
        size_t length = YK_MIN(strspn(at, YK_TEXT_DIGITS "af"), sizeof oldest->text - 1);
        if (*oldest->text && strtoul(at, NULL, 10) >= strtoul(oldest->text, NULL, 10))
            continue;
        memcpy(oldest->text, at, length);
        oldest->text[length] = '\0';
    }
}

static bool lists_ptx(const char *gencode)
{
    const char *code = strstr(gencode, "code="), *ptx = code ? strstr(code, VIRTUAL) : NULL;
    const char *later_arch = code ? strstr(code, "arch=") : NULL;
    return ptx && (!later_arch || ptx < later_arch);
}

static yk_status take_target(struct line *line, const struct argument *argument,
                             struct yk_error *error)
{
    const char *value = argument->value;
    if (strstr(value, "lto_"))
        return refuse_separate(argument, error);
    if (argument->role == ROLE_ARCH) {
        /* This machine's GPU says nothing of the nodes', and would get no PTX. */
        if (strcmp(value, "native") == 0)
            return YK_OK;
        line->has_arch = true;
        line->arch = (struct generation){0};
        note_oldest(&line->arch, value, VIRTUAL);
    } else if (argument->role == ROLE_CODE) {
        line->has_code = true;
        line->has_ptx |= strstr(value, VIRTUAL) != NULL;
        note_oldest(&line->oldest_code, value, VIRTUAL);
        note_oldest(&line->oldest_code, value, REAL);
    } else {
        line->has_ptx |= lists_ptx(value);
        note_oldest(&line->oldest_gencode, value, VIRTUAL);
    }
    keep(line, argument);
    return YK_OK;
}

/* With no target at all, or with -arch but no -code, nvcc embeds PTX by itself. */
static void ensure_ptx(struct line *line)
{
    if (!line->has_arch && *line->oldest_code.text) {
        line->arch = line->oldest_code;
        add(line, yk_format("-arch=" VIRTUAL "%s", line->arch.text));
    }
    if (line->has_ptx || line->is_single_form || (line->has_arch && !line->has_code))
        return;
    const char *oldest = line->oldest_gencode.text;
    if (*line->arch.text)
        add(line, yk_format("-code=" VIRTUAL "%s", line->arch.text));
    else if (*oldest)
        add(line, yk_format("-gencode=arch=" VIRTUAL "%s,code=" VIRTUAL "%s", oldest, oldest));
}

/* ---- The whole line ---- */

static yk_status take_all(struct line *line, char **words, struct yk_error *error);

static yk_status take_file(struct line *line, const char *path, struct yk_error *error)
{
    if (++line->files_read > MOST_FILES)
        return YK_FAIL(
            error, YK_ERR_INVALID,
            "more than %d options files are read; check that %.200s does not name itself",
            MOST_FILES, path);
    struct yk_text text;
    yk_status status = yk_text_read(path, "options file", MOST_FILE_MIB, &text, error);
    if (status != YK_OK)
        return status;
    char **words = NULL;
    bool is_whole = yk_words_append(&words, text.rest);
    yk_text_free(&text);
    status = is_whole ? take_all(line, words, error)
                      : YK_FAIL(error, YK_ERR_INVALID,
                                "%.200s ends within a quote or after a backslash; close it", path);
    yk_words_free(words);
    return status;
}

/* Build systems put the libraries there, so the files' words take the option's place. */
static yk_status take_files(struct line *line, const char *list, struct yk_error *error)
{
    yk_status status = YK_OK;
    char *paths = yk_duplicate_text(list);
    for (char *rest = paths, *path; status == YK_OK && (path = strsep(&rest, ","));)
        status = take_file(line, path, error);
    free(paths);
    return status;
}

static yk_status take(struct line *line, const struct argument *argument, struct yk_error *error)
{
    switch (argument->role) {
    case ROLE_SEPARATE:
        return refuse_separate(argument, error);
    case ROLE_RELOCATABLE:
        if (strcmp(argument->value, "true") == 0)
            return refuse_separate(argument, error);
        break;
    case ROLE_LIBRARIES:
        return take_list(line, argument, "-l", error);
    case ROLE_HOST_OPTIONS:
        return take_list(line, argument, "", error);
    case ROLE_ARCH:
    case ROLE_CODE:
    case ROLE_GENCODE:
        return take_target(line, argument, error);
    case ROLE_FILES:
        return take_files(line, argument->value, error);
    case ROLE_RUNTIME:
        return YK_OK;
    case ROLE_SINGLE_FORM:
        line->is_single_form = true;
        break;
    case ROLE_OTHER:
        if (yk_nvcc_is_runtime(argument->word) || strcmp(argument->word, "--") == 0)
            return YK_OK;
        keep(line, argument);
        return check_libraries(argument->word, error);
    case ROLE_OPAQUE:
        break;
    }
    keep(line, argument);
    return YK_OK;
}

static yk_status take_all(struct line *line, char **words, struct yk_error *error)
{
    yk_status status = YK_OK;
    while (status == YK_OK && words && *words) {
        struct argument argument = identify(words);
        if (argument.role >= ROLE_OPAQUE && !argument.value)
            return YK_FAIL(error, YK_ERR_INVALID, "%.80s needs a value; see 'yoke nvcc -- --help'",
                           argument.word);
        status = take(line, &argument, error);
        words += argument.is_two_words ? 2 : 1;
    }
    return status;
}

yk_status yk_nvcc_line_make(const char *nvcc, const char *runtime_folder, char **arguments,
                            char ***command, struct yk_error *error)
{
    struct line line = {0};
    add(&line, yk_duplicate_text(nvcc));
    /* Before the user's folders, among which the toolkit's often is. nvcc gives the linker's
     * options to a shell as they are, hence the quotes. */
    add(&line, yk_duplicate_text("-cudart=shared"));
    add(&line, yk_format("-L%s", runtime_folder));
    add(&line, yk_format("-Xlinker=\"-rpath=%s\"", runtime_folder));
    yk_status status = take_all(&line, arguments, error);
    if (status != YK_OK) {
        yk_words_free(line.words);
        return status;
    }
    ensure_ptx(&line);
    *command = line.words;
    return YK_OK;
}
