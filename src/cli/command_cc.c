#include "cli/command.h"
#include "cli/loader.h"

#include "base/process.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define TRANSLATOR "libexec/yoke/yoke-cc"

static int compile(struct yk_options *options, char **arguments)
{
    (void)options;
    arguments += arguments[0] && strcmp(arguments[0], "--") == 0;
    if (!arguments[0])
        return yk_command_fail(YK_EXIT_USAGE,
                               "nothing to compile; try 'yoke cc -o program program.c'");
    struct yk_error error;
    char *translator;
    if (yk_loader_find_file(TRANSLATOR, "install libclang-16-dev and build Yoke again", &translator,
                            &error) != YK_OK)
        return yk_command_fail(YK_EXIT_FAILURE, "%s", error.text);
    /* In the place of the word before them, which has done its work. */
    *--arguments = translator;
    int status = yk_process_execute(arguments);
    yk_command_fail(status, "cannot run %.300s: %s; build or install Yoke again", translator,
                    strerror(errno));
    free(translator);
    return status;
}

const struct yk_command yk_command_cc = {
    .name = "cc",
    .summary = "Compile a C program so that its OpenMP loops run on devices",
    .operands = " [--mpi] [--emit] [CC-OPTIONS] FILE...",
    .description =
        "Stands in for cc, or for mpicc with --mpi, and turns OpenMP loops into OpenCL\n"
        "kernels. A region that cannot be translated runs as ordinary OpenMP, with a warning.\n"
        "With --emit it writes the generated source, NAME.yoke.c, and compiles nothing.\n"
        "\n"
        "YOKE_CC and YOKE_MPICC name other compilers. YOKE_OMP_DEVICE, which is cpu, gpu,\n"
        "any, all or host, says where the program's loops run. Exits with the compiler's\n"
        "status.",
    .reads_own_flags = true,
    .main = compile,
};
