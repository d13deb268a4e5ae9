#include "settings.h"

#include "applications.h"
#include "fail.h"
#include "row.h"

#include <errno.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { ITEM_SIZE = 32, MAX_NODES = 1024 };

static const char USAGE[] =
    "Usage: yoke-bench [options]\n"
    "Measures Yoke beside its baselines. The columns take turns, every result is checked, and "
    "each\n"
    "figure is the median of the runs. PoCL is held to its pthread driver, on one thread.\n"
    "\n"
    "  --rows A,B,...        measure only these, and the baselines that they need\n"
    "  --applications A,...  measure only these, or 'all'; by default rows and applications\n"
    "  --columns A,B,...     the default is all that can run here, and for applications the\n"
    "                        usual ones of those\n"
    "  --runs N              default 5, and 3 for applications\n"
    "  --aim MS              applications take the steps that last about so long on the first\n"
    "                        column (default 1000)\n"
    "  --quick               one short run: rough figures in seconds\n"
    "  --cores A,B,...       for yoke run (default 1,1); pinned gets as many as the first node\n"
    "  --devices KIND,...    for yoke run (default cpu); native takes the first kind\n"
    "  --hostfile FILE       measure a job on these hosts: transfers are between the first two,\n"
    "                        or between this machine and whichever of them is another\n"
    "  --mpirun-args 'ARGS'  more words for every mpirun, Yoke's and the baselines' alike\n"
    "  --pocl-remote PREFIX  an installation with bin/pocld and lib/libpocl.so\n"
    "  --program PATH        measure the OpenCL rows with PATH ROW..., which must print a line\n"
    "                        \"name value unit\" for each\n"
    "  --idle                instead: the CPU share of an idle client and idle nodes, and their\n"
    "                        memory before and after a million launches\n"
    "  --growth              instead: time and memory at ten times the commands, buffers or\n"
    "                        bytes (default columns: native, shm and span)\n"
    "  --start N             instead: the time for N nodes to start, run a checked program and\n"
    "                        stop, with PoCL's cache empty and then warm (default column: mpi)\n"
    "  --json FILE           also write the results, with every run's figure, to FILE\n"
    "  --plots FOLDER        also draw the applications' ratios there, as SVG\n"
    "  --time-limit SECONDS  for one run of one column (default 300)\n"
    "  --help, --version\n";

static void print_help(void)
{
    printf("%s\nRows:\n", USAGE);
    for (int row = 0; row < ROW_COUNT; row++)
        printf("  %-20s  %s (%s)\n", ROWS[row].name, ROWS[row].meaning, ROWS[row].unit);
    printf("\nApplications:\n");
    for (int i = 0; i < APPLICATION_COUNT; i++)
        printf("  %-20s  %s\n", APPLICATIONS[i].name, APPLICATIONS[i].meaning);
    printf("\nColumns:\n");
    for (int column = 0; column < COLUMN_COUNT; column++)
        printf("  %-20s  %s\n", COLUMNS[column].name, COLUMNS[column].meaning);
}

/* Takes the next item of a list with commas. `*list` becomes NULL after the last. */
static void next_item(const char **list, char item[ITEM_SIZE])
{
    size_t length = strcspn(*list, ",");
    snprintf(item, ITEM_SIZE, "%.*s", (int)length, *list);
    *list = (*list)[length] ? *list + length + 1 : NULL;
}

static unsigned parse_number(const char *option, const char *text, unsigned most)
{
    char *rest;
    long number = strtol(text, &rest, 10);
    if (*rest || number < 1 || number > (long)most)
        fail(EXIT_USAGE, "%s takes a number from 1 to %u, not '%s'", option, most, text);
    return (unsigned)number;
}

static unsigned parse_set(const char *what, const char *list, int (*find)(const char *name))
{
    unsigned set = 0;
    while (list) {
        char name[ITEM_SIZE];
        next_item(&list, name);
        int member = find(name);
        if (member < 0)
            fail(EXIT_USAGE, "no %s is called '%s'; --help lists them", what, name);
        set |= 1u << member;
    }
    return set;
}

