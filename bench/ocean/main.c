#include "clock.h"
#include "correction.h"
#include "fail.h"
#include "median.h"
#include "ocean/accuracy.h"
#include "ocean/agreement.h"
#include "ocean/by_hand.h"
#include "synthetic/world.h"

#include <stdio.h>
#include <string.h>

static const char HELP[] =
    "Usage: yoke-bench-ocean [options]\n"
    "Times yoke-ocean's correction of a synthetic scene: as sequential C, as the code that its\n"
    "directive gives, and as a hand-written kernel on the first OpenCL device. Times include all\n"
    "transfers, and leave out the making of the scene and a warm-up, which builds the kernels.\n"
    "The status is 1 if a result differs from the sequential one by more than the tolerance.\n"
    "\n"
    "  --size N         pixels on each side (default 5600)\n"
    "  --runs N         the two parallel times are medians of so many (default 5)\n"
    "  --strip-rows N   as for yoke-ocean\n";

enum { DEFAULT_SIDE = 5600, DEFAULT_RUNS = 5, PAGE_BYTES = 4096 };
enum { FROM_DIRECTIVE, BY_HAND, CONTENDERS };

typedef void correction(struct atmosphere air, int count, const struct observation *observations,
                        struct product *products);

struct contender {
    const char *name;
    correction *correct;
    double *seconds; /* for each run, over the strips so far */
    struct agreement agreement;
};

struct settings {
    size_t side, runs, strip_rows;
};

/* One strip. As in yoke-ocean, the same memory serves every strip. */
struct trial {
    struct atmosphere air;
    size_t pixels;
    struct observation *original, *input;
    struct product *truth, *expected, *output;
};

static struct settings settings_from(char **words)
{
    struct settings settings = {DEFAULT_SIDE, DEFAULT_RUNS, 0};
    for (; *words; words += 2) {
        if (strcmp(*words, "--help") == 0)
            exit(fputs(HELP, stdout) < 0);
        else if (strcmp(*words, "--size") == 0)
            settings.side = multiple_or_fail(1, words[0], words[1]);
        else if (strcmp(*words, "--runs") == 0)
            settings.runs = multiple_or_fail(1, words[0], words[1]);
        else if (strcmp(*words, "--strip-rows") == 0)
            settings.strip_rows = multiple_or_fail(1, words[0], words[1]);
        else
            fail(EXIT_USAGE, "unknown option %s; see --help", *words);
    }
    if (settings.side > MAX_SIDE)
        fail(EXIT_USAGE, "--size cannot be %zu; give at most %d", settings.side, MAX_SIDE);
    return settings;
}

/* A runtime may leave data on its device. So the input is written afresh, as by a read from a file,
 * and the clock runs until every page of the output has been read. */
static double time_strip(correction *correct, const struct trial *trial)
{
    size_t output_bytes = trial->pixels * sizeof *trial->output;
    memcpy(trial->input, trial->original, trial->pixels * sizeof *trial->input);
    memset(trial->output, 0xff, output_bytes); /* no earlier result can pass for this one */
    double start = clock_now();
    correct(trial->air, (int)trial->pixels, trial->input, trial->output);
    for (size_t byte = 0; byte < output_bytes; byte += PAGE_BYTES)
        (void)((const volatile char *)trial->output)[byte];
    return clock_now() - start;
}

static void race(struct contender *contenders, size_t runs, const struct trial *trial)
{
    for (size_t run = 0; run < runs; run++) {
        for (size_t turn = 0; turn < CONTENDERS; turn++) {
            struct contender *contender = &contenders[(run + turn) % CONTENDERS];
            contender->seconds[run] += time_strip(contender->correct, trial);
            agreement_add(&contender->agreement, trial->pixels, trial->expected, trial->output);
        }
    }
}

