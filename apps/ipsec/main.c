#include "config/config.h"
#include "options.h"

#include <errno.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>

static struct gateway gateway;

static void on_signal(int number)
{
    *(number == SIGUSR1 ? &gateway.is_to_report : &gateway.is_to_stop) = true;
}

static void handle(int number, int flags)
{
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART | flags};
    sigaction(number, &action, NULL);
}

static bool is_same_file(const char *one, const char *other)
{
    struct stat a, b;
    return one && other && stat(one, &a) == 0 && stat(other, &b) == 0 && S_ISREG(a.st_mode) &&
           a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

static void protect_inputs(const struct options *options)
{
    const char *inputs[] = {options->config, options->read},
               *outputs[] = {options->write, options->stats};
    for (int i = 0; i < 4; i++)
        if (is_same_file(inputs[i / 2], outputs[i % 2]))
            errx(EXIT_USAGE, "%s is an input too; write to another file", outputs[i % 2]);
}

static void read_config(const struct options *options, struct tunnels *tunnels)
{
    char *text = zeroed(MOST_CONFIG_BYTES + 1, 1), error[MESSAGE_SIZE];
    FILE *file = fopen(options->config, "rbe");
    if (file)
        setvbuf(file, NULL, _IONBF, 0); /* which would keep a copy of the keys */
    size_t size = file ? fread(text, 1, MOST_CONFIG_BYTES + 1, file) : 0;
    if (!file || ferror(file))
        errx(EXIT_USAGE, "cannot read %s: %s; check --config", options->config, strerror(errno));
    fclose(file);
    if (size > MOST_CONFIG_BYTES)
        errx(EXIT_USAGE, "%s is larger than 64 MiB; check --config", options->config);
    if (!config_parse(text, size, options->is_mirrored, tunnels, error))
        errx(EXIT_USAGE, "%s: %s", options->config, error);
    explicit_bzero(text, size);
    free(text);
}

static struct port *open_port(const struct options *options, const struct tunnels *tunnels)
{
    if (options->read)
        return capture_open(options->read, options->write);
    if (options->tun)
        return tun_open(options->tun, options->settings.mtu, tunnels);
#ifdef IPSEC_HAS_DPDK
    const uint8_t *next_hops[2];
    for (int side = 0; side < 2; side++)
        next_hops[side] = options->has_next_hop[side] ? options->next_hops[side] : NULL;
    return dpdk_open(options->dpdk, options->settings.mtu, next_hops);
#else
    errx(EXIT_USAGE, "this build has no DPDK; install libdpdk-dev, and build again");
#endif
}

static _Noreturn void fail_to_write(const char *name)
{
    errx(EXIT_FAILURE, "cannot write %s: %s; check --stats", name, strerror(errno));
}

int main(int count, char **arguments)
{
    struct options options = options_read(count, arguments);
    protect_inputs(&options);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0}); /* a core file would have the keys */
    struct tunnels tunnels;
    read_config(&options, &tunnels);
    struct device device;
    device_open(&device, options.device, NULL);
    device_take_keys(&device, tunnels.keys, tunnels.count);
    tunnels_forget_keys(&tunnels);
    gateway_open(&gateway, &device, &tunnels, options.settings);
    FILE *stats = options.stats ? fopen(options.stats, "we") : NULL;
    if (options.stats && !stats)
        fail_to_write(options.stats);
    struct port *port = open_port(&options, &tunnels);

    /* A second signal ends even a gateway that is stuck. */
    handle(SIGINT, (int)SA_RESETHAND);
    handle(SIGTERM, (int)SA_RESETHAND);
    handle(SIGUSR1, 0);
    if (!options.is_quiet && !options.read)
        warnx("ready, with %u states on %s", tunnels.count, device.name);
    gateway_run(&gateway, port);

    bool is_whole = port->close(port);
    if (options.read && gateway.is_to_stop)
        warnx("stopped by a signal; %s may lack the last packets", options.write);
    if (!options.is_quiet)
        counts_say(&gateway.counts);
    if (stats)
        counts_write_json(&gateway.counts, stats);
    if (stats && fclose(stats) != 0)
        fail_to_write(options.stats);
    gateway_close(&gateway);
    device_close(&device);
    tunnels_free(&tunnels);
    return is_whole && !(options.read && gateway.is_to_stop) ? EXIT_SUCCESS : EXIT_FAILURE;
}