/* Without quotes, Yoke and the baselines are sure to split them alike. */
static const char *check_plain_words(const char *text)
{
    if (strpbrk(text, "'\"\\"))
        fail(EXIT_USAGE, "--mpirun-args takes plain words; set the rest as OMPI_MCA_ variables");
    return text;
}

static void parse_cores(struct settings *settings)
{
    for (const char *list = settings->cores; list; settings->node_count++) {
        char item[ITEM_SIZE];
        next_item(&list, item);
        unsigned cores = parse_number("--cores", item, 1024);
        settings->all_cores += cores;
        if (settings->node_count == 0)
            settings->first_node_cores = cores;
    }
}

static void parse_devices(struct settings *settings)
{
    for (const char *list = settings->devices; list;) {
        char kind[ITEM_SIZE];
        next_item(&list, kind);
        if (strcmp(kind, "all") != 0 && strcmp(kind, "cpu") != 0 && strcmp(kind, "gpu") != 0 &&
            strcmp(kind, "fpga") != 0)
            fail(EXIT_USAGE, "--devices takes all, cpu, gpu or fpga, not '%s'", kind);
        if (!settings->kinds[0][0])
            format_or_fail(settings->kinds[0], KIND_SIZE, "%s", kind);
        format_or_fail(settings->kinds[1], KIND_SIZE, "%s", kind);
    }
}

static void apply_option(struct settings *settings, int option, const char *spelling)
{
    switch (option) {
    case 'r':
        settings->rows = parse_set("row", optarg, row_find);
        break;
    case 'a':
        settings->applications = strcmp(optarg, "all") == 0
                                     ? APPLICATIONS_ALL
                                     : parse_set("application", optarg, application_find);
        break;
    case 'A':
        settings->aim_ms = parse_number("--aim", optarg, 60000);
        break;
    case 'P':
        settings->plots = optarg;
        break;
    case 'c':
        settings->columns = parse_set("column", optarg, column_find);
        break;
    case 'n':
        settings->runs = parse_number("--runs", optarg, MAX_RUNS);
        break;
    case 't':
        settings->time_limit = parse_number("--time-limit", optarg, 86400);
        break;
    case 'q':
        settings->quick = true;
        break;
    case 'i':
        settings->idle = true;
        break;
    case 'g':
        settings->growth = true;
        break;
    case 'C':
        settings->cores = optarg;
        break;
    case 'd':
        settings->devices = optarg;
        break;
    case 's':
        settings->start = parse_number("--start", optarg, MAX_NODES);
        break;
    case 'H':
        settings->hostfile = optarg;
        break;
    case 'm':
        settings->mpirun_arguments = check_plain_words(optarg);
        break;
    case 'R':
        settings->pocl_remote = optarg;
        break;
    case 'p':
        settings->program = optarg;
        break;
    case 'j':
        settings->json = optarg;
        break;
    case 'h':
        print_help();
        exit(EXIT_SUCCESS);
    case 'v':
        puts("yoke-bench " YOKE_VERSION);
        exit(EXIT_SUCCESS);
    case ':':
        fail(EXIT_USAGE, "%s needs a value; see --help", spelling);
    default:
        fail(EXIT_USAGE, "unknown option %s; see --help", spelling);
    }
}

