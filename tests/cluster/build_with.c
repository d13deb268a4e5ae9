/* Builds programs for the first device, and prints the names of each one's kernels, sorted, on a
 * line. A build that fails prints its log and ends the program with status 3. The arguments are
 * steps, taken in order:
 *   options TEXT        use these for the builds that follow
 *   embed NAME TEXT     give this header to the builds that follow, which then compile and link
 *   build TEXT          build this source
 *   run COMMAND         run a shell command
 *   watch FOLDER        at the end, print the files in it that were opened from now on */
#include <CL/cl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <unistd.h>

enum { MAX_HEADERS = 8, MAX_KERNELS = 64, BUILD_FAILED = 3 };

static cl_device_id device;
static cl_context context;
static const char *options = "";
static cl_program headers[MAX_HEADERS];
static const char *header_names[MAX_HEADERS];
static cl_uint header_count;

static void require(int condition, const char *what)
{
    if (!condition) {
        fprintf(stderr, "build_with: cannot %s\n", what);
        exit(EXIT_FAILURE);
    }
}

static cl_program from_text(const char *text)
{
    cl_program program = clCreateProgramWithSource(context, 1, &text, NULL, NULL);
    require(program != NULL, "create a program");
    return program;
}

static void end_if_failed(cl_program program, cl_int status)
{
    static char log[1 << 16];
    if (status == CL_SUCCESS)
        return;
    require(!clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL),
            "get the log");
    printf("%s\n", log);
    exit(BUILD_FAILED);
}

static int compare_names(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

static void print_kernels(cl_program program)
{
    char list[4096] = "", *names[MAX_KERNELS];
    require(!clGetProgramInfo(program, CL_PROGRAM_KERNEL_NAMES, sizeof list, list, NULL),
            "list the kernels");
    size_t count = 0;
    for (char *name = strtok(list, ";"); name && count < MAX_KERNELS; name = strtok(NULL, ";"))
        names[count++] = name;
    qsort(names, count, sizeof *names, compare_names);
    for (size_t i = 0; i < count; i++)
        printf("%s%s", i > 0 ? " " : "", names[i]);
    printf("\n");
}

static void build(const char *text)
{
    cl_program program = from_text(text);
    if (header_count == 0) {
        end_if_failed(program, clBuildProgram(program, 0, NULL, options, NULL, NULL));
    } else {
        cl_program object = program;
        end_if_failed(object, clCompileProgram(object, 0, NULL, options, header_count, headers,
                                               header_names, NULL, NULL));
        cl_int status;
        program = clLinkProgram(context, 0, NULL, "", 1, &object, NULL, NULL, &status);
        require(status == CL_SUCCESS, "link");
        clReleaseProgram(object);
    }
    print_kernels(program);
    clReleaseProgram(program);
}

static void print_opened_files(int watcher)
{
    _Alignas(struct inotify_event) char events[16 * (sizeof(struct inotify_event) + NAME_MAX + 1)];
    for (ssize_t size; (size = read(watcher, events, sizeof events)) > 0;) {
        for (char *at = events; at < events + size;) {
            const struct inotify_event *event = (const void *)at;
            if (event->len > 0 && !(event->mask & IN_ISDIR))
                printf("opened %s\n", event->name);
            at += sizeof *event + event->len;
        }
    }
}

int main(int argc, char **argv)
{
    cl_platform_id platform;
    require(!clGetPlatformIDs(1, &platform, NULL), "find a platform");
    require(!clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL), "find a device");
    context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    int watcher = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    for (int i = 1; i < argc; i += 2) {
        const char *step = argv[i], *value = argv[i + 1];
        require(value != NULL, "take a step without a value");
        if (strcmp(step, "options") == 0) {
            options = value;
        } else if (strcmp(step, "embed") == 0) {
            require(++i + 1 < argc && header_count < MAX_HEADERS, "embed that header");
            header_names[header_count] = value;
            headers[header_count++] = from_text(argv[i + 1]);
        } else if (strcmp(step, "build") == 0) {
            build(value);
        } else if (strcmp(step, "run") == 0) {
            require(system(value) == 0, "run the command");
        } else {
            require(strcmp(step, "watch") == 0, "take an unknown step");
            require(inotify_add_watch(watcher, value, IN_OPEN) >= 0, "watch the folder");
        }
    }
    print_opened_files(watcher);
    return 0;
}
