/* Usage: study_client MANNER OPTIONS SOURCE [HEADER-NAME HEADER-TEXT]
 * Below `yoke run`, analyses the source for every device, and prints on a line each the kernels'
 * names or the failure. A device that shares the first one's analysis gets "same". MANNER is what
 * the program is like: plain, ignoring (SIGCHLD), reaping, forking, or leaving (before the end). */
#include "client/includes.h"
#include "client/study.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static void require(bool condition, const char *what)
{
    if (!condition) {
        fprintf(stderr, "study_client: cannot %s\n", what);
        exit(EXIT_FAILURE);
    }
}

static void hear_of_loss(uint32_t node, const char *text)
{
    (void)node;
    require(false, text);
}

static void reap_all(int number)
{
    (void)number;
    int earlier = errno;
    while (waitpid(-1, NULL, WNOHANG) > 0)
        continue;
    errno = earlier;
}

static struct yk_study *create_study(char **arguments)
{
    struct yk_named_text header = {yk_span_of_text(arguments[2]),
                                   yk_span_of_text(arguments[2] ? arguments[3] : NULL)};
    struct yk_sources sources;
    require(yk_includes_gather(yk_span_of_text(arguments[1]), arguments[0], &header.text,
                               arguments[2] != NULL, &sources, NULL) == YK_OK,
            "gather the includes");
    struct yk_named_text *files = yk_alloc_array(sources.file_count, sizeof *files);
    for (size_t i = 0; i < sources.file_count; i++)
        files[i] = (struct yk_named_text){yk_span_of_text(sources.files[i].path),
                                          {sources.files[i].bytes, sources.files[i].size}};
    struct yk_study *study =
        yk_study_create(&(struct yk_build_request){.text = yk_span_of_text(sources.text),
                                                   .options = yk_span_of_text(sources.options),
                                                   .folder = yk_span_of_text(sources.folder),
                                                   .file_count = (uint32_t)sources.file_count,
                                                   .files = files,
                                                   .header_count = arguments[2] != NULL,
                                                   .headers = &header});
    free(files);
    yk_sources_free(&sources);
    return study;
}

static void print(const struct yk_analysis *analysis)
{
    if (analysis->failure) {
        printf("failure: %s\n", analysis->failure);
        return;
    }
    for (uint32_t i = 0; i < analysis->kernel_count; i++)
        printf("%s ", analysis->kernels[i].name);
    puts(analysis->divisible.size ? "divisible" : "whole");
}

/* The child must get an answer at once, whether or not the parent's analysis has ended. */
static void finish_in_child(struct yk_client *client, struct yk_study *study,
                            const struct yk_client_device *device)
{
    int fate = -1;
    yk_client_unlock(client);
    pid_t child = fork();
    yk_client_lock(client);
    if (child == 0) {
        const struct yk_analysis *analysis = yk_study_finish(client, study, device);
        bool has_answer = analysis->failure || analysis->kernel_count > 0;
        yk_study_release(client, study);
        _exit(!has_answer);
    }
    require(waitpid(child, &fate, 0) == child && fate == 0, "finish in a child");
}

int main(int count, char **arguments)
{
    require(count == 4 || count == 6, "use these arguments");
    const char *manner = arguments[1];
    if (strcmp(manner, "ignoring") == 0)
        signal(SIGCHLD, SIG_IGN);
    if (strcmp(manner, "reaping") == 0)
        sigaction(SIGCHLD, &(struct sigaction){.sa_handler = reap_all}, NULL);
    require(open("/dev/zero", O_RDONLY) >= 0, "open a file that children could inherit");

    struct yk_options options;
    require(yk_options_from_environment(&options, NULL) == YK_OK, "read the options");
    struct yk_client *client = yk_client_open(&options, hear_of_loss);
    struct yk_study *study = create_study(arguments + 2);
    size_t device_count;
    yk_client_lock(client);
    const struct yk_client_device *devices = yk_client_devices(client, &device_count);
    require(device_count > 0, "find a device");
    for (size_t i = 0; i < device_count; i++)
        yk_study_begin(client, study, &devices[i]);
    if (strcmp(manner, "forking") == 0)
        finish_in_child(client, study, devices);
    if (strcmp(manner, "leaving") == 0) {
        yk_client_unlock(client);
        while (access("leave", F_OK) != 0)
            usleep(10 * 1000);
        return EXIT_SUCCESS;
    }
    const struct yk_analysis *first = yk_study_finish(client, study, devices);
    print(first);
    for (size_t i = 1; i < device_count; i++) {
        const struct yk_analysis *analysis = yk_study_finish(client, study, &devices[i]);
        if (analysis == first)
            puts("same");
        else
            print(analysis);
    }
    yk_study_release(client, study);
    yk_client_unlock(client);
    return EXIT_SUCCESS;
}
