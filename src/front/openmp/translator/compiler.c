#include "front/openmp/translator/compiler.h"

#include "base/config.h"
#include "base/process.h"
#include "base/words.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* Set for the compiler, which tells a wrapper that leads back here. */
#define STARTED "YOKE_CC_STARTED"

static volatile sig_atomic_t running, interruption;

/* This program is libexec/yoke/yoke-cc below it. */
static const char *installed(const char *name)
{
    char prefix[PATH_MAX] = "";
    for (int level = realpath("/proc/self/exe", prefix) ? 3 : 0; level > 0 && strrchr(prefix, '/');
         level--)
        *strrchr(prefix, '/') = '\0';
    return yk_cc_format("%s/%s", prefix, name);
}

struct yk_strings yk_compiler_command(const struct yk_command_line *line)
{
    const char *variable = line->uses_mpi ? "YOKE_MPICC" : "YOKE_CC",
               *chosen = yk_config_variable(variable);
    struct yk_strings command = {0};
    char **words = NULL;
    chosen = chosen ? chosen : line->uses_mpi ? "mpicc" : "cc";
    if (getenv(STARTED)) {
        yk_warn("the C compiler runs 'yoke cc' in its turn; name the real one in %s", variable);
        return command;
    }
    if (!yk_words_append(&words, chosen) || !words) {
        yk_warn("%s is '%.300s', which is no command; set it to a C compiler", variable, chosen);
        return command;
    }
    for (size_t i = 0; words[i]; i++)
        yk_strings_add(&command, yk_cc_format("%s", words[i]));
    yk_words_free(words);
    yk_strings_add(&command, "-fopenmp");
    if (line->uses_mpi) {
        yk_strings_add(&command, "-idirafter");
        yk_strings_add(&command, installed("include"));
    }
    return command;
}

struct yk_strings yk_compiler_line(const struct yk_strings *compiler,
                                   const struct yk_command_line *line, unsigned kinds,
                                   const char *const *more)
{
    struct yk_strings command = {0};
    for (size_t i = 0; i < compiler->count; i++)
        yk_strings_add(&command, compiler->items[i]);
    yk_command_line_pick(line, kinds, &command);
    while (*more)
        yk_strings_add(&command, *more++);
    return command;
}

bool yk_compiler_add_libraries(const struct yk_command_line *line, struct yk_strings *command)
{
    const char *runtime = installed("lib/yoke/libyoke-omp.so.1"),
               *partition = installed("lib/libyoke-mpi.a");
    if (yk_strings_have(&line->words, "-static")) {
        yk_warn("a static program cannot load OpenCL; leave out -static");
        return false;
    }
    if (access(runtime, R_OK) != 0) {
        yk_warn("cannot read %s: %s; build or install Yoke again", runtime, strerror(errno));
        return false;
    }
    for (const char *const *word = YK_WORDS("-x", "none", runtime, "-Xlinker", "-rpath", "-Xlinker",
                                            installed("lib/yoke"));
         *word; word++)
        yk_strings_add(command, *word);
    yk_strings_add(command, YK_WRAPPING);
    if (line->uses_mpi && access(partition, R_OK) == 0)
        yk_strings_add(command, partition);
    return true;
}

static void pass_on(int number)
{
    interruption = number;
    if (running)
        kill(running, number);
}

static _Noreturn void become(const struct yk_strings *command, bool hides_messages)
{
    int messages = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0);
    if (hides_messages)
        dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDERR_FILENO);
    setenv(STARTED, "1", 1);
    int status = yk_process_execute((char **)command->items), failure = errno;
    dup2(messages, STDERR_FILENO);
    if (!hides_messages)
        yk_warn("cannot run '%.300s': %s; install it, or name a compiler in YOKE_CC or YOKE_MPICC",
                command->items[0], strerror(failure));
    _exit(status);
}

int yk_compiler_run(const struct yk_strings *command, bool hides_messages)
{
    static const int endings[] = {SIGHUP, SIGINT, SIGTERM};
    for (size_t i = 0; i < sizeof endings / sizeof *endings; i++)
        if (signal(endings[i], pass_on) == SIG_IGN)
            signal(endings[i], SIG_IGN);
    signal(SIGCHLD, SIG_DFL);
    struct yk_error error;
    pid_t child;
    int fate = 0;
    if (interruption)
        return 128 + interruption;
    if (yk_process_fork(SIGTERM, &child, &error) != YK_OK) {
        yk_warn("%s", error.text);
        return EXIT_FAILURE;
    }
    if (child == 0)
        become(command, hides_messages);
    running = child;
    while (waitpid(child, &fate, 0) < 0 && errno == EINTR)
        continue;
    running = 0;
    return yk_process_status(fate);
}

struct yk_span yk_compiler_read(const char *path)
{
    struct stat facts;
    FILE *file = stat(path, &facts) == 0 && S_ISREG(facts.st_mode) ? fopen(path, "re") : NULL;
    if (!file)
        return (struct yk_span){0};
    size_t size = (size_t)facts.st_size;
    uint8_t *bytes = yk_cc_take(size + 1, 1);
    bool is_read = fread(bytes, 1, size, file) == size;
    fclose(file);
    return is_read ? (struct yk_span){bytes, size} : (struct yk_span){0};
}

bool yk_compiler_write(const char *path, const char *mode, struct yk_span bytes)
{
    FILE *file = yk_cc_equal(path, "-") ? fdopen(dup(STDOUT_FILENO), "w") : fopen(path, mode);
    bool is_written = file && fwrite(bytes.data, 1, bytes.size, file) == bytes.size;
    is_written = file && fclose(file) == 0 && is_written;
    if (!is_written)
        yk_warn("cannot write %s: %s; check the folder and its room", path, strerror(errno));
    return is_written;
}