static void parse_options(struct settings *settings, int argc, char **argv)
{
    static const struct option options[] = {
        {"rows", required_argument, NULL, 'r'},
        {"applications", required_argument, NULL, 'a'},
        {"aim", required_argument, NULL, 'A'},
        {"plots", required_argument, NULL, 'P'},
        {"columns", required_argument, NULL, 'c'},
        {"runs", required_argument, NULL, 'n'},
        {"time-limit", required_argument, NULL, 't'},
        {"quick", no_argument, NULL, 'q'},
        {"idle", no_argument, NULL, 'i'},
        {"growth", no_argument, NULL, 'g'},
        {"cores", required_argument, NULL, 'C'},
        {"devices", required_argument, NULL, 'd'},
        {"start", required_argument, NULL, 's'},
        {"hostfile", required_argument, NULL, 'H'},
        {"mpirun-args", required_argument, NULL, 'm'},
        {"pocl-remote", required_argument, NULL, 'R'},
        {"program", required_argument, NULL, 'p'},
        {"json", required_argument, NULL, 'j'},
        {"help", no_argument, NULL, 'h'},
        {"version", no_argument, NULL, 'v'},
        {0},
    };
    for (;;) {
        const char *spelling = argv[optind];
        int option = getopt_long(argc, argv, "+:h", options, NULL);
        if (option == -1)
            break;
        apply_option(settings, option, spelling);
    }
    if (optind < argc)
        fail(EXIT_USAGE, "unexpected argument '%s'; see --help", argv[optind]);
}

static void find_own_folder(char folder[PATH_MAX])
{
    char *slash = realpath("/proc/self/exe", folder) ? strrchr(folder, '/') : NULL;
    if (!slash)
        fail(EXIT_FAILURE, "cannot read /proc/self/exe: %s; mount /proc", strerror(errno));
    *slash = '\0';
}

/* Leaves out of the default what cannot run, and refuses it when it was asked for. */
static void rule_out_columns(struct settings *settings, bool chosen, unsigned set, const char *cure)
{
    for (int column = 0; chosen && column < COLUMN_COUNT; column++)
        if (is_in_set(settings->columns & set, column))
            fail(EXIT_USAGE, "the column %s needs %s", COLUMNS[column].name, cure);
    settings->columns &= ~set;
}

static bool is_on_path(const char *program)
{
    for (const char *list = getenv("PATH"); list && *list; list += *list == ':') {
        char path[PATH_MAX];
        size_t length = strcspn(list, ":");
        snprintf(path, sizeof path, "%.*s/%s", (int)length, list, program);
        if (access(path, X_OK) == 0)
            return true;
        list += length;
    }
    return false;
}

static void rule_out_missing_mpi(struct settings *settings, bool chosen)
{
    const unsigned set = COLUMNS_JOB | COLUMNS_OMPI;
    char path[PATH_MAX];
    settings_program_path(settings, "mpi", path);
    if (!(settings->columns & set) || (access(path, X_OK) == 0 && is_on_path("mpirun")))
        return;
    rule_out_columns(settings, chosen || settings->start || settings->hostfile, set,
                     "Open MPI: run `make bench`");
    say("leaving out the columns that need Open MPI; `make bench` installs it");
}

/* A quick run has time to compile the kernels for only one column. */
static unsigned usual_application_columns(const struct settings *settings)
{
    unsigned remote = 1 << COLUMN_SHM | 1 << COLUMN_TCP | 1 << COLUMN_POCL_REMOTE;
    unsigned divided = COLUMNS_SPAN | 1 << COLUMN_THREADS | 1 << COLUMN_OMPI_SHM;
    if (settings->hostfile)
        return COLUMNS_HOSTS;
    if (settings->quick)
        return 1 << COLUMN_SPAN;
    return 1 << COLUMN_NATIVE | remote | (strcmp(settings->devices, "cpu") == 0 ? divided : 0);
}

