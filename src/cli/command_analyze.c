#include "cli/analyze.h"
#include "cli/command.h"

#include "base/alloc.h"
#include "base/text.h"
#include "study/writing.h"

#include <string.h>
#include <sys/stat.h>

#define BOM "\xef\xbb\xbf"
#define NAME_LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_" YK_TEXT_DIGITS

enum { MOST_MIB = 32 };
enum view { VIEW_TEXT, VIEW_JSON, VIEW_DIVISIBLE };

struct wish {
    const char *path;
    enum view view;
    struct yk_bytes source;  /* starts with the lines that stand for -D, which need no quoting */
    struct yk_bytes folders; /* as build options */
};

static yk_status add_define(struct wish *wish, const char *value, struct yk_error *error)
{
    size_t name = strspn(value, NAME_LETTERS), head = strcspn(value, "=");
    if (name == 0 || strchr(YK_TEXT_DIGITS, value[0]) || (name < head && value[name] != '(') ||
        strpbrk(value, "\r\n") || value[strlen(value) - 1] == '\\' || strstr(value, "/*"))
        return YK_FAIL(error, YK_ERR_INVALID,
                       "-D cannot be '%.80s'; give NAME or NAME=VALUE, on one line", value);
    yk_write(&wish->source, "#undef %.*s\n#define %.*s %s\n", (int)name, value, (int)head, value,
             value[head] ? value + head + 1 : "1");
    return YK_OK;
}

static yk_status add_folder(struct wish *wish, const char *folder, struct yk_error *error)
{
    struct stat facts;
    if (stat(folder, &facts) != 0 || !S_ISDIR(facts.st_mode))
        return YK_FAIL(error, YK_ERR_INVALID, "-I '%.200s' is no folder; check the path", folder);
    if (strchr(folder, '"') || strstr(folder, "\\ "))
        return YK_FAIL(error, YK_ERR_INVALID,
                       "OpenCL's options cannot name the folder '%.200s'; make a link to it",
                       folder);
    yk_write(&wish->folders, " -I \"%s\"", folder);
    return YK_OK;
}

static yk_status choose_view(struct wish *wish, enum view view, struct yk_error *error)
{
    if (wish->view != VIEW_TEXT && wish->view != view)
        return YK_FAIL(error, YK_ERR_INVALID,
                       "--json and --divisible exclude each other; give one");
    wish->view = view;
    return YK_OK;
}

/* Moves `*at` to the last word that it takes. */
static yk_status read_flag(char ***at, struct wish *wish, struct yk_error *error)
{
    const char *flag = **at;
    if (strcmp(flag, "--json") == 0)
        return choose_view(wish, VIEW_JSON, error);
    if (strcmp(flag, "--divisible") == 0)
        return choose_view(wish, VIEW_DIVISIBLE, error);
    if (flag[1] != 'D' && flag[1] != 'I')
        return YK_FAIL(error, YK_ERR_INVALID, "unknown option '%.80s'; see 'yoke analyze --help'",
                       flag);
    const char *value = flag[2] ? flag + 2 : *++*at;
    if (!value)
        return YK_FAIL(error, YK_ERR_INVALID, "%s needs a value; see 'yoke analyze --help'", flag);
    return flag[1] == 'D' ? add_define(wish, value, error) : add_folder(wish, value, error);
}

static yk_status read_wish(char **arguments, struct wish *wish, struct yk_error *error)
{
    bool takes_flags = true;
    for (char **at = arguments; *at; at++) {
        yk_status status = YK_OK;
        if (takes_flags && strcmp(*at, "--") == 0)
            takes_flags = false;
        else if (takes_flags && **at == '-')
            status = read_flag(&at, wish, error);
        else if (wish->path)
            status = YK_FAIL(error, YK_ERR_INVALID,
                             "'yoke analyze' takes one file, and '%.80s' is a second", *at);
        else
            wish->path = *at;
        if (status != YK_OK)
            return status;
    }
    return wish->path ? YK_OK
                      : YK_FAIL(error, YK_ERR_INVALID, "no file given; try 'yoke analyze FILE.cl'");
}

