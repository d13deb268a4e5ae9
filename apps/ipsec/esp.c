#include "esp.h"

#include "scheduler.h"

#include <endian.h>
#include <netinet/in.h>
#include <netinet/ip.h>

/* The count of padding bytes, and the inner protocol. */
enum { TRAILER_BYTES = 2 };

static size_t bytes_before_text(const struct association *association)
{
    return ESP_HEADER_BYTES + (association->integrity == GCM ? GCM_IV_BYTES : CBC_IV_BYTES);
}

/* A power of two. */
static size_t text_unit(const struct association *association)
{
    return association->integrity == GCM ? 4 : 16;
}

static size_t round_up(size_t size, size_t unit)
{
    return (size + unit - 1) & ~(unit - 1);
}

static uint8_t protocol_of_version(uint8_t version)
{
    return version == 4 ? IPPROTO_IPIP : IPPROTO_IPV6;
}

static inline enum fate take(struct batch *batch, const struct association *association,
                             struct packet packet)
{
    packet.job.verdict_index = batch->count;
    packet.group = scheduler_group(association, packet.job.length, packet.job.opens);
    batch->packets[batch->count++] = packet;
    return ON_ITS_WAY;
}

static enum fate stop_at_exhaustion(const struct association *association, struct sender *sender)
{
    if (!sender->has_warned)
        warnx(
            "the state of line %d has used all its sequence numbers, and sends nothing more; give "
            "both ends new keys",
            association->line);
    sender->has_warned = true;
    return EXHAUSTED;
}

static enum fate admit_plain(struct tunnels *tunnels, struct batch *batch, uint32_t landing,
                             const struct ip_packet *inner, size_t mtu)
{
    const struct policy *policy = policies_find(&tunnels->outbound, &inner->flow);
    if (!policy || policy->blocks)
        return policy ? BLOCKED : NO_POLICY;
    const struct association *association = &tunnels->associations[policy->association];
    const struct identity *identity = &association->identity;
    struct sender *sender = &tunnels->senders[policy->association];
    size_t length = round_up(inner->length + TRAILER_BYTES, text_unit(association));
    size_t before = bytes_before_text(association),
           esp_bytes = before + length + association->tag_bytes;
    if (ip_header_bytes(identity->version) + esp_bytes > mtu)
        return OVERSIZED;
    if (sender->sequence == UINT32_MAX)
        return stop_at_exhaustion(association, sender);

    uint8_t *text = batch->memory + batch->landings[landing].offset, *esp = text - before;
    size_t padding = length - TRAILER_BYTES - inner->length;
    memcpy(text + inner->length, "\1\2\3\4\5\6\7\10\11\12\13\14\15\16\17", 16);
    text[length - 2] = (uint8_t)padding;
    text[length - 1] = protocol_of_version(inner->flow.version);
    write_32(esp, identity->spi);
    write_32(esp + 4, ++sender->sequence);
    /* GCM takes a nonce as it is, and the kernel encrypts CBC's. */
    uint64_t nonce[] = {htobe64(sender->nonce[0] + sender->sequence), sender->nonce[1]};
    memcpy(esp + ESP_HEADER_BYTES, &nonce[0], sizeof *nonce);
    if (association->integrity != GCM)
        memcpy(esp + ESP_HEADER_BYTES + sizeof *nonce, &nonce[1], sizeof *nonce);
    struct flow outer = {.source = identity->source,
                         .destination = identity->destination,
                         .version = identity->version,
                         .protocol = IPPROTO_ESP};
    ip_write_header(esp - ip_header_bytes(outer.version), &outer, inner->traffic_class, esp_bytes,
                    (uint16_t)(sender->sequence + identity->spi * 40503), inner->forbids_fragments);
    struct job job = {.offset = (uint32_t)(esp - batch->memory),
                      .association = policy->association,
                      .length = (uint16_t)length};
    return take(batch, association, (struct packet){.job = job, .landing = landing});
}

