#include "options.h"

#include "fail.h"

#include <ctype.h>
#include <getopt.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const char HELP[] =
    "Usage: [mpirun ...] yoke-linpack [options]\n"
    "Solves the dense systems that HPL.dat in the current folder lists, on OpenCL devices and\n"
    "CPUs, and prints HPL's result lines.\n"
    "\n"
    "Options:\n"
    "  --devices KIND        auto, all, gpu, cpu or none. auto leaves out the CPU devices of\n"
    "                        native drivers, since OpenBLAS has those cores.\n"
    "  --device-memory SIZE  what a rank may use of each device, such as 512M or 40G\n"
    "  --threads N           of each rank; by default OMP_NUM_THREADS, or its part of the cores\n"
    "  --kernel FORM         of the devices' matrix product: cpu, gpu, tensor, or by default\n"
    "                        auto, the fastest that suits the device\n"
    "  --no-cpu-share        where a rank has devices, its CPU only factors panels\n"
    "  --corrupt             change one element of the matrix, to see the check fail\n"
    "  --quiet               show no progress\n"
    "  --help, --version\n";

enum { MOST_THREADS = 1024 };

const char *const FORM_NAMES[] = {"cpu", "gpu", "tensor", "auto", NULL};
static const char *const DEVICE_NAMES[] = {"auto", "all", "gpu", "cpu", "none", NULL};

static const struct option KNOWN[] = {
    {"devices", required_argument, NULL, 'd'}, {"device-memory", required_argument, NULL, 'm'},
    {"threads", required_argument, NULL, 't'}, {"kernel", required_argument, NULL, 'k'},
    {"no-cpu-share", no_argument, NULL, 's'},  {"corrupt", no_argument, NULL, 'c'},
    {"quiet", no_argument, NULL, 'q'},         {"help", no_argument, NULL, 'h'},
    {"version", no_argument, NULL, 'v'},       {0}};

static int complain(char *error, const char *flag, const char *cure)
{
    snprintf(error, MESSAGE_SIZE, "%s cannot be '%s'; give %s", flag, optarg, cure);
    return 0;
}

static int read_name(const char *const *names, char *error, const char *flag, const char *cure)
{
    for (int i = 0; names[i]; i++)
        if (strcasecmp(optarg, names[i]) == 0)
            return i;
    return complain(error, flag, cure);
}

static double read_size(char *error)
{
    static const char UNITS[] = "KMGT";
    char *end;
    double size = strtod(optarg, &end);
    const char *unit = *end ? strchr(UNITS, toupper((unsigned char)*end)) : NULL;
    if (unit) {
        size = ldexp(size, 10 * (int)(unit - UNITS + 1));
        end += 1 + (tolower((unsigned char)end[1]) == 'i');
    }
    if ((*end && strcasecmp(end, "B") != 0) || !(size >= 1 && isfinite(size)))
        complain(error, "--device-memory", "a size such as 512M or 40G");
    return size;
}

static int read_threads(char *error)
{
    char *end;
    long threads = strtol(optarg, &end, 10);
    if (*end || threads < 1 || threads > MOST_THREADS)
        return complain(error, "--threads", "1 to 1024");
    return (int)threads;
}

struct options options_read(int count, char **arguments, char *error)
{
    struct options options = {.form = FORM_AUTO};
    *error = '\0';
    for (int letter; !*error && (letter = getopt_long(count, arguments, ":", KNOWN, NULL)) >= 0;) {
        if (letter == 'd')
            options.devices = (enum device_choice)read_name(DEVICE_NAMES, error, "--devices",
                                                            "auto, all, gpu, cpu or none");
        else if (letter == 'k')
            options.form =
                (enum form)read_name(FORM_NAMES, error, "--kernel", "auto, cpu, gpu or tensor");
        else if (letter == 'm')
            options.device_bytes = read_size(error);
        else if (letter == 't')
            options.threads = read_threads(error);
        else if (letter == 'h' || letter == 'v')
            exit(fputs(letter == 'h' ? HELP : "yoke-linpack " YOKE_VERSION "\n", stdout) < 0 ||
                 fflush(stdout));
        else if (letter == ':')
            snprintf(error, MESSAGE_SIZE, "%s needs a value; see --help", arguments[optind - 1]);
        else if (letter == '?' && optopt && strncmp(arguments[optind - 1], "--", 2) != 0)
            snprintf(error, MESSAGE_SIZE, "unknown option -%c; see --help", optopt);
        else if (letter == '?')
            snprintf(error, MESSAGE_SIZE, "unknown option %s; see --help", arguments[optind - 1]);
        options.spares_cpu |= letter == 's';
        options.corrupts |= letter == 'c';
        options.is_quiet |= letter == 'q';
    }
    if (!*error && optind < count)
        snprintf(error, MESSAGE_SIZE,
                 "'%s' is no option; the input is HPL.dat in the current folder",
                 arguments[optind]);
    return options;
}
