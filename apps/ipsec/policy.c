#include "policy.h"

static bool has_port(const struct selector *selector, const struct flow *flow, int end)
{
    return selector->ports[end] == ANY_PORT ||
           (flow->has_ports && flow->ports[end] == selector->ports[end]);
}

bool selector_matches(const struct selector *selector, const struct flow *flow)
{
    const struct prefixes *prefixes = &selector->prefixes;
    return prefixes->version == flow->version &&
           addresses_equal(address_masked(flow->source, prefixes->source_mask), selector->source) &&
           addresses_equal(address_masked(flow->destination, prefixes->destination_mask),
                           selector->destination) &&
           (selector->protocol == 0 || selector->protocol == flow->protocol) &&
           has_port(selector, flow, 0) && has_port(selector, flow, 1);
}

static int compare_ranks(const void *one, const void *other)
{
    const struct policy *a = one, *b = other;
    return a->priority != b->priority ? (a->priority > b->priority ? 1 : -1) : a->line - b->line;
}

static uint64_t hash_of(const struct policies *policies, uint32_t shape, struct address source,
                        struct address destination)
{
    const struct prefixes *prefixes = &policies->shapes[shape];
    return hash_with(hash_with(shape, address_masked(source, prefixes->source_mask)),
                     address_masked(destination, prefixes->destination_mask));
}

static uint32_t shape_of(struct policies *policies, const struct prefixes *prefixes)
{
    for (uint32_t i = 0; i < policies->shape_count; i++) {
        const struct prefixes *known = &policies->shapes[i];
        if (known->version == prefixes->version &&
            addresses_equal(known->source_mask, prefixes->source_mask) &&
            addresses_equal(known->destination_mask, prefixes->destination_mask))
            return i;
    }
    policies->shapes[policies->shape_count] = *prefixes;
    return policies->shape_count++;
}

void policies_index(struct policies *policies)
{
    if (policies->count > 0)
        qsort(policies->items, policies->count, sizeof *policies->items, compare_ranks);
    policies->shapes = zeroed(policies->count, sizeof *policies->shapes);
    policies->chains = chains_create(policies->count);
    for (uint32_t i = policies->count; i-- > 0;) {
        const struct selector *selector = &policies->items[i].selector;
        chains_add(&policies->chains,
                   hash_of(policies, shape_of(policies, &selector->prefixes), selector->source,
                           selector->destination),
                   i);
    }
}

void policies_free(struct policies *policies)
{
    chains_free(&policies->chains);
    free(policies->shapes);
    free(policies->items);
}

const struct policy *policies_find(const struct policies *policies, const struct flow *flow)
{
    uint32_t best = NO_ITEM;
    for (uint32_t shape = 0; shape < policies->shape_count; shape++) {
        if (policies->shapes[shape].version != flow->version)
            continue;
        uint64_t hash = hash_of(policies, shape, flow->source, flow->destination);
        for (uint32_t i = chains_first(&policies->chains, hash); i < best;
             i = policies->chains.nexts[i])
            best = selector_matches(&policies->items[i].selector, flow) ? i : best;
    }
    return best == NO_ITEM ? NULL : &policies->items[best];
}
