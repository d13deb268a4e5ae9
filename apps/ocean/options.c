#include "options.h"

#include "atmosphere.h"
#include "fail.h"

#include <getopt.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char HELP[] =
    "Usage: yoke-ocean correct [options] SCENE PRODUCT | synthesize [options] SCENE\n"
    "Atmospheric correction of ocean colour, for GOCI's eight bands. Both files are NetCDF.\n"
    "\n"
    "Commands:\n"
    "  correct            from reflectance at the top of the atmosphere, to remote-sensing\n"
    "                     reflectance, chlorophyll and flags\n"
    "  synthesize         make a synthetic scene, with its true values\n"
    "\n"
    "For correct:\n"
    "  --map FILE         also draw the chlorophyll, as a PNG\n"
    "  --pressure HPA     at sea level; by default the scene's pressure_hpa, or 1013.25\n"
    "  --ozone DOBSON     by default the scene's ozone_dobson, or 300\n"
    "\n"
    "For synthesize:\n"
    "  --size SIZE        COLUMNSxROWS, or one number for both (default 1000)\n"
    "\n"
    "For both:\n"
    "  --strip-rows N     rows to work on at a time; by default those of 2 million pixels\n"
    "  --overwrite        replace outputs that exist\n"
    "  --quiet            show no progress and no summary\n"
    "  --help, --version\n";

enum { DEFAULT_SIDE = 1000 };

static const struct option KNOWN[] = {{"map", required_argument, NULL, 'm'},
                                      {"pressure", required_argument, NULL, 'p'},
                                      {"ozone", required_argument, NULL, 'z'},
                                      {"size", required_argument, NULL, 's'},
                                      {"overwrite", no_argument, NULL, 'o'},
                                      {"quiet", no_argument, NULL, 'q'},
                                      {"help", no_argument, NULL, 'h'},
                                      {"version", no_argument, NULL, 'v'},
                                      {"strip-rows", required_argument, NULL, 'r'},
                                      {0}};

static _Noreturn void print_and_exit(const char *text)
{
    exit(fputs(text, stdout) < 0 || fflush(stdout) ? EXIT_FAILURE : EXIT_SUCCESS);
}

static double number_within(double least, double most, const char *flag, const char *unit)
{
    char *end;
    double number = strtod(optarg, &end);
    if (end == optarg || *end || !(number >= least && number <= most))
        fail(EXIT_USAGE, "%s cannot be '%s'; give %g to %g %s", flag, optarg, least, most, unit);
    return number;
}

static struct extent extent_from(const char *text)
{
    char *end;
    long columns = strtol(text, &end, 10);
    long rows = *end == 'x' ? strtol(end + 1, &end, 10) : columns;
    if (*end || columns < 1 || columns > MAX_SIDE || rows < 1 || rows > MAX_SIDE)
        fail(EXIT_USAGE, "--size cannot be '%s'; give COLUMNSxROWS or one number, from 1 to %d",
             text, MAX_SIDE);
    return (struct extent){(size_t)rows, (size_t)columns};
}

static void take_flags(struct options *options, int count, char **words)
{
    for (int flag; (flag = getopt_long(count, words, ":h", KNOWN, NULL)) != -1;) {
        switch (flag) {
        case 'm':
            options->map = optarg;
            break;
        case 'p':
            options->pressure_hpa =
                number_within(MIN_PRESSURE_HPA, MAX_PRESSURE_HPA, "--pressure", "hPa");
            break;
        case 'z':
            options->ozone_dobson =
                number_within(MIN_OZONE_DOBSON, MAX_OZONE_DOBSON, "--ozone", "Dobson units");
            break;
        case 's':
            options->extent = extent_from(optarg);
            break;
        case 'r':
            options->strip_rows = (size_t)number_within(1, MAX_SIDE, "--strip-rows", "rows");
            break;
        case 'o':
            options->overwrite = true;
            break;
        case 'q':
            options->quiet = true;
            break;
        case 'h':
            print_and_exit(HELP);
        case 'v':
            print_and_exit("yoke-ocean " YOKE_VERSION "\n");
        case ':':
            fail(EXIT_USAGE, "%s needs a value; see --help", words[optind - 1]);
        default:
            if (optopt && strncmp(words[optind - 1], "--", 2) != 0)
                fail(EXIT_USAGE, "unknown option -%c; see --help", optopt);
            fail(EXIT_USAGE, "unknown option %s; see --help", words[optind - 1]);
        }
    }
}

struct options options_parse(int count, char **words)
{
    struct options options = {.pressure_hpa = NAN, .ozone_dobson = NAN};
    take_flags(&options, count, words);
    if (optind == count)
        fail(EXIT_USAGE, "no command is given; see --help");
    const char *command = words[optind];
    int files = count - optind - 1;

    if (strcmp(command, "correct") == 0) {
        if (files != 2)
            fail(EXIT_USAGE, "correct takes two files; name the scene, and then the product");
        if (options.extent.rows)
            fail(EXIT_USAGE, "--size is for synthesize; leave it out");
        options.command = COMMAND_CORRECT;
        options.input = words[optind + 1];
    } else if (strcmp(command, "synthesize") == 0) {
        if (files != 1)
            fail(EXIT_USAGE, "synthesize takes one file; name the scene to write");
        if (options.map || !isnan(options.pressure_hpa) || !isnan(options.ozone_dobson))
            fail(EXIT_USAGE, "--map, --pressure and --ozone are for correct; leave them out");
        options.command = COMMAND_SYNTHESIZE;
        if (!options.extent.rows)
            options.extent = (struct extent){DEFAULT_SIDE, DEFAULT_SIDE};
    } else {
        fail(EXIT_USAGE, "no command is called '%s'; give correct or synthesize", command);
    }
    options.output = words[count - 1];
    return options;
}
