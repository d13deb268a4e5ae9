#include "runs.h"

#include "median.h"

#include <getopt.h>
#include <sched.h>

static const char HELP[] =
    "Usage: yoke-bench-ipsec [options] [large] [mixed]\n"
    "Measures yoke-ipsec's gateway from packets in host memory back to host memory, with no NIC, "
    "in\n"
    "turns with OpenSSL on the same cores. Rates are of plain packets. OpenSSL checks the "
    "results.\n"
    "\n"
    "  large            AES-128-CBC with HMAC-SHA1 on 1,024 bytes, in both directions\n"
    "  mixed            64, 576 and 1,400 bytes as 7:4:1, with six suites; also in arrival order\n"
    "\n"
    "'copied' copies each packet into its batch and out. 'in place' does not, as if a NIC did it.\n"
    "'kernels' counts only the sum of the kernels' times, though those of several batches "
    "overlap.\n"
    "\n"
    "  --cores N        the whole process keeps to so many (default 3)\n"
    "  --tunnels N      default 600\n"
    "  --rate GBIT      for the row in which packets come at fixed times (default 40)\n"
    "  --batch KIB      as for yoke-ipsec\n"
    "  --runs R         figures are medians of so many runs of a second (default 5)\n"
    "  --quick          one short run on few packets\n";

enum { MOST_RUNS = 99 };

struct settings {
    unsigned cores, tunnels, rate, batch, runs;
    bool is_quick;
};

enum { LARGE_OUT = 1, LARGE_IN = 2, MIXED = 4 };

static const struct way {
    const char *name;
    unsigned parts;
    bool copies, is_paced, keeps_order, is_timed, is_openssl;
} WAYS[] = {
    {.name = "in place", .parts = LARGE_OUT | MIXED},
    {.name = "in place, at a fixed rate", .parts = LARGE_OUT, .is_paced = true},
    {.name = "in place, arrival order", .parts = MIXED, .keeps_order = true},
    {.name = "copied", .parts = LARGE_OUT | LARGE_IN | MIXED, .copies = true},
    {.name = "kernels", .parts = MIXED, .is_timed = true},
    {.name = "kernels, arrival order", .parts = MIXED, .keeps_order = true, .is_timed = true},
    {.name = "OpenSSL", .parts = LARGE_OUT | LARGE_IN | MIXED, .is_openssl = true}};

enum { WAY_COUNT = sizeof WAYS / sizeof *WAYS };

static unsigned number_up_to(unsigned most)
{
    char *end;
    unsigned long number = strtoul(optarg, &end, 10);
    if (*end || number < 1 || number > most)
        errx(EXIT_USAGE, "'%s' is no number from 1 to %u; see --help", optarg, most);
    return (unsigned)number;
}

static struct settings read_settings(int count, char **arguments)
{
    static const struct option KNOWN[] = {
        {"cores", required_argument, NULL, 'c'}, {"tunnels", required_argument, NULL, 't'},
        {"rate", required_argument, NULL, 'g'},  {"batch", required_argument, NULL, 'b'},
        {"runs", required_argument, NULL, 'r'},  {"quick", no_argument, NULL, 'q'},
        {"help", no_argument, NULL, 'h'},        {0}};
    struct settings it = {3, 600, 40, USUAL_BATCH_BYTES / 1024, 5, false};
    for (int letter; (letter = getopt_long(count, arguments, "", KNOWN, NULL)) >= 0;) {
        if (letter == 'h')
            exit(fputs(HELP, stdout) < 0);
        if (letter == '?')
            exit(EXIT_USAGE);
        it.cores = letter == 'c' ? number_up_to(CPU_SETSIZE) : it.cores;
        it.tunnels = letter == 't' ? number_up_to(MOST_ASSOCIATIONS) : it.tunnels;
        it.rate = letter == 'g' ? number_up_to(10000) : it.rate;
        it.batch = letter == 'b' ? number_up_to(65536) : it.batch;
        it.runs = letter == 'r' ? number_up_to(MOST_RUNS) : letter == 'q' ? 1 : it.runs;
        it.is_quick |= letter == 'q';
    }
    for (int i = optind; i < count; i++)
        if (strcmp(arguments[i], "large") != 0 && strcmp(arguments[i], "mixed") != 0)
            errx(EXIT_USAGE, "no part is called '%s'; see --help", arguments[i]);
    return it;
}

