#include "cli/command.h"
#include "cli/kernel_file.h"
#include "cli/loader.h"

#include "base/alloc.h"
#include "base/file.h"
#include "base/process.h"
#include "base/text.h"
#include "model/circuit.h"
#include "node/scratch.h"
#include "study/writing.h"

#include <string.h>

enum {
    USUAL_GROUP_ITEMS = 256,
    LEAST_BUS_BYTES = 8,
    MOST_BUS_BYTES = 128,
    MOST_LOCAL_BYTES = 1 << 20
};

struct wish {
    struct yk_kernel_file file;
    struct yk_synth_order order;
};

static yk_status take_output(struct wish *wish, const char *value, struct yk_error *error)
{
    if (!value || !*value || strlen(value) >= sizeof wish->order.output)
        return YK_FAIL(error, YK_ERR_INVALID, "-o needs a folder; see 'yoke synth --help'");
    memcpy(wish->order.output, value, strlen(value) + 1);
    return YK_OK;
}

static yk_status take_flag(struct yk_kernel_file *file, char ***at, struct yk_error *error)
{
    struct wish *wish = YK_CONTAINER_OF(file, struct wish, file);
    struct yk_synth_options *options = &wish->order.options;
    const struct {
        const char *flag;
        uint32_t *number, least, most;
    } numbers[] = {{"--copies", &options->copies, 1, YK_CIRCUIT_MOST_COPIES},
                   {"--group-size", &options->group_items, 1, YK_CIRCUIT_MOST_GROUP_ITEMS},
                   {"--local-bytes", &options->local_bytes, 1, MOST_LOCAL_BYTES},
                   {"--bus-bytes", &options->bus_bytes, LEAST_BUS_BYTES, MOST_BUS_BYTES},
                   {"--latency", &options->latency, 1, YK_CIRCUIT_MOST_LATENCY}};
    const char *flag = **at;
    size_t length = strcspn(flag, "=");
    for (size_t i = 0; i < YK_COUNT_OF(numbers); i++) {
        if (length != strlen(numbers[i].flag) || strncmp(flag, numbers[i].flag, length) != 0)
            continue;
        const char *value = flag[length] ? flag + length + 1 : (*at)[1] ? *++*at : "";
        unsigned long number = yk_text_is_number(value) ? strtoul(value, NULL, 10) : 0;
        bool is_bus = numbers[i].number == &options->bus_bytes;
        if (number < numbers[i].least || number > numbers[i].most ||
            (is_bus && number & (number - 1)))
            return YK_FAIL(error, YK_ERR_INVALID, "%s cannot be '%.40s'; give %s from %u to %u",
                           numbers[i].flag, value, is_bus ? "a power of two" : "a number",
                           numbers[i].least, numbers[i].most);
        *numbers[i].number = (uint32_t)number;
        return YK_OK;
    }
    if (flag[1] == 'o')
        return take_output(wish, flag[2] ? flag + 2 : *++*at, error);
    if (strcmp(flag, "--may-alias") == 0)
        options->may_alias = true;
    else if (strcmp(flag, "--no-resources") == 0)
        wish->order.counts_resources = false;
    else
        return yk_kernel_file_take_flag(file, at, error);
    return YK_OK;
}

static void note_signal(int signal)
{
    (void)signal;
}