/* Returns the sequential time. */
static double measure(struct contender *contenders, struct settings settings)
{
    struct extent extent = {settings.side, settings.side};
    struct strip strip = first_strip(extent, settings.strip_rows);
    struct world *world = allocate_or_fail(sizeof *world);
    world_prepare(world, extent);
    struct trial trial = {.air = atmosphere_of(WORLD_PRESSURE_HPA, WORLD_OZONE_DOBSON)};
    trial.original = allocate_or_fail(strip_pixels(strip) * sizeof *trial.original);
    trial.input = allocate_or_fail(strip_pixels(strip) * sizeof *trial.input);
    trial.truth = allocate_or_fail(strip_pixels(strip) * sizeof *trial.truth);
    trial.expected = allocate_or_fail(strip_pixels(strip) * sizeof *trial.expected);
    trial.output = allocate_or_fail(strip_pixels(strip) * sizeof *trial.output);
    printf("A synthetic scene of %zu by %zu pixels, in strips of %zu rows, on %s\n", extent.columns,
           extent.rows, strip.rows, by_hand_open(strip_pixels(strip)));
    fflush(stdout);

    double sequential = 0;
    struct accuracy accuracy = {0};
    for (; strip.rows; strip = strip_after(extent, strip)) {
        bool is_new_size = trial.pixels != strip_pixels(strip); /* a driver may compile for each */
        trial.pixels = strip_pixels(strip);
        world_observe(world, strip, trial.original, trial.truth);
        sequential += time_strip(correct_pixels_sequentially, &trial);
        memcpy(trial.expected, trial.output, trial.pixels * sizeof *trial.output);
        accuracy_add(&accuracy, trial.pixels, trial.truth, trial.expected);
        for (int i = 0; is_new_size && i < CONTENDERS; i++)
            time_strip(contenders[i].correct, &trial);
        race(contenders, settings.runs, &trial);
    }

    accuracy_print(&accuracy);
    by_hand_close();
    free(trial.output);
    free(trial.expected);
    free(trial.truth);
    free(trial.input);
    free(trial.original);
    free(world);
    return sequential;
}

/* Returns whether both results are within the tolerance. */
static bool report(struct contender *contenders, size_t runs, double sequential)
{
    printf("%-13s %9s %9s %9s %9s %9s %9s %11s %11s\n", "", "seconds", "least", "most", "speed-up",
           "Rrs", "aerosol", "chlorophyll", "other flags");
    printf("%-13s %9.4f\n", "sequential", sequential);
    double medians[CONTENDERS];
    bool holds = true;
    for (int i = 0; i < CONTENDERS; i++) {
        const struct agreement *agreement = &contenders[i].agreement;
        double *seconds = contenders[i].seconds;
        medians[i] = median_of(seconds, runs);
        printf("%-13s %9.4f %9.4f %9.4f %9.2f %9.1e %9.1e %11.1e %11.1e\n", contenders[i].name,
               medians[i], seconds[0], seconds[runs - 1], sequential / medians[i], agreement->rrs,
               agreement->aerosol, agreement->chlorophyll,
               (double)agreement->other_flags / (double)agreement->pixels);
        holds &= agreement_holds(agreement);
    }
    printf("%-53s %9.1e %9.1e %11.1e %11.1e\n", "tolerance", RRS_TOLERANCE, AEROSOL_TOLERANCE,
           CHLOROPHYLL_TOLERANCE, FLAGS_TOLERANCE);
    printf("%s / %s: %.3f\n", contenders[FROM_DIRECTIVE].name, contenders[BY_HAND].name,
           medians[FROM_DIRECTIVE] / medians[BY_HAND]);
    return holds;
}

int main(int count, char **words)
{
    struct settings settings = settings_from(words + (count > 0));
    struct contender contenders[CONTENDERS] = {
        [FROM_DIRECTIVE] = {.name = DIRECTIVE_GIVES, .correct = correct_pixels},
        [BY_HAND] = {.name = "hand-written", .correct = correct_pixels_by_hand}};
    for (int i = 0; i < CONTENDERS; i++)
        contenders[i].seconds = allocate_or_fail(settings.runs * sizeof(double));
    bool holds = report(contenders, settings.runs, measure(contenders, settings));
    for (int i = 0; i < CONTENDERS; i++)
        free(contenders[i].seconds);
    if (!holds)
        fail(EXIT_FAILURE, "wrong result: a difference is beyond the tolerance");
    return EXIT_SUCCESS;
}