/* Before the driver starts its threads. Returns how many it has got. */
static unsigned keep_to_cores(unsigned wanted)
{
    cpu_set_t cores;
    sched_getaffinity(0, sizeof cores, &cores);
    for (size_t core = 0; (unsigned)CPU_COUNT(&cores) > wanted; core++)
        CPU_CLR(core, &cores);
    if (sched_setaffinity(0, sizeof cores, &cores) != 0)
        err(EXIT_FAILURE, "cannot keep to %u cores", wanted);
    return (unsigned)CPU_COUNT(&cores);
}

static struct figures run_once(const struct settings *settings, const struct device *device,
                               struct tunnels *tunnels, struct pool *pool, const struct way *way)
{
    double seconds = settings->is_quick ? 0.05 : 1;
    if (way->is_openssl)
        return run_openssl(pool, seconds, settings->cores);
    static struct gateway gateway;
    gateway_open(&gateway, device, tunnels,
                 (struct gateway_settings){.mtu = MOST_PACKET_BYTES,
                                           .batch_bytes = 1024 * (size_t)settings->batch,
                                           .deadline_ns = USUAL_DEADLINE_NS,
                                           .keeps_arrival_order = way->keeps_order,
                                           .times_kernels = way->is_timed});
    struct figures figures = run_gateway(
        &gateway, pool, (struct load){seconds, way->is_paced ? settings->rate : 0, way->copies});
    gateway_close(&gateway);
    return figures;
}

static void show(const struct way *way, double values[FIGURE_COUNT][MOST_RUNS], unsigned runs)
{
    double *rates = values[way->is_timed ? KERNEL_RATE : RATE], rate = median_of(rates, runs);
    printf("  %-27s %8.2f %8.2f %8.2f", way->name, rate, rates[0], rates[runs - 1]);
    if (!way->is_timed && !way->is_openssl)
        printf(" %8.2f %8.2f", median_of(values[MEAN_LATENCY], runs),
               median_of(values[TAIL_LATENCY], runs));
    putchar('\n');
}

static void measure(const struct settings *settings, const char *title, struct traffic traffic)
{
    struct pool pool =
        pool_create(traffic, settings->tunnels, settings->is_quick ? 2 << 20 : 256 << 20);
    struct tunnels tunnels;
    struct device device;
    /* The pool's packets come again in each round. */
    peers_configure(pool.peers, pool.tunnels, 0, &tunnels);
    device_open(&device, 0, NULL);
    device_take_keys(&device, tunnels.keys, tunnels.count);
    printf("\n%s, on %s and %u cores\n  %-27s %8s %8s %8s %8s %8s\n", title, device.name,
           settings->cores, "", "Gbit/s", "least", "most", "mean ms", "99% ms");
    unsigned part = traffic.size == 0 ? MIXED : traffic.is_inbound ? LARGE_IN : LARGE_OUT;
    static double values[WAY_COUNT][FIGURE_COUNT][MOST_RUNS];
    for (unsigned run = 0; run < settings->runs; run++) {
        for (size_t way = 0; way < WAY_COUNT; way++) {
            if (!(WAYS[way].parts & part))
                continue;
            struct figures figures = run_once(settings, &device, &tunnels, &pool, &WAYS[way]);
            for (int i = 0; i < FIGURE_COUNT; i++)
                values[way][i][run] = figures.values[i];
        }
    }
    for (size_t way = 0; way < WAY_COUNT; way++)
        if (WAYS[way].parts & part)
            show(&WAYS[way], values[way], settings->runs);
    fflush(stdout);
    device_close(&device);
    tunnels_free(&tunnels);
    pool_destroy(&pool);
}

static bool is_asked(const char *part, int count, char **arguments)
{
    for (int i = optind; i < count; i++)
        if (strcmp(arguments[i], part) == 0)
            return true;
    return optind == count;
}

int main(int count, char **arguments)
{
    struct settings settings = read_settings(count, arguments);
    settings.cores = keep_to_cores(settings.cores);
    if (is_asked("large", count, arguments)) {
        measure(&settings, "Encrypting 1,024 bytes", (struct traffic){1024, 0, 1, false});
        measure(&settings, "Decrypting 1,024 bytes", (struct traffic){1024, 0, 1, true});
    }
    if (is_asked("mixed", count, arguments))
        measure(&settings, "Encrypting mixed packets", (struct traffic){0, 0, MAIN_SUITES, false});
    return EXIT_SUCCESS;
}
