#include "cli/command.h"
#include "cli/cuda_runtime.h"
#include "cli/nvcc_line.h"
#include "cli/search.h"

#include "base/alloc.h"
#include "base/config.h"
#include "base/process.h"
#include "base/words.h"

#include <errno.h>
#include <string.h>

#define CHOSEN "YOKE_NVCC"
#define USUAL_TOOLKIT "/usr/local/cuda"

/* The nvcc that an outer `yoke nvcc` started, which tells a wrapper that leads back here. */
#define STARTED "YOKE_NVCC_STARTED"

/* nvcc splits its lists at commas and passes them through a shell. A colon splits a run path. */
#define UNSAFE_LETTERS "\"'`$\\,:\n"

static char *find_in_toolkit(const char *toolkit)
{
    char *path = yk_format("%s/bin/nvcc", toolkit), *found = yk_search_program(path);
    free(path);
    return found;
}

static yk_status find_nvcc(char **nvcc, struct yk_error *error)
{
    const char *chosen = yk_config_variable(CHOSEN), *toolkit = yk_config_variable("CUDA_HOME");
    *nvcc = yk_search_program(chosen ? chosen : "nvcc");
    if (!*nvcc && chosen)
        return YK_FAIL(error, YK_ERR_INVALID,
                       CHOSEN " is '%.300s', which is no program; set it to the path of nvcc",
                       chosen);
    if (!*nvcc)
        *nvcc = find_in_toolkit(toolkit ? toolkit : USUAL_TOOLKIT);
    if (!*nvcc)
        return YK_FAIL(error, YK_ERR_INVALID,
                       "no nvcc on the PATH or in %.300s/bin; install the CUDA 13 toolkit, or name "
                       "its nvcc in " CHOSEN,
                       toolkit ? toolkit : USUAL_TOOLKIT);
    const char *started = getenv(STARTED);
    if (started && strcmp(started, *nvcc) == 0)
        return YK_FAIL(error, YK_ERR_INVALID,
                       "%.300s runs 'yoke nvcc' in its turn; name NVIDIA's own nvcc in " CHOSEN,
                       *nvcc);
    return YK_OK;
}

static yk_status check_folder(const char *folder, struct yk_error *error)
{
    if (!folder)
        return YK_FAIL(error, YK_ERR_INVALID, YK_CUDA_ABSENCE);
    if (strpbrk(folder, UNSAFE_LETTERS))
        return YK_FAIL(error, YK_ERR_INVALID,
                       "nvcc cannot pass the folder %.300s to the linker; move Yoke to a path "
                       "without '%c'",
                       folder, *strpbrk(folder, UNSAFE_LETTERS));
    return YK_OK;
}

static int become_nvcc(const char *nvcc, const char *folder, char **arguments)
{
    struct yk_error error;
    char **command;
    if (yk_nvcc_line_make(nvcc, folder, arguments, &command, &error) != YK_OK)
        return yk_command_fail(YK_EXIT_USAGE, "%s", error.text);
    setenv(STARTED, nvcc, 1);
    int status = yk_process_execute(command);
    yk_command_fail(status, "cannot run '%.300s': %s; check the toolkit's installation", nvcc,
                    strerror(errno));
    yk_words_free(command);
    return status;
}

static int compile(struct yk_options *options, char **arguments)
{
    (void)options;
    if (!arguments[0])
        return yk_command_fail(YK_EXIT_USAGE,
                               "nothing to compile; try 'yoke nvcc -o program program.cu'");
    struct yk_error error;
    char *folder = yk_cuda_runtime_folder(), *nvcc = NULL;
    int status = check_folder(folder, &error) == YK_OK && find_nvcc(&nvcc, &error) == YK_OK
                     ? become_nvcc(nvcc, folder, arguments)
                     : yk_command_fail(YK_EXIT_FAILURE, "%s", error.text);
    free(nvcc);
    free(folder);
    return status;
}

const struct yk_command yk_command_nvcc = {
    .name = "nvcc",
    .summary = "Compile a CUDA program for Yoke",
    .operands = " [--] [NVCC-OPTIONS] FILE...",
    .description =
        "Runs NVIDIA's nvcc so that the program holds PTX and links Yoke's CUDA runtime.\n"
        "Refuses NVIDIA's other libraries, such as cuBLAS, and separately compiled device\n"
        "code. Exits with nvcc's status.\n"
        "\n"
        "It takes the nvcc that " CHOSEN " names, or else the one on the PATH, or else\n"
        "that of CUDA_HOME or " USUAL_TOOLKIT ". 'yoke nvcc -- --help' lists its options.",
    .reads_own_flags = true,
    .main = compile,
};