/* The synthesiser gets a terminal's interrupt too, and then the folder can be removed. */
static int hand_over(struct wish *wish, const char *options, const char *synthesiser,
                     const char *folder, struct yk_arena *arena)
{
    struct yk_span order = {(const uint8_t *)&wish->order, sizeof wish->order};
    signal(SIGINT, note_signal);
    if (!yk_file_write(yk_write_string(arena, "%s/" YK_ORDER_FILE, folder), order) ||
        !yk_file_write(yk_write_string(arena, "%s/" YK_ORDER_TEXT, folder),
                       yk_bytes_span(&wish->file.source)) ||
        !yk_file_write(yk_write_string(arena, "%s/" YK_ORDER_OPTIONS, folder),
                       yk_span_of_text(options)))
        return yk_command_fail(YK_EXIT_FAILURE, "cannot write in %.300s; check TMPDIR", folder);
    int status =
        yk_process_status(yk_process_run((const char *[]){synthesiser, folder, NULL}, NULL, NULL));
    if (status > YK_EXIT_FAILURE && status != 128 + SIGINT)
        return yk_command_fail(YK_EXIT_FAILURE,
                               "the synthesiser has ended with status %d; check that "
                               "there is memory, and that LLVM 16 is installed",
                               status);
    return status;
}

static int fulfil(struct wish *wish, struct yk_arena *arena)
{
    struct yk_error error;
    const char *options;
    char *synthesiser;
    if (yk_kernel_file_read(&wish->file, arena, &options, &error) != YK_OK ||
        yk_loader_find_file(YK_SYNTHESISER,
                            "install llvm-16-dev and libclang-16-dev, and build Yoke again",
                            &synthesiser, &error) != YK_OK)
        return yk_command_fail(YK_EXIT_FAILURE, "%s", error.text);
    yk_scratch_sweep();
    struct yk_scratch scratch = yk_scratch_open();
    int status = scratch.path ? hand_over(wish, options, synthesiser, scratch.path, arena)
                              : yk_command_fail(YK_EXIT_FAILURE,
                                                "cannot make a folder in %.200s; check TMPDIR",
                                                yk_scratch_parent());
    yk_scratch_close(&scratch);
    free(synthesiser);
    return status;
}

static int synthesise(struct yk_options *options, char **arguments)
{
    (void)options;
    struct wish wish = {.file = {"synth", take_flag},
                        .order = {.goal = YK_GOAL_VERILOG,
                                  .compiles = true,
                                  .counts_resources = true,
                                  .module_count = 1,
                                  .options = {1, YK_CIRCUIT_BUS_BYTES, YK_CIRCUIT_LATENCY,
                                              USUAL_GROUP_ITEMS, YK_CIRCUIT_LOCAL_BYTES}}};
    struct yk_arena arena = {0};
    struct yk_error error;
    yk_status status = yk_kernel_file_take_arguments(&wish.file, arguments, &error);
    if (status == YK_OK && !*wish.order.output)
        status = YK_FAIL(&error, YK_ERR_INVALID, "no folder given for the Verilog; add -o FOLDER");
    int result =
        status == YK_OK ? fulfil(&wish, &arena) : yk_command_fail(YK_EXIT_USAGE, "%s", error.text);
    yk_kernel_file_free(&wish.file);
    yk_arena_free(&arena);
    return result;
}

const struct yk_command yk_command_synth = {
    .name = "synth",
    .summary = "Turn each kernel into a pipelined circuit, in Verilog",
    .operands = " [options] FILE.cl -o FOLDER",
    .description =
        "Writes a module for each kernel of an OpenCL C file, and the units that they use,\n"
        "into FOLDER, and reports their depth, initiation intervals and resources. Exits\n"
        "with status 1, and names the line, if a kernel has something that is not covered.\n"
        "\n"
        "Options:\n" YK_KERNEL_FILE_HELP "  --copies N\n"
        "      Repeat the datapath N times (default 1).\n"
        "  --group-size N\n"
        "      The most work-items in a work-group (default 256).\n"
        "  --local-bytes N\n"
        "      The most local memory of a work-group (default 32768).\n"
        "  --bus-bytes N\n"
        "      The width of the AXI4 port to memory (default 64).\n"
        "  --latency N\n"
        "      The cycles of memory latency that the queues cover (default 64).\n"
        "  --may-alias\n"
        "      Let a buffer that is written overlap other arguments.\n"
        "  --no-resources\n"
        "      Do not run Yosys, which takes a minute or more for each kernel.",
    .reads_own_flags = true,
    .main = synthesise,
};
