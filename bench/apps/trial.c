#include "apps/trial.h"

#include "clock.h"
#include "fail.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char USAGE[] =
    "Usage: %s [--scale quick|cpu|gpu] [--steps STEPS | --aim MS] NAME...\n"
    "Builds each application, runs one step of it untimed, and then times STEPS (default 2), from\n"
    "the creation of its buffers to the end of its download. It checks the result against a\n"
    "reference, and prints the seconds, the relative error and a checksum. --aim chooses the "
    "steps\n"
    "that take about so many milliseconds. The scale (default cpu) sets the sizes.\n\nNames:";

static const double TOLERANCE = 1e-3;

struct plan {
    enum scale scale;
    size_t steps;
    double aim; /* seconds, or 0 */
};

static double time_steps(const struct team *team, const struct application *application,
                         struct job *job, size_t steps)
{
    job->steps = steps;
    if (team->is_first)
        memset(job->output, 0, job->output_count * sizeof(float));
    if (team->meet)
        team->meet();
    double start = clock_now();
    application->run(job);
    double seconds = clock_now() - start;
    job_release_buffers(job);
    return seconds;
}

/* A run's time is a fixed part, and a part for each step. */
static size_t steps_for(const struct team *team, const struct application *application,
                        struct job *job, double aim)
{
    double fixed = time_steps(team, application, job, 1), seconds = fixed;
    size_t steps = 1;
    while (seconds - fixed < aim / 8 && seconds < aim)
        seconds = time_steps(team, application, job, steps *= fixed < aim / 8 ? 4 : 2);
    if (steps == 1 || seconds <= fixed)
        return 1;
    return (size_t)fmax(1, 1.5 + (aim - fixed) * (double)(steps - 1) / (seconds - fixed));
}

static uint64_t checksum_of(const struct job *job)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < job->output_count; i++) {
        uint32_t word;
        memcpy(&word, &job->output[i], sizeof word);
        sum = (sum ^ word) * UINT64_C(1099511628211);
    }
    return sum;
}

static bool try(const struct team *team, const struct application *application, struct plan plan)
{
    struct job job = {.size = application->sizes[plan.scale]};
    job_open(&job, application->source);
    if (team->is_first)
        application->prepare(&job);
    time_steps(team, application, &job, 1);
    size_t steps = plan.aim > 0 ? steps_for(team, application, &job, plan.aim) : plan.steps;
    double seconds = time_steps(team, application, &job, steps);
    double error = team->is_first ? application->error(&job) : 0;
    bool is_right = error < TOLERANCE;
    if (team->is_first)
        printf("%s size %zu steps %zu seconds %.6f error %.1e checksum %016" PRIx64 " %s\n",
               application->name, job.size, steps, seconds, error, checksum_of(&job),
               is_right ? "verified" : "wrong");
    fflush(stdout);
    job_close(&job);
    return is_right;
}

static const struct application *find(const struct team *team, const char *name)
{
    for (const struct application *const *each = team->applications; *each; each++)
        if (strcmp((*each)->name, name) == 0)
            return *each;
    fail(EXIT_USAGE, "no application is called '%s'; see --help", name);
}

static enum scale scale_of(const char *name)
{
    static const char *const NAMES[SCALE_COUNT] = {"quick", "cpu", "gpu"};
    for (enum scale scale = 0; name && scale < SCALE_COUNT; scale++)
        if (strcmp(NAMES[scale], name) == 0)
            return scale;
    fail(EXIT_USAGE, "--scale takes quick, cpu or gpu");
}

static int print_usage(const struct team *team, const char *program, int status)
{
    printf(USAGE, program);
    for (const struct application *const *each = team->applications; *each; each++)
        printf(" %s", (*each)->name);
    putchar('\n');
    return status;
}

int trial_main(const struct team *team, char **argv)
{
    struct plan plan = {.scale = SCALE_CPU, .steps = 2};
    char **words = argv + 1;
    for (; words[0] && words[0][0] == '-'; words += 2) {
        if (strcmp(words[0], "--help") == 0)
            return print_usage(team, argv[0], EXIT_SUCCESS);
        if (strcmp(words[0], "--scale") == 0)
            plan.scale = scale_of(words[1]);
        else if (strcmp(words[0], "--steps") == 0)
            plan.steps = multiple_or_fail(1, words[0], words[1]);
        else if (strcmp(words[0], "--aim") == 0 && team->meet)
            fail(EXIT_USAGE, "each rank would choose other steps for --aim; give --steps");
        else if (strcmp(words[0], "--aim") == 0)
            plan.aim = (double)multiple_or_fail(1, words[0], words[1]) / 1e3;
        else
            fail(EXIT_USAGE, "unknown option %s; see --help", words[0]);
    }
    if (!words[0])
        return print_usage(team, argv[0], EXIT_USAGE);
    for (char **name = words; *name; name++)
        find(team, *name);
    bool are_right = true;
    for (; *words; words++)
        are_right &= try(team, find(team, *words), plan);
    return are_right ? EXIT_SUCCESS : EXIT_FAILURE;
}
