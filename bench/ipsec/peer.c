#include "peer.h"

#include "config/config.h"

#include <openssl/core_names.h>

enum { OUTER_BYTES = 20, FIRST_SPI = 0x1000, SALT_BYTES = 4 };

const struct suite SUITES[SUITE_COUNT] = {{"cbc128-sha1", HMAC_SHA1, 16},
                                          {"cbc256-sha1", HMAC_SHA1, 32},
                                          {"cbc128-sha256", HMAC_SHA256, 16},
                                          {"cbc256-sha256", HMAC_SHA256, 32},
                                          {"gcm128", GCM, 16},
                                          {"gcm256", GCM, 32},
                                          {"cbc192-sha1", HMAC_SHA1, 24},
                                          {"gcm192", GCM, 24}};

static void require(bool has_worked)
{
    if (!has_worked)
        errx(EXIT_FAILURE, "OpenSSL has failed; check that it offers AES, SHA-1 and SHA-256");
}

static bool is_gcm(const struct peer *peer)
{
    return peer->suite->integrity == GCM;
}

static size_t hmac_key_bytes(const struct peer *peer)
{
    return peer->suite->integrity == HMAC_SHA1 ? 20 : 32;
}

static size_t tag_bytes(const struct peer *peer)
{
    return peer->suite->integrity == HMAC_SHA1 ? 12 : 16;
}

static size_t text_offset(const struct peer *peer)
{
    return OUTER_BYTES + 8 + (is_gcm(peer) ? 8 : 16);
}

static void fill(uint8_t *bytes, size_t size, uint64_t *dice)
{
    for (size_t i = 0; i < size; i++)
        bytes[i] = (uint8_t)next_random(dice);
}

static EVP_CIPHER_CTX *keyed_cipher(const struct peer *peer, int encrypts)
{
    char name[20];
    snprintf(name, sizeof name, "aes-%zu-%s", 8 * peer->suite->key_bytes,
             is_gcm(peer) ? "gcm" : "cbc");
    EVP_CIPHER_CTX *context = EVP_CIPHER_CTX_new();
    require(
        EVP_CipherInit_ex(context, EVP_get_cipherbyname(name), NULL, peer->key, NULL, encrypts) &&
        (is_gcm(peer) || EVP_CIPHER_CTX_set_padding(context, 0)));
    return context;
}

struct peer *peers_create(unsigned tunnels, unsigned first_suite, unsigned suite_count)
{
    struct peer *peers = zeroed(tunnels, sizeof *peers);
    EVP_MAC *hmac = EVP_MAC_fetch(NULL, "HMAC", NULL);
    uint64_t dice = 1;
    for (unsigned i = 0; i < tunnels; i++) {
        struct peer *it = &peers[i];
        *it = (struct peer){.number = i, .suite = &SUITES[first_suite + i % suite_count]};
        fill(it->key, sizeof it->key, &dice);
        fill(it->hmac_key, sizeof it->hmac_key, &dice);
        it->sealer = keyed_cipher(it, true);
        it->opener = keyed_cipher(it, false);
        it->mac = EVP_MAC_CTX_new(hmac);
        char *digest = it->suite->integrity == HMAC_SHA1 ? "SHA1" : "SHA256";
        require(EVP_MAC_init(
            it->mac, it->hmac_key, hmac_key_bytes(it),
            (OSSL_PARAM[]){OSSL_PARAM_construct_utf8_string(OSSL_MAC_PARAM_DIGEST, digest, 0),
                           OSSL_PARAM_END}));
    }
    EVP_MAC_free(hmac);
    return peers;
}

void peers_destroy(struct peer *peers, unsigned tunnels)
{
    for (unsigned i = 0; i < tunnels; i++) {
        EVP_CIPHER_CTX_free(peers[i].sealer);
        EVP_CIPHER_CTX_free(peers[i].opener);
        EVP_MAC_CTX_free(peers[i].mac);
    }
    free(peers);
}

static void print_key(FILE *file, const char *algorithm, const uint8_t *key, size_t size)
{
    fprintf(file, " %s 0x", algorithm);
    for (size_t i = 0; i < size; i++)
        fprintf(file, "%02x", key[i]);
}

void peers_configure(const struct peer *peers, unsigned count, unsigned replay_window,
                     struct tunnels *tunnels)
{
    static const char ENDS[] = "src 192.0.2.1 dst 198.51.100.1 proto esp mode tunnel";
    char *text, error[MESSAGE_SIZE];
    size_t size;
    FILE *file = open_memstream(&text, &size);
    for (const struct peer *it = peers; it < peers + count; it++) {
        fprintf(file, "xfrm state add %s spi %u reqid %u replay-window %u", ENDS,
                FIRST_SPI + it->number, it->number + 1, replay_window);
        print_key(file, is_gcm(it) ? "aead rfc4106(gcm(aes))" : "enc cbc(aes)", it->key,
                  it->suite->key_bytes + (is_gcm(it) ? SALT_BYTES : 0));
        if (!is_gcm(it))
            print_key(file,
                      tag_bytes(it) == 12 ? "auth-trunc hmac(sha1)" : "auth-trunc hmac(sha256)",
                      it->hmac_key, hmac_key_bytes(it));
        fprintf(file, " %zu\n", 8 * tag_bytes(it));
        for (int way = 0; way < 2; way++)
            fprintf(file,
                    "xfrm policy add src 172.16.0.0/12 dst 10.%u.%u.0/24 dir %s tmpl %s reqid %u\n",
                    it->number >> 8, it->number & 255, way ? "in" : "out", ENDS, it->number + 1);
    }
    fclose(file);
    if (!config_parse(text, size, false, tunnels, error))
        errx(EXIT_FAILURE, "the config is refused: %s", error);
    free(text);
}

