/* Any bytes are safe as yoke-ipsec's config, as a frame, and as what an authentic packet holds. */
#include "config/config.h"
#include "ports/ethernet.h"

#define KEY " 0x00112233445566778899aabbccddeeff"
#define ENDS_4 " src 0.0.0.1 dst 0.0.0.0 proto esp mode tunnel"
#define ENDS_6 " src ::1 dst ::2 proto esp mode tunnel"

static const char CONFIG[] =
    "x s a" ENDS_4 " spi 1 replay-window 0 enc aes" KEY " auth sha1" KEY "\n"
    "x s a" ENDS_4 " spi 2 replay-window 0 aead rfc4106(gcm(aes))" KEY "00000000 64\n"
    "x s a" ENDS_6 " spi 1 enc aes" KEY " auth-trunc sha256" KEY " 128\n"
    "x p a proto udp dport 1 dir out action block\n"
    "x p a dir out tmpl" ENDS_6 "\n"
    "x p a src ::/0 dir out tmpl" ENDS_4 "\n"
    "x p a dir in tmpl proto esp mode tunnel\n"
    "x p a src ::/0 dir in tmpl proto esp mode tunnel\n";

static void read_config(const char *start, size_t start_size, const uint8_t *data, size_t size)
{
    struct tunnels tunnels;
    char error[MESSAGE_SIZE], *text = malloc(start_size + size + 1);
    memcpy(text + 1, start, start_size);
    memcpy(text + 1 + start_size, data, size);
    if (!config_parse(text + 1, start_size + size, size % 2, &tunnels, error) &&
        !strstr(error, "; "))
        abort();
    tunnels_free(&tunnels);
    free(text);
}

/* The batch's memory ends with the packet's slot, and what leaves must lie within it. */
static void pass_packet(struct tunnels *tunnels, const uint8_t *bytes, size_t size, bool is_frame)
{
    static _Alignas(LINE_BYTES) uint8_t landed[LARGEST_SLOT], frame[LARGEST_SLOT];
    struct link_header link = {0};
    struct arrival arrival = {.bytes = landed, .link = &link, .flaw = ON_ITS_WAY};
    (is_frame ? ethernet_unwrap : arrival_take)(&arrival, bytes, size);
    if (arrival.flaw != ON_ITS_WAY || arrival.size > MOST_PACKET_BYTES)
        return;
    struct batch batch = {.landings = &(struct landing){0},
                          .links = &link,
                          .packets = &(struct packet){.landing = 0}};
    batch_land(&batch, arrival.size, EITHER_SIDE, 0);
    batch.memory = calloc(batch.used + sizeof(struct job) + 1, 1);
    memcpy(batch.memory + HEADROOM, landed, arrival.size);
    if (esp_admit(tunnels, &batch, 0, MOST_PACKET_BYTES) == ON_ITS_WAY) {
        const struct job *job = &batch.packets->job;
        const struct association *it = &tunnels->associations[job->association];
        size_t end = job->offset + (it->integrity == GCM ? 16 : 24) + job->length + it->tag_bytes;
        if (job->offset % 4 || end > batch.used || job->length == 0 ||
            job->length % (it->integrity == GCM ? 4 : 16))
            abort();
        batch.memory[batch_verdicts_offset(&batch)] = GOOD;
        struct departure departure;
        if (esp_release(tunnels, &batch, 0, &departure) < FIRST_DROP) {
            if (departure.bytes < batch.memory ||
                departure.bytes + departure.size > batch.memory + end ||
                ip_parse(departure.bytes, departure.size, &(struct ip_packet){0}) != ON_ITS_WAY)
                abort();
            if (is_frame)
                ethernet_wrap(frame, &departure);
        }
    }
    free(batch.memory);
}

/* As the text of an ESP packet that has met congestion, with GCM. */
static void pass_text(struct tunnels *tunnels, const uint8_t *data, size_t size)
{
    enum { BEFORE = IPV4_HEADER_BYTES + ESP_HEADER_BYTES + GCM_IV_BYTES, TAG = 8 };
    uint8_t *packet = calloc(BEFORE + size + TAG, 1);
    ip_write_header(packet, &(struct flow){.version = 4, .protocol = 50}, 3,
                    BEFORE - IPV4_HEADER_BYTES + size + TAG, 0, false);
    write_32(packet + IPV4_HEADER_BYTES, 2);
    memcpy(packet + BEFORE, data, size);
    pass_packet(tunnels, packet, BEFORE + size + TAG, false);
    free(packet);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct tunnels tunnels;
    if (tunnels.count == 0 &&
        !config_parse(CONFIG, sizeof CONFIG - 1, false, &tunnels, (char[MESSAGE_SIZE]){0}))
        abort();
    if (size == 0)
        return 0;
    if (data[0] >= 0x80)
        read_config(CONFIG, (data[0] - 0x80u) * (sizeof CONFIG - 1) / 127, data + 1, size - 1);
    ip_parse(data, size, &(struct ip_packet){0}); /* with no slack around it */
    pass_packet(&tunnels, data, size, true);
    pass_packet(&tunnels, data, size, false);
    pass_text(&tunnels, data, size);
    return 0;
}
