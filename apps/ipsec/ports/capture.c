/* Capture files. The output has the input's kind of link, and each packet its time. */
#include "ports/ethernet.h"

#include <errno.h>
#include <pcap/pcap.h>
#include <unistd.h>

enum { MOST_FRAME_BYTES = MOST_LINK_BYTES + MOST_PACKET_BYTES, SNAPSHOT_BYTES = 262144 };

struct capture {
    struct port port;
    const char *input_name, *output_name;
    pcap_t *input, *pattern;
    pcap_dumper_t *output;
    bool is_ethernet, is_damaged;
    uint64_t count;
    uint8_t frame[MOST_FRAME_BYTES];
};

static enum supply receive(struct port *port, struct arrival *arrival)
{
    struct capture *self = (struct capture *)port;
    struct pcap_pkthdr *header;
    const uint8_t *bytes;
    int outcome = pcap_next_ex(self->input, &header, &bytes);
    if (outcome != 1) {
        self->is_damaged = outcome != PCAP_ERROR_BREAK;
        return ENDED;
    }
    self->count++;
    arrival->side = EITHER_SIDE;
    arrival->stamp = (uint64_t)header->ts.tv_sec << 32 | (uint32_t)header->ts.tv_usec;
    (self->is_ethernet ? ethernet_unwrap : arrival_take)(arrival, bytes, header->caplen);
    return ARRIVED;
}

static _Noreturn void fail_to_write(const struct capture *self)
{
    errx(EXIT_FAILURE, "cannot write %s: %s; check its folder and disk", self->output_name,
         strerror(errno));
}

static bool send_packet(struct port *port, const struct departure *departure)
{
    struct capture *self = (struct capture *)port;
    uint32_t size =
        (uint32_t)(self->is_ethernet ? ethernet_wrap(self->frame, departure) : departure->size);
    struct pcap_pkthdr header = {
        {(time_t)(departure->stamp >> 32), (uint32_t)departure->stamp}, size, size};
    pcap_dump((uint8_t *)self->output, &header, self->is_ethernet ? self->frame : departure->bytes);
    if (ferror(pcap_dump_file(self->output)))
        fail_to_write(self);
    return true;
}

static bool close_files(struct port *port)
{
    struct capture *self = (struct capture *)port;
    if (pcap_dump_flush(self->output) != 0)
        fail_to_write(self);
    bool is_whole = !self->is_damaged;
    if (!is_whole)
        warnx("%s is damaged after %llu packets (%s); the output has what came before",
              self->input_name, (unsigned long long)self->count, pcap_geterr(self->input));
    pcap_dump_close(self->output);
    pcap_close(self->pattern);
    pcap_close(self->input);
    free(self);
    return is_whole;
}

/* libpcap does not say what a file has. */
static unsigned precision_of(FILE *file)
{
    uint32_t magic = 0;
    bool has_nanoseconds = pread(fileno(file), &magic, sizeof magic, 0) == sizeof magic &&
                           (magic == 0xa1b23c4d || magic == 0x4d3cb2a1);
    return has_nanoseconds ? PCAP_TSTAMP_PRECISION_NANO : PCAP_TSTAMP_PRECISION_MICRO;
}

struct port *capture_open(const char *input, const char *output)
{
    struct capture *self = zeroed(1, sizeof *self);
    self->port = (struct port){.receive = receive, .send = send_packet, .close = close_files};
    self->input_name = input;
    self->output_name = output;
    FILE *file = strcmp(input, "-") == 0 ? stdin : fopen(input, "rbe");
    if (!file)
        errx(EXIT_FAILURE, "cannot read %s: %s; check the name", input, strerror(errno));
    char error[PCAP_ERRBUF_SIZE];
    unsigned precision = precision_of(file);
    self->input = pcap_fopen_offline_with_tstamp_precision(file, precision, error);
    if (!self->input)
        errx(EXIT_FAILURE, "%s is no capture (%s); give a pcap or pcapng file", input, error);
    int link = pcap_datalink(self->input);
    self->is_ethernet = link == DLT_EN10MB;
    if (!self->is_ethernet && link != DLT_RAW && link != DLT_IPV4 && link != DLT_IPV6)
        errx(EXIT_FAILURE, "%s has the link type %s; give an Ethernet or raw IP capture", input,
             pcap_datalink_val_to_description_or_dlt(link));
    /* A tunnel may change the version of IP. */
    self->pattern = pcap_open_dead_with_tstamp_precision(self->is_ethernet ? DLT_EN10MB : DLT_RAW,
                                                         SNAPSHOT_BYTES, precision);
    self->output = self->pattern ? pcap_dump_open(self->pattern, output) : NULL;
    if (!self->output)
        fail_to_write(self);
    return &self->port;
}
