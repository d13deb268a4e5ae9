#include "config/config.h"

#include "config/line.h"

#include <netinet/in.h>

enum { SALT_BYTES = 4, FIRST_SPI = 1 };

#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})

/* What a state and a template both have. */
struct tunnel {
    struct identity identity;
    bool has_source, has_destination, is_esp, is_tunnel;
};

static bool take_tunnel_word(struct line *line, struct tunnel *it, uint32_t least_spi)
{
    if (line_takes(line, "src")) {
        it->identity.source = line_address(line, &it->identity.version, NULL);
        it->has_source = true;
    } else if (line_takes(line, "dst")) {
        it->identity.destination = line_address(line, &it->identity.version, NULL);
        it->has_destination = true;
    } else if (line_takes(line, "proto")) {
        it->is_esp = line_choice(line, NAMES("esp"), "only proto esp is") == 0;
    } else if (line_takes(line, "mode")) {
        it->is_tunnel = line_choice(line, NAMES("tunnel"), "only mode tunnel is") == 0;
    } else if (line_takes(line, "spi")) {
        it->identity.spi = line_number(line, least_spi, UINT32_MAX);
    } else if (line_takes(line, "reqid")) {
        it->identity.request = line_number(line, 0, UINT32_MAX);
    } else {
        return false;
    }
    return true;
}

static void require(struct line *line, bool is_there, const char *what)
{
    if (!is_there)
        line_refuse(line, "it lacks %s; add that", what);
}

static uint8_t read_protocol(struct line *line)
{
    static const struct {
        const char *name;
        uint8_t number;
    } KNOWN[] = {{"any", 0},
                 {"ip", 0},
                 {"icmp", IPPROTO_ICMP},
                 {"tcp", IPPROTO_TCP},
                 {"udp", IPPROTO_UDP},
                 {"dccp", IPPROTO_DCCP},
                 {"gre", IPPROTO_GRE},
                 {"esp", IPPROTO_ESP},
                 {"ipv6-icmp", IPPROTO_ICMPV6},
                 {"sctp", IPPROTO_SCTP}};
    for (size_t i = 0; i < sizeof KNOWN / sizeof *KNOWN; i++)
        if (line_takes(line, KNOWN[i].name))
            return KNOWN[i].number;
    return (uint8_t)line_number(line, 0, UINT8_MAX);
}

static void read_ports(struct line *line, struct selector *it)
{
    bool is_icmp = it->protocol == IPPROTO_ICMP || it->protocol == IPPROTO_ICMPV6;
    bool has_ports = it->protocol == IPPROTO_TCP || it->protocol == IPPROTO_UDP ||
                     it->protocol == IPPROTO_SCTP || it->protocol == IPPROTO_DCCP;
    while (is_icmp || has_ports) {
        int end = line_takes(line, is_icmp ? "code" : "dport");
        if (!end && !line_takes(line, is_icmp ? "type" : "sport"))
            return;
        it->ports[end] = (int)line_number(line, 0, is_icmp ? UINT8_MAX : UINT16_MAX);
        /* ip gives port 0 no mask. */
        it->ports[end] = has_ports && it->ports[end] == 0 ? ANY_PORT : it->ports[end];
    }
}

static bool take_selector_word(struct line *line, struct selector *it)
{
    struct prefixes *prefixes = &it->prefixes;
    if (line_takes(line, "src")) {
        it->source = line_address(line, &prefixes->version, &prefixes->source_mask);
    } else if (line_takes(line, "dst")) {
        it->destination = line_address(line, &prefixes->version, &prefixes->destination_mask);
    } else if (line_takes(line, "proto")) {
        it->protocol = read_protocol(line);
        read_ports(line, it);
    } else {
        return false;
    }
    return true;
}

/* ---- States */

struct state {
    struct tunnel tunnel;
    struct keys keys;
    int ciphers, checks; /* how many were given; aead counts as both */
    uint32_t window, received, sent;
};

static void require_aes_key(struct line *line, uint32_t bytes, const char *cure)
{
    if (bytes != 16 && bytes != 24 && bytes != 32)
        line_refuse(line, "the key in word %d does not suit AES; give %s", line->taken, cure);
}

static void read_gcm(struct line *line, struct keys *keys)
{
    uint8_t material[MOST_CIPHER_KEY_BYTES + SALT_BYTES];
    line_choice(line, NAMES("rfc4106(gcm(aes))"), "give rfc4106(gcm(aes))");
    uint32_t bytes = line_key(line, material, sizeof material) - SALT_BYTES;
    require_aes_key(line, bytes, "20, 28 or 36 bytes, with the salt");
    if (!*line->error) {
        memcpy(keys->cipher, material, keys->cipher_bytes = bytes);
        memcpy(&keys->salt, material + bytes, SALT_BYTES);
    }
    explicit_bzero(material, sizeof material);
    keys->integrity = GCM;
    keys->tag_bytes =
        8 + 4 * (uint32_t)line_choice(line, NAMES("64", "96", "128"), "give 128 bits");
}

