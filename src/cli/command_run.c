#include "cli/command.h"
#include "cli/job.h"

static int run(struct yk_options *options, char **operands)
{
    if (!operands[0])
        return yk_command_fail(YK_EXIT_USAGE,
                               "no program to run; name one, as in 'yoke run -n 2 -- clinfo'");
    return yk_job_run(options, operands);
}

const struct yk_command yk_command_run = {
    .name = "run",
    .summary = "Run a program on the devices of the nodes",
    .operands = " [--] PROGRAM [ARGS]",
    .description = "Runs PROGRAM with one OpenCL platform, which holds the devices of every node.\n"
                   "A CUDA program that links the runtime as a shared library gets Yoke's.\n"
                   "Exits with the program's status, and leaves no process behind.",
    .scope = YK_SCOPE_RUN,
    .main = run,
};