static void settle_columns(struct settings *settings)
{
    bool chosen = settings->columns != 0;
    if (!chosen && settings->start)
        settings->columns = 1 << COLUMN_MPI;
    else if (!chosen && settings->growth)
        settings->columns = 1 << COLUMN_NATIVE | 1 << COLUMN_SHM | 1 << COLUMN_SPAN;
    else if (!chosen)
        settings->columns = settings->hostfile ? COLUMNS_NATIVE | COLUMNS_HOSTS : COLUMNS_ALL;
    if (!settings->pocl_remote)
        rule_out_columns(settings, chosen, 1 << COLUMN_POCL_REMOTE, "--pocl-remote PREFIX");
    if (!settings->hostfile)
        rule_out_columns(settings, chosen, COLUMNS_HOSTS, "--hostfile FILE");
    if ((settings->idle || settings->start) && !(settings->columns &= COLUMNS_YOKE & ~COLUMNS_SPAN))
        fail(EXIT_USAGE, "%s watches Yoke: choose among the columns shm, tcp, tls, mpi and mpi-tcp",
             settings->idle ? "--idle" : "--start");
    if (settings->growth)
        rule_out_columns(settings, chosen, COLUMNS_ALL & ~(COLUMNS_NATIVE | COLUMNS_REMOTE),
                         "no OpenCL, and --growth watches only that");
    rule_out_missing_mpi(settings, chosen);
    settings->application_columns = settings->columns & COLUMNS_WITH_APPLICATIONS &
                                    (chosen ? COLUMNS_ALL : usual_application_columns(settings));
}

/* Whatever is not named is measured only if nothing is, and some column has it. */
static void settle_subjects(struct settings *settings)
{
    if (settings->applications && !settings->application_columns)
        fail(EXIT_USAGE, "none of those columns runs applications; see --help");
    if (settings->rows || settings->applications)
        return;
    if (!settings->program && settings->application_columns)
        settings->applications = APPLICATIONS_ALL;
    for (int column = 0; column < COLUMN_COUNT; column++)
        if (!settings->applications ||
            (is_in_set(settings->columns, column) && COLUMNS[column].rows))
            settings->rows = ROWS_ALL;
    if (settings->program) /* those that were written for the other rows lack it */
        settings->rows &= ~(1u << ROW_ENQUEUE);
}

static void make_folder_for_plots(const char *path)
{
    struct stat found;
    if ((mkdir(path, 0777) != 0 && errno != EEXIST) || stat(path, &found) != 0 ||
        !S_ISDIR(found.st_mode) || access(path, W_OK) != 0)
        fail(EXIT_USAGE, "cannot write to --plots %s: %s", path, strerror(errno));
}

static void refuse_conflicts(const struct settings *settings)
{
    if (settings->idle + settings->growth + (settings->start != 0) + (settings->hostfile != NULL) >
        1)
        fail(EXIT_USAGE, "give only one of --idle, --growth, --start and --hostfile");
    if (settings->hostfile && strchr(settings->devices, ','))
        fail(EXIT_USAGE, "--hostfile reorders the hosts, so --devices takes one kind for all");
}

void settings_parse(struct settings *settings, int argc, char **argv)
{
    *settings = (struct settings){.aim_ms = 1000,
                                  .time_limit = 300,
                                  .cores = "1,1",
                                  .devices = "cpu",
                                  .mpirun_arguments = ""};
    parse_options(settings, argc, argv);
    refuse_conflicts(settings);
    settings->application_runs = settings->runs ? settings->runs : settings->quick ? 1 : 3;
    if (settings->runs == 0)
        settings->runs = settings->quick ? 1 : 5;
    if (settings->program && access(settings->program, X_OK) != 0)
        fail(EXIT_USAGE, "cannot run --program %s: %s", settings->program, strerror(errno));
    parse_cores(settings);
    parse_devices(settings);
    find_own_folder(settings->folder);
    settle_columns(settings);
    settle_subjects(settings);
    settings->has_like_devices = !settings->hostfile && !strchr(settings->devices, ',') &&
                                 strcmp(settings->devices, "all") != 0;
    if (settings->plots)
        make_folder_for_plots(settings->plots);
}

void settings_program_path(const struct settings *settings, const char *name, char path[PATH_MAX])
{
    format_or_fail(path, PATH_MAX, "%s/../libexec/yoke-bench-%s", settings->folder, name);
}