static void read_hmac(struct line *line, struct keys *keys, bool has_length)
{
    keys->integrity =
        (uint32_t)line_choice(line, NAMES("hmac(sha1)", "hmac(sha256)", "sha1", "sha256"),
                              "give hmac(sha1) or hmac(sha256)") %
        2;
    keys->hmac_bytes = line_key(line, keys->hmac, sizeof keys->hmac);
    keys->tag_bytes = keys->integrity == HMAC_SHA1 ? 12 : 16;
    if (has_length && keys->integrity == HMAC_SHA1)
        line_choice(line, NAMES("96"), "give 96 bits for SHA-1");
    else if (has_length)
        line_choice(line, NAMES("128"), "give 128 bits for SHA-256");
    else if (keys->integrity == HMAC_SHA256)
        line_refuse(line, "with auth, Linux cuts SHA-256 to 96 bits; give auth-trunc and 128");
}

static bool take_algorithm(struct line *line, struct state *it)
{
    bool has_length = line_takes(line, "auth-trunc");
    if (has_length || line_takes(line, "auth")) {
        read_hmac(line, &it->keys, has_length);
        it->checks++;
    } else if (line_takes(line, "enc")) {
        line_choice(line, NAMES("cbc(aes)", "aes"), "give cbc(aes)");
        it->keys.cipher_bytes = line_key(line, it->keys.cipher, sizeof it->keys.cipher);
        require_aes_key(line, it->keys.cipher_bytes, "16, 24 or 32 bytes");
        it->ciphers++;
    } else if (line_takes(line, "aead")) {
        read_gcm(line, &it->keys);
        it->ciphers++;
        it->checks++;
    } else {
        return false;
    }
    return true;
}

static void read_state_selector(struct line *line)
{
    struct selector it = {0};
    while (take_selector_word(line, &it))
        continue;
    if (it.protocol || it.prefixes.source_mask.halves[0] || it.prefixes.destination_mask.halves[0])
        line_refuse(line, "a state's sel must select all; put its limits into the policies");
}

static void read_state(struct line *line, struct state *it)
{
    while (line_has_more(line)) {
        if (line_takes(line, "replay-window"))
            it->window = line_number(line, 0, MOST_WINDOW);
        else if (line_takes(line, "replay-seq"))
            it->received = line_number(line, 0, UINT32_MAX);
        else if (line_takes(line, "replay-oseq"))
            it->sent = line_number(line, 0, UINT32_MAX);
        else if (line_takes(line, "seq")) /* only a key manager has a use for it */
            line_number(line, 0, UINT32_MAX);
        else if (line_takes(line, "flag"))
            line_choice(line, NAMES("af-unspec"), "of the flags, only af-unspec is");
        else if (line_takes(line, "sel"))
            read_state_selector(line);
        else if (!take_tunnel_word(line, &it->tunnel, FIRST_SPI) && !take_algorithm(line, it))
            line_refuse_word(line);
    }
    require(line, it->tunnel.has_source && it->tunnel.has_destination, "src or dst");
    require(line, it->tunnel.is_esp, "proto esp");
    require(line, it->tunnel.identity.spi != 0, "an spi");
    require(line, it->tunnel.is_tunnel, "mode tunnel");
    if (it->ciphers != 1 || it->checks != 1)
        line_refuse(line,
                    "a state needs one cipher and one check; give enc with auth-trunc, or aead");
}

/* Arrays double whenever their count is a power of two. */
static bool is_full(uint32_t count)
{
    return (count & (count - 1)) == 0;
}

static void grow_states(struct tunnels *tunnels)
{
    size_t room = 2 * (size_t)tunnels->count + 1;
    struct keys *keys = zeroed(room, sizeof *keys);
    if (tunnels->count > 0)
        memcpy(keys, tunnels->keys, tunnels->count * sizeof *keys);
    tunnels_forget_keys(tunnels);
    tunnels->keys = keys;
    tunnels->associations = resized(tunnels->associations, room, sizeof *tunnels->associations);
    tunnels->senders = resized(tunnels->senders, room, sizeof *tunnels->senders);
    tunnels->windows = resized(tunnels->windows, room, sizeof *tunnels->windows);
}