void peer_make_plain(const struct peer *peer, uint64_t seed, uint8_t *packet, size_t size)
{
    for (size_t at = 0; at < size; at += sizeof seed) {
        next_random(&seed);
        memcpy(packet + at, &seed, size - at < sizeof seed ? size - at : sizeof seed);
    }
    memcpy(packet, (const uint8_t[]){0x45, 0, 0, 0, 0, 0, 0, 0, 64, 17, 0, 0, 172, 16, 0, 1, 10},
           17);
    write_16(packet + 2, size);
    write_16(packet + 17, peer->number);
}

static void run_cipher(const struct peer *peer, EVP_CIPHER_CTX *context, const uint8_t *sealed,
                       const uint8_t *from, size_t size, uint8_t *to)
{
    const uint8_t *esp = sealed + OUTER_BYTES;
    uint8_t nonce[12];
    int count;
    memcpy(nonce, peer->key + peer->suite->key_bytes, SALT_BYTES);
    memcpy(nonce + SALT_BYTES, esp + 8, 8);
    require(EVP_CipherInit_ex(context, NULL, NULL, NULL, is_gcm(peer) ? nonce : esp + 8, -1) &&
            (!is_gcm(peer) || EVP_CipherUpdate(context, NULL, &count, esp, 8)) &&
            EVP_CipherUpdate(context, to, &count, from, (int)size) && (size_t)count == size);
}

static void authenticate(struct peer *peer, const uint8_t *sealed, size_t end, uint8_t *tag)
{
    uint8_t digest[EVP_MAX_MD_SIZE];
    require(EVP_MAC_init(peer->mac, NULL, 0, NULL) &&
            EVP_MAC_update(peer->mac, sealed + OUTER_BYTES, end - OUTER_BYTES) &&
            EVP_MAC_final(peer->mac, digest, &(size_t){0}, sizeof digest));
    memcpy(tag, digest, tag_bytes(peer));
}

/* Its IVs follow from the sequence number, which only a test may do. */
size_t peer_seal(struct peer *peer, uint32_t sequence, const uint8_t *plain, size_t size,
                 uint8_t *sealed)
{
    size_t unit = is_gcm(peer) ? 4 : 16, length = (size + 2 + unit - 1) / unit * unit;
    size_t end = text_offset(peer) + length;
    uint8_t *text = sealed + text_offset(peer);
    memcpy(sealed, (const uint8_t[]){0x45, 0, 0,   0, 0, 0, 0,   0,  64,  50,
                                     0,    0, 192, 0, 2, 1, 198, 51, 100, 1},
           OUTER_BYTES);
    write_16(sealed + 2, end + tag_bytes(peer));
    write_32(sealed + OUTER_BYTES, FIRST_SPI + peer->number);
    for (uint8_t *at = sealed + OUTER_BYTES + 4; at < text; at += 4)
        write_32(at, sequence);
    memcpy(text, plain, size);
    for (size_t i = size; i < length - 2; i++)
        text[i] = (uint8_t)(i - size + 1);
    text[length - 2] = (uint8_t)(length - 2 - size);
    text[length - 1] = 4;
    run_cipher(peer, peer->sealer, sealed, text, length, text);
    if (is_gcm(peer))
        require(EVP_CipherFinal_ex(peer->sealer, text, &(int){0}) &&
                EVP_CIPHER_CTX_ctrl(peer->sealer, EVP_CTRL_AEAD_GET_TAG, 16, sealed + end));
    else
        authenticate(peer, sealed, end, sealed + end);
    return end + tag_bytes(peer);
}

size_t peer_open(struct peer *peer, const uint8_t *sealed, size_t size, uint8_t *plain)
{
    if (size < text_offset(peer) + 4 + tag_bytes(peer) || read_16(sealed + 2) != size ||
        read_32(sealed + OUTER_BYTES) != FIRST_SPI + peer->number)
        return 0;
    size_t end = size - tag_bytes(peer), length = end - text_offset(peer);
    uint8_t tag[16];
    memcpy(tag, sealed + end, tag_bytes(peer));
    if (!is_gcm(peer))
        authenticate(peer, sealed, end, tag);
    if (memcmp(tag, sealed + end, tag_bytes(peer)) != 0)
        return 0;
    run_cipher(peer, peer->opener, sealed, sealed + text_offset(peer), length, plain);
    if (is_gcm(peer) && !(EVP_CIPHER_CTX_ctrl(peer->opener, EVP_CTRL_AEAD_SET_TAG, 16, tag) &&
                          EVP_CipherFinal_ex(peer->opener, plain, &(int){0})))
        return 0;
    return plain[length - 1] == 4 && plain[length - 2] + 2u < length
               ? length - 2 - plain[length - 2]
               : 0;
}
