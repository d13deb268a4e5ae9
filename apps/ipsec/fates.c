#include "fates.h"

#include <err.h>
#include <inttypes.h>

static const char *const NAMES[FATE_COUNT] = {
    "encrypted", "decrypted",    "not_ip",      "truncated", "malformed", "oversized",
    "fragment",  "not_esp",      "unknown_spi", "replayed",  "forged",    "no_policy",
    "blocked",   "wrong_policy", "exhausted",   "dummy",     "congested", "unsent"};

void counts_say(const struct counts *counts)
{
    char causes[FATE_COUNT * 40] = "";
    uint64_t dropped = 0;
    for (int fate = FIRST_DROP, used = 0; fate < FATE_COUNT; fate++) {
        if (counts->packets[fate] > 0)
            used += sprintf(causes + used, "%s %s %" PRIu64, dropped ? "," : ":", NAMES[fate],
                            counts->packets[fate]);
        dropped += counts->packets[fate];
    }
    warnx("encrypted %" PRIu64 ", decrypted %" PRIu64 ", dropped %" PRIu64 "%s",
          counts->packets[ENCRYPTED], counts->packets[DECRYPTED], dropped, causes);
}

void counts_write_json(const struct counts *counts, FILE *file)
{
    for (int fate = 0; fate < FATE_COUNT; fate++)
        fprintf(file, "%s%s\"%s\": %" PRIu64, fate ? ", " : "{",
                fate == FIRST_DROP ? "\"dropped\": {" : "", NAMES[fate], counts->packets[fate]);
    fputs("}}\n", file);
}