static void add_state(struct line *line, struct tunnels *tunnels)
{
    struct state it = {.window = USUAL_WINDOW};
    read_state(line, &it);
    if (tunnels->count == MOST_ASSOCIATIONS)
        line_refuse(line, "there are over %d states; use several gateways", MOST_ASSOCIATIONS);
    if (!*line->error) {
        if (is_full(tunnels->count))
            grow_states(tunnels);
        uint32_t i = tunnels->count++;
        tunnels->keys[i] = it.keys;
        tunnels->senders[i] = (struct sender){.sequence = it.sent};
        replay_start(&tunnels->windows[i], it.window, it.received);
        tunnels->associations[i] = (struct association){
            it.tunnel.identity, (uint8_t)it.keys.integrity, (uint8_t)it.keys.cipher_bytes,
            (uint8_t)it.keys.tag_bytes, line->number};
    }
    explicit_bzero(&it, sizeof it);
}

/* ---- Policies */

static struct tunnel read_template(struct line *line)
{
    struct tunnel it = {0};
    for (;;) {
        if (line_takes(line, "level"))
            line_choice(line, NAMES("required"), "only level required is");
        else if (!take_tunnel_word(line, &it, 0))
            break;
    }
    return it;
}

static void add_policy(struct line *line, bool is_mirrored, struct tunnels *tunnels)
{
    struct policy it = {.selector.ports = {ANY_PORT, ANY_PORT}, .line = line->number};
    struct tunnel template = {0};
    bool has_direction = false, has_template = false, is_outbound = false;
    while (line_has_more(line)) {
        if (line_takes(line, "dir")) {
            is_outbound = (line_choice(line, NAMES("out", "in", "fwd"), "give in, out or fwd") ==
                           0) != is_mirrored;
            has_direction = true;
        } else if (line_takes(line, "priority")) {
            it.priority = line_number(line, 0, UINT32_MAX);
        } else if (line_takes(line, "index")) {
            line_number(line, 0, UINT32_MAX);
        } else if (line_takes(line, "ptype")) {
            line_choice(line, NAMES("main"), "only ptype main is");
        } else if (line_takes(line, "action")) {
            it.blocks = line_choice(line, NAMES("allow", "block"), "give allow or block");
        } else if (!has_template && line_takes(line, "tmpl")) {
            template = read_template(line);
            has_template = true;
        } else if (!take_selector_word(line, &it.selector)) {
            line_refuse_word(line);
        }
    }
    require(line, has_direction, "a dir");
    if (!it.blocks && !has_template)
        line_refuse(line, "the gateway passes nothing in the clear; add a tmpl, or action block");
    require(line, it.blocks || template.is_esp, "proto esp in its tmpl");
    require(line, it.blocks || template.is_tunnel, "mode tunnel in its tmpl");
    require(line, it.blocks || template.has_destination || !is_outbound, "a dst in its tmpl");
    if (tunnels->outbound.count + tunnels->inbound.count == MOST_POLICIES)
        line_refuse(line, "there are over %d policies; use several gateways", MOST_POLICIES);
    if (*line->error)
        return;
    it.template = template.identity;
    it.selector.prefixes.version = it.selector.prefixes.version == 6 ? 6 : 4;
    struct policies *policies = is_outbound ? &tunnels->outbound : &tunnels->inbound;
    if (is_full(policies->count))
        policies->items = resized(policies->items, 2 * (size_t)policies->count + 1, sizeof it);
    policies->items[policies->count++] = it;
}

/* ---- The file */

static void flush(struct line *line, bool of_states, struct tunnels *tunnels)
{
    if (line_has_more(line))
        line_refuse_word(line);
    if (of_states) {
        tunnels_forget_keys(tunnels);
        tunnels->count = 0;
    } else {
        tunnels->outbound.count = tunnels->inbound.count = 0;
    }
}

static void read_command(struct line *line, bool is_mirrored, struct tunnels *tunnels)
{
    line_takes(line, "ip");
    bool is_xfrm = line_takes_short(line, "xfrm");
    bool is_state = is_xfrm && line_takes_short(line, "state");
    bool is_known = is_state || (is_xfrm && line_takes_short(line, "policy"));
    if (is_known && line_takes_short(line, "flush"))
        flush(line, is_state, tunnels);
    else if (!is_known || !line_takes_short(line, "add"))
        line_refuse(line,
                    "it is no 'xfrm state add' or 'xfrm policy add'; move it to another file");
    else if (is_state)
        add_state(line, tunnels);
    else
        add_policy(line, is_mirrored, tunnels);
}

bool config_parse(const char *text, size_t size, bool is_mirrored, struct tunnels *tunnels,
                  char *error)
{
    *tunnels = (struct tunnels){0};
    struct line line = line_before(text, size, error);
    while (line_advance(&line))
        read_command(&line, is_mirrored, tunnels);
    explicit_bzero(&line, sizeof line);
    if (!*error && (tunnels->count == 0 || tunnels->outbound.count + tunnels->inbound.count == 0))
        snprintf(error, MESSAGE_SIZE, "it has no %s, so nothing would pass; add one",
                 tunnels->count ? "policy" : "state");
    return !*error && tunnels_index(tunnels, error);
}
