#include "options.h"

#include <getopt.h>
#include <netinet/ether.h>
#include <strings.h>

static const char HELP[] =
    "Usage: yoke-ipsec --config FILE (--read IN --write OUT | --tun NAME | --dpdk ARGS) [options]\n"
    "An ESP gateway in tunnel mode, with static keys, whose cryptography runs on an OpenCL "
    "device.\n"
    "SIGUSR1 prints the counts of packets, and SIGINT or SIGTERM ends it.\n"
    "\n"
    "Tunnels:\n"
    "  --config FILE        the 'xfrm state add' and 'xfrm policy add' lines of ip -batch\n"
    "  --mirror             the file is the peer's, so swap its policies' directions\n"
    "  --mtu BYTES          of ESP packets; default 1500, and 65535 for captures\n"
    "\n"
    "Packets:\n"
    "  --read FILE          an Ethernet or raw IP capture; its ESP is decrypted, and the rest\n"
    "                       encrypted\n"
    "  --write FILE         the capture that they go to\n"
    "  --tun NAME           plain packets pass through this TUN device, and ESP through the\n"
    "                       kernel's routes\n"
    "  --dpdk ARGS          DPDK's own arguments, for two ports: inside, then outside\n"
    "  --inside-mac MAC     with --dpdk, the next hop; by default frames keep their addresses\n"
    "  --outside-mac MAC    the same, outside\n"
    "\n"
    "Others:\n"
    "  --device KIND        gpu or cpu; by default the first GPU, or else any device\n"
    "  --batch KIB          the size of a batch (default 2048)\n"
    "  --deadline MICROS    how long a packet may wait for its batch to fill (default 500)\n"
    "  --stats FILE         at the end, write the counts as JSON\n"
    "  --quiet              print only errors and warnings\n"
    "  --help, --version\n";

enum { LEAST_MTU = 68 + MOST_OVERHEAD, USUAL_MTU = 1500 };

static const struct option KNOWN[] = {{"config", required_argument, NULL, 'c'},
                                      {"mirror", no_argument, NULL, 'M'},
                                      {"mtu", required_argument, NULL, 'm'},
                                      {"read", required_argument, NULL, 'r'},
                                      {"write", required_argument, NULL, 'w'},
                                      {"tun", required_argument, NULL, 't'},
                                      {"dpdk", required_argument, NULL, 'D'},
                                      {"inside-mac", required_argument, NULL, 'i'},
                                      {"outside-mac", required_argument, NULL, 'o'},
                                      {"device", required_argument, NULL, 'd'},
                                      {"batch", required_argument, NULL, 'b'},
                                      {"deadline", required_argument, NULL, 'l'},
                                      {"stats", required_argument, NULL, 's'},
                                      {"quiet", no_argument, NULL, 'q'},
                                      {"help", no_argument, NULL, 'h'},
                                      {"version", no_argument, NULL, 'v'},
                                      {0}};

static size_t number_within(long least, long most, const char *flag)
{
    char *end;
    long number = strtol(optarg, &end, 10);
    if (end == optarg || *end || number < least || number > most)
        errx(EXIT_USAGE, "%s cannot be '%s'; give %ld to %ld", flag, optarg, least, most);
    return (size_t)number;
}

static void read_next_hop(struct options *options, enum side side)
{
    struct ether_addr address;
    if (!ether_aton_r(optarg, &address))
        errx(EXIT_USAGE, "'%s' is no Ethernet address; give one such as 02:00:00:00:00:01", optarg);
    memcpy(options->next_hops[side], &address, MAC_BYTES);
    options->has_next_hop[side] = true;
}

static cl_device_type read_device(void)
{
    if (strcasecmp(optarg, "gpu") != 0 && strcasecmp(optarg, "cpu") != 0)
        errx(EXIT_USAGE, "--device cannot be '%s'; give gpu or cpu", optarg);
    return strcasecmp(optarg, "gpu") == 0 ? CL_DEVICE_TYPE_GPU : CL_DEVICE_TYPE_CPU;
}

static void take(struct options *options, int letter, const char *word)
{
    switch (letter) {
    case 'c':
        options->config = optarg;
        break;
    case 'r':
        options->read = optarg;
        break;
    case 'w':
        options->write = optarg;
        break;
    case 't':
        options->tun = optarg;
        break;
    case 'D':
        options->dpdk = optarg;
        break;
    case 's':
        options->stats = optarg;
        break;
    case 'M':
        options->is_mirrored = true;
        break;
    case 'q':
        options->is_quiet = true;
        break;
    case 'd':
        options->device = read_device();
        break;
    case 'i':
    case 'o':
        read_next_hop(options, letter == 'i' ? INSIDE : OUTSIDE);
        break;
    case 'm':
        options->settings.mtu = number_within(LEAST_MTU, MOST_PACKET_BYTES, "--mtu");
        break;
    case 'b':
        options->settings.batch_bytes = 1024 * number_within(1, 65536, "--batch");
        break;
    case 'l':
        options->settings.deadline_ns = 1000 * number_within(0, 10000000, "--deadline");
        break;
    case 'h':
    case 'v':
        exit(fputs(letter == 'h' ? HELP : "yoke-ipsec " YOKE_VERSION "\n", stdout) < 0 ||
             fflush(stdout));
    case ':':
        errx(EXIT_USAGE, "%s needs a value; see --help", word);
    default:
        if (optopt && strncmp(word, "--", 2) != 0)
            errx(EXIT_USAGE, "unknown option -%c; see --help", optopt);
        errx(EXIT_USAGE, "unknown option %s; see --help", word);
    }
}

struct options options_read(int count, char **arguments)
{
    struct options options = {
        .settings = {.batch_bytes = USUAL_BATCH_BYTES, .deadline_ns = USUAL_DEADLINE_NS}};
    for (int letter; (letter = getopt_long(count, arguments, ":", KNOWN, NULL)) >= 0;)
        take(&options, letter, arguments[optind - 1]);
    if (optind < count)
        errx(EXIT_USAGE, "'%s' is no option; see --help", arguments[optind]);
    if (!options.config)
        errx(EXIT_USAGE, "there is no --config; see --help");
    if (!options.read != !options.write || !!options.read + !!options.tun + !!options.dpdk != 1)
        errx(EXIT_USAGE, "packets need one way; give --read with --write, or --tun, or --dpdk");
    if (!options.dpdk && (options.has_next_hop[INSIDE] || options.has_next_hop[OUTSIDE]))
        errx(EXIT_USAGE, "only --dpdk takes next hops; remove --inside-mac and --outside-mac");
    if (options.settings.mtu == 0)
        options.settings.mtu = options.read ? MOST_PACKET_BYTES : USUAL_MTU;
    return options;
}
