#include "cli/command.h"

#include "base/alloc.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <string.h>
#include <unistd.h>

static const struct yk_command *const commands[] = {
    &yk_command_run,     &yk_command_tune,    &yk_command_devices, &yk_command_status,
    &yk_command_doctor,  &yk_command_analyze, &yk_command_cc,      &yk_command_nvcc,
    &yk_command_synth,   &yk_command_serve,   &yk_command_keygen,  &yk_command_print_devices,
    &yk_command_examine,
};

int yk_command_fail(int status, const char *format, ...)
{
    char text[1000];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    for (char *at = text; *at; at++)
        if (iscntrl((unsigned char)*at))
            *at = '?';
    yk_warn("%s", text);
    return status;
}

static int print_version(void)
{
    puts("yoke " YOKE_VERSION);
    return EXIT_SUCCESS;
}

static int print_overview(void)
{
    puts("Usage: yoke COMMAND [options]\n\n"
         "Yoke lets an unchanged OpenCL program use the devices of a cluster.\n\nCommands:");
    for (size_t i = 0; i < YK_COUNT_OF(commands); i++)
        if (commands[i]->summary)
            printf("  %-9s %s\n", commands[i]->name, commands[i]->summary);
    puts("\nExample: yoke run -n 2 -- clinfo -l\n"
         "'yoke COMMAND --help' describes a command, and 'yoke --version' prints the version.");
    return EXIT_SUCCESS;
}

static int print_help(const struct yk_command *command)
{
    printf("Usage: yoke %s%s%s\n\n%s\n", command->name, command->scope ? " [options]" : "",
           command->operands, command->description);
    if (command->scope) {
        puts("\nOptions, each with the variable that applies when its flag is absent:");
        yk_options_print_help(command->scope, stdout);
    }
    return EXIT_SUCCESS;
}

static int hand_over(const struct yk_command *command, char **arguments)
{
    for (char **at = arguments; *at && strcmp(*at, "--") != 0; at++) {
        if (strcmp(*at, "--help") == 0 || strcmp(*at, "-h") == 0)
            return print_help(command);
        if (strcmp(*at, "--version") == 0)
            return print_version();
    }
    return command->main(NULL, arguments);
}

static int perform(const struct yk_command *command, char **arguments)
{
    if (command->reads_own_flags)
        return hand_over(command, arguments);
    struct yk_options options;
    struct yk_error error;
    char **operands;
    if (yk_options_from_arguments(command->scope, arguments, &options, &operands, &error) != YK_OK)
        return command->refuse ? command->refuse(arguments, &error)
                               : yk_command_fail(YK_EXIT_USAGE, "%s", error.text);
    int status;
    if (options.wants_help)
        status = print_help(command);
    else if (options.wants_version)
        status = print_version();
    else if (operands[0] && !*command->operands)
        status = yk_command_fail(YK_EXIT_USAGE, "'yoke %s' has no use for '%.80s'; see its --help",
                                 command->name, operands[0]);
    else
        status = command->main(&options, operands);
    yk_options_free(&options);
    return status;
}

static int dispatch(char **arguments)
{
    const char *name = arguments[0];
    if (!name)
        return yk_command_fail(YK_EXIT_USAGE, "no command given; 'yoke --help' lists them");
    if (strcmp(name, "--version") == 0)
        return print_version();
    bool wants_help = !strcmp(name, "--help") || !strcmp(name, "-h") || !strcmp(name, "help");
    if (wants_help && !(name = arguments[1]))
        return print_overview();
    for (size_t i = 0; i < YK_COUNT_OF(commands); i++)
        if (strcmp(name, commands[i]->name) == 0)
            return wants_help ? print_help(commands[i]) : perform(commands[i], arguments + 1);
    return yk_command_fail(YK_EXIT_USAGE, "unknown command '%.80s'; 'yoke --help' lists them",
                           name);
}

/* Keeps sockets off the numbers of closed standard streams. The program finds them closed still. */
static void occupy_standard_streams(void)
{
    int file;
    do
        file = open("/dev/null", O_RDWR | O_CLOEXEC);
    while (file >= 0 && file <= STDERR_FILENO);
    if (file >= 0)
        close(file);
}

int main(int count, char **arguments)
{
    occupy_standard_streams();
    int status = dispatch(arguments + (count > 0));
    if (fflush(stdout) != 0)
        return yk_command_fail(YK_EXIT_FAILURE, "cannot write the output: %s; send it elsewhere",
                               strerror(errno));
    return status;
}