static enum fate admit_esp(struct tunnels *tunnels, struct batch *batch, uint32_t landing,
                           const struct ip_packet *outer)
{
    if (outer->flow.protocol != IPPROTO_ESP)
        return NOT_ESP;
    if (outer->is_fragment)
        return FRAGMENT;
    const uint8_t *esp = batch->memory + batch->landings[landing].offset + outer->payload_offset;
    size_t size = outer->length - outer->payload_offset;
    if (size < ESP_HEADER_BYTES)
        return TRUNCATED;
    uint32_t index = tunnels_find(tunnels, &outer->flow, read_32(esp));
    if (index == NO_ITEM)
        return UNKNOWN_SPI;
    const struct association *association = &tunnels->associations[index];
    size_t around = bytes_before_text(association) + association->tag_bytes;
    if (size < around + text_unit(association))
        return TRUNCATED;
    if ((size - around) & (text_unit(association) - 1))
        return MALFORMED;
    struct job job = {.offset = (uint32_t)(esp - batch->memory),
                      .association = index,
                      .length = (uint16_t)(size - around),
                      .opens = true};
    return take(
        batch, association,
        (struct packet){.job = job, .landing = landing, .outer_class = outer->traffic_class});
}

enum fate esp_admit(struct tunnels *tunnels, struct batch *batch, uint32_t landing, size_t mtu)
{
    const struct landing *it = &batch->landings[landing];
    struct ip_packet packet;
    enum fate fate = ip_parse(batch->memory + it->offset, it->size, &packet);
    if (fate != ON_ITS_WAY)
        return fate;
    if (it->side == OUTSIDE || (it->side == EITHER_SIDE && packet.flow.protocol == IPPROTO_ESP))
        return admit_esp(tunnels, batch, landing, &packet);
    return admit_plain(tunnels, batch, landing, &packet, mtu);
}

/* For a packet that has proved authentic, so its padding tells an attacker nothing. */
static enum fate unwrap(const struct tunnels *tunnels, const struct packet *packet, uint8_t *text,
                        struct departure *departure)
{
    size_t length = packet->job.length - (size_t)TRAILER_BYTES, padding = text[length];
    uint8_t protocol = text[length + 1];
    if (protocol == IPPROTO_NONE)
        return DUMMY;
    if (padding > length)
        return MALFORMED;
    for (size_t i = 0; i < padding; i++)
        if (text[length - padding + i] != i + 1)
            return MALFORMED;
    struct ip_packet inner;
    enum fate fate = ip_parse(text, length - padding, &inner);
    if (fate != ON_ITS_WAY || protocol != protocol_of_version(inner.flow.version))
        return fate == TRUNCATED ? TRUNCATED : MALFORMED;
    const struct policy *policy = policies_find(&tunnels->inbound, &inner.flow);
    if (!policy || policy->blocks)
        return policy ? BLOCKED : NO_POLICY;
    if (!identity_fits(&policy->template, &tunnels->associations[packet->job.association].identity))
        return WRONG_POLICY;
    if (IPTOS_ECN(packet->outer_class) == IPTOS_ECN_CE && !ip_mark_congestion(text, &inner))
        return CONGESTED;
    departure->bytes = text;
    departure->size = inner.length;
    return DECRYPTED;
}

enum fate esp_release(struct tunnels *tunnels, struct batch *batch, uint32_t index,
                      struct departure *departure)
{
    const struct packet *packet = &batch->packets[index];
    const struct association *association = &tunnels->associations[packet->job.association];
    uint8_t *esp = batch->memory + packet->job.offset;
    uint8_t verdict = batch->memory[batch_verdicts_offset(batch) + index];
    size_t before = bytes_before_text(association);
    if (verdict != GOOD && (verdict != FORGED || !packet->job.opens))
        errx(EXIT_FAILURE, "the device has left a packet undone; check it and its driver");
    *departure = (struct departure){.is_inbound = packet->job.opens,
                                    .stamp = batch->landings[packet->landing].stamp,
                                    .link = &batch->links[packet->landing]};
    if (!packet->job.opens) {
        size_t header = ip_header_bytes(association->identity.version);
        departure->bytes = esp - header;
        departure->size = header + before + packet->job.length + association->tag_bytes;
        return ENCRYPTED;
    }
    struct replay_window *window = &tunnels->windows[packet->job.association];
    uint32_t sequence = read_32(esp + 4);
    if (!replay_allows(window, sequence))
        return REPLAYED;
    if (verdict != GOOD)
        return FORGED_TAG;
    replay_note(window, sequence);
    return unwrap(tunnels, packet, esp + before, departure);
}