/* So that messages have the file's name and its own line numbers. */
static void add_file(struct wish *wish, const char *text)
{
    yk_write(&wish->source, "#line 1 \"");
    for (const unsigned char *at = (const unsigned char *)wish->path; *at; at++)
        yk_write(&wish->source, *at < ' ' || strchr("\"\\?", *at) ? "\\%03o" : "%c", *at);
    yk_write(&wish->source, "\"\n%s", text + (strncmp(text, BOM, strlen(BOM)) ? 0 : strlen(BOM)));
}

/* As with any compiler, headers are looked for beside the file first. */
static const char *make_options(struct wish *wish, struct yk_arena *arena)
{
    const char *slash = strrchr(wish->path, '/');
    const char *folder =
        slash ? yk_write_string(arena, "%.*s", (int)YK_MAX(slash - wish->path, 1), wish->path)
              : ".";
    const char *others = (const char *)yk_write_end(&wish->folders, arena).data;
    add_folder(wish, folder, NULL);
    yk_write(&wish->folders, "%s", others);
    return (const char *)yk_write_end(&wish->folders, arena).data;
}

static int show(const struct wish *wish, const struct yk_analyzed *result, struct yk_arena *arena)
{
    struct yk_span divisible = result->analysis.divisible;
    if (result->analysis.failure && !*result->messages)
        return yk_command_fail(YK_EXIT_FAILURE, "cannot analyse %.200s: %s", wish->path,
                               result->analysis.failure);
    if (result->analysis.failure) {
        fputs(result->messages, stderr);
        return YK_EXIT_FAILURE;
    }
    if (wish->view == VIEW_TEXT)
        yk_analyze_print_text(result, arena);
    else if (wish->view == VIEW_JSON)
        yk_analyze_print_json(wish->path, result, arena);
    else if (divisible.size > 0)
        fwrite(divisible.data, divisible.size, 1, stdout);
    else
        return yk_command_fail(YK_EXIT_FAILURE, "%.200s has no divisible form", wish->path);
    return EXIT_SUCCESS;
}

static int fulfil(struct wish *wish, struct yk_arena *arena)
{
    struct yk_error error;
    struct yk_text text;
    struct yk_analyzed result;
    if (yk_text_read(wish->path, "source", MOST_MIB, &text, &error) != YK_OK)
        return yk_command_fail(YK_EXIT_FAILURE, "%s", error.text);
    add_file(wish, text.memory);
    yk_text_free(&text);
    if (yk_analyze_source(yk_bytes_span(&wish->source), make_options(wish, arena), arena, &result,
                          &error) != YK_OK)
        return yk_command_fail(YK_EXIT_FAILURE, "%s", error.text);
    return show(wish, &result, arena);
}

static int analyze(struct yk_options *options, char **arguments)
{
    (void)options;
    struct wish wish = {0};
    struct yk_arena arena = {0};
    struct yk_error error;
    int status = read_wish(arguments, &wish, &error) == YK_OK
                     ? fulfil(&wish, &arena)
                     : yk_command_fail(YK_EXIT_USAGE, "%s", error.text);
    yk_bytes_free(&wish.source);
    yk_bytes_free(&wish.folders);
    yk_arena_free(&arena);
    return status;
}

const struct yk_command yk_command_analyze = {
    .name = "analyze",
    .summary = "Show what each kernel touches, and whether it can be divided",
    .operands = " [options] FILE.cl",
    .description =
        "Shows the bytes that each kernel of an OpenCL C file reads and writes through\n"
        "each pointer, whether --span can divide it, and if not, the line that prevents\n"
        "it. Exits with status 1 if the file does not compile.\n"
        "\n"
        "Options:\n"
        "  -D NAME[=VALUE]\n"
        "      Define a macro, as the program's build options or its device would.\n"
        "  -I FOLDER\n"
        "      Look for headers in FOLDER too.\n"
        "  --json\n"
        "      Print JSON in place of the text.\n"
        "  --divisible\n"
        "      Print the source that the parts of a divided launch run.",
    .reads_own_flags = true,
    .main = analyze,
};
