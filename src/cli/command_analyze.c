#include "cli/analyze.h"
#include "cli/command.h"
#include "cli/kernel_file.h"

#include "base/alloc.h"

#include <string.h>

enum view { VIEW_TEXT, VIEW_JSON, VIEW_DIVISIBLE };

struct wish {
    struct yk_kernel_file file;
    enum view view;
};

static yk_status choose_view(struct wish *wish, enum view view, struct yk_error *error)
{
    if (wish->view != VIEW_TEXT && wish->view != view)
        return YK_FAIL(error, YK_ERR_INVALID,
                       "--json and --divisible exclude each other; give one");
    wish->view = view;
    return YK_OK;
}

static yk_status take_flag(struct yk_kernel_file *file, char ***at, struct yk_error *error)
{
    struct wish *wish = YK_CONTAINER_OF(file, struct wish, file);
    if (strcmp(**at, "--json") == 0)
        return choose_view(wish, VIEW_JSON, error);
    if (strcmp(**at, "--divisible") == 0)
        return choose_view(wish, VIEW_DIVISIBLE, error);
    return yk_kernel_file_take_flag(file, at, error);
}

static int show(const struct wish *wish, const struct yk_analyzed *result, struct yk_arena *arena)
{
    struct yk_span divisible = result->analysis.divisible;
    if (result->analysis.failure && !*result->messages)
        return yk_command_fail(YK_EXIT_FAILURE, "cannot analyse %.200s: %s", wish->file.path,
                               result->analysis.failure);
    if (result->analysis.failure) {
        fputs(result->messages, stderr);
        return YK_EXIT_FAILURE;
    }
    if (wish->view == VIEW_TEXT)
        yk_analyze_print_text(result, arena);
    else if (wish->view == VIEW_JSON)
        yk_analyze_print_json(wish->file.path, result, arena);
    else if (divisible.size > 0)
        fwrite(divisible.data, divisible.size, 1, stdout);
    else
        return yk_command_fail(YK_EXIT_FAILURE, "%.200s has no divisible form", wish->file.path);
    return EXIT_SUCCESS;
}

static int fulfil(struct wish *wish, struct yk_arena *arena)
{
    struct yk_error error;
    struct yk_analyzed result;
    const char *options;
    if (yk_kernel_file_read(&wish->file, arena, &options, &error) != YK_OK ||
        yk_analyze_source(yk_bytes_span(&wish->file.source), options, arena, &result, &error) !=
            YK_OK)
        return yk_command_fail(YK_EXIT_FAILURE, "%s", error.text);
    return show(wish, &result, arena);
}

static int analyze(struct yk_options *options, char **arguments)
{
    (void)options;
    struct wish wish = {.file = {"analyze", take_flag}};
    struct yk_arena arena = {0};
    struct yk_error error;
    int status = yk_kernel_file_take_arguments(&wish.file, arguments, &error) == YK_OK
                     ? fulfil(&wish, &arena)
                     : yk_command_fail(YK_EXIT_USAGE, "%s", error.text);
    yk_kernel_file_free(&wish.file);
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
        "Options:\n" YK_KERNEL_FILE_HELP "  --json\n"
        "      Print JSON in place of the text.\n"
        "  --divisible\n"
        "      Print the source that the parts of a divided launch run.",
    .reads_own_flags = true,
    .main = analyze,
};
