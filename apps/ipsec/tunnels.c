#include "tunnels.h"

#include <sys/random.h>

uint32_t tunnels_find(const struct tunnels *tunnels, const struct flow *outer, uint32_t spi)
{
    uint32_t i = chains_first(&tunnels->by_spi, hash_with(spi, outer->destination));
    for (; i != NO_ITEM; i = tunnels->by_spi.nexts[i]) {
        const struct identity *it = &tunnels->associations[i].identity;
        if (it->spi == spi && it->version == outer->version &&
            addresses_equal(it->destination, outer->destination))
            break;
    }
    return i;
}

static bool address_fits(struct address wanted, struct address address)
{
    return addresses_equal(wanted, (struct address){0}) || addresses_equal(wanted, address);
}

bool identity_fits(const struct identity *template, const struct identity *identity)
{
    return (!template->version || template->version == identity->version) &&
           address_fits(template->source, identity->source) &&
           address_fits(template->destination, identity->destination) &&
           (!template->spi || template->spi == identity->spi) &&
           (!template->request || template->request == identity->request);
}

static bool index_associations(struct tunnels *tunnels, char *error)
{
    tunnels->by_spi = chains_create(tunnels->count);
    for (uint32_t i = 0; i < tunnels->count; i++) {
        const struct association *it = &tunnels->associations[i];
        struct flow outer = {.destination = it->identity.destination,
                             .version = it->identity.version};
        uint32_t twin = tunnels_find(tunnels, &outer, it->identity.spi);
        if (twin != NO_ITEM) {
            snprintf(error, MESSAGE_SIZE,
                     "line %d: the state of line %d has the same dst and spi; change one", it->line,
                     tunnels->associations[twin].line);
            return false;
        }
        chains_add(&tunnels->by_spi, hash_with(it->identity.spi, outer.destination), i);
        uint64_t *nonce = tunnels->senders[i].nonce;
        if (getrandom(nonce, sizeof tunnels->senders->nonce, 0) != sizeof tunnels->senders->nonce)
            err(EXIT_FAILURE, "cannot get random numbers");
    }
    return true;
}

/* As in Linux, the latest state that fits is used, and its reqid must be the template's. */
static bool bind_policies(struct tunnels *tunnels, char *error)
{
    struct chains by_end = chains_create(tunnels->count);
    for (uint32_t i = 0; i < tunnels->count; i++) {
        const struct identity *it = &tunnels->associations[i].identity;
        chains_add(&by_end, hash_with(it->request, it->destination), i);
    }
    for (uint32_t p = 0; p < tunnels->outbound.count && !*error; p++) {
        struct policy *policy = &tunnels->outbound.items[p];
        const struct identity *template = &policy->template;
        struct flow outer = {.destination = template->destination, .version = template->version};
        uint32_t i = template->spi
                         ? tunnels_find(tunnels, &outer, template->spi)
                         : chains_first(&by_end, hash_with(template->request, outer.destination));
        while (i != NO_ITEM && !(identity_fits(template, &tunnels->associations[i].identity) &&
                                 template->request == tunnels->associations[i].identity.request))
            i = template->spi ? NO_ITEM : by_end.nexts[i];
        policy->association = i;
        if (i == NO_ITEM && !policy->blocks)
            snprintf(error, MESSAGE_SIZE,
                     "line %d: no state has the src, dst, reqid and spi of its tmpl; add one",
                     policy->line);
    }
    chains_free(&by_end);
    return !*error;
}

bool tunnels_index(struct tunnels *tunnels, char *error)
{
    *error = '\0';
    policies_index(&tunnels->outbound);
    policies_index(&tunnels->inbound);
    return index_associations(tunnels, error) && bind_policies(tunnels, error);
}

void tunnels_forget_keys(struct tunnels *tunnels)
{
    if (tunnels->keys)
        explicit_bzero(tunnels->keys, tunnels->count * sizeof *tunnels->keys);
    free(tunnels->keys);
    tunnels->keys = NULL;
}

void tunnels_free(struct tunnels *tunnels)
{
    tunnels_forget_keys(tunnels);
    policies_free(&tunnels->outbound);
    policies_free(&tunnels->inbound);
    chains_free(&tunnels->by_spi);
    free(tunnels->windows);
    free(tunnels->senders);
    free(tunnels->associations);
}
