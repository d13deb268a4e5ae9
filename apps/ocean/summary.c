#include "summary.h"

#include <stdio.h>

void summary_add(struct summary *summary, size_t count, const struct product *products)
{
    summary->pixels += count;
    for (size_t pixel = 0; pixel < count; pixel++) {
        unsigned flags = products[pixel].flags;
        summary->retrieved += !(flags & FLAGS_MASKED);
        for (int bit = 0; flags >> bit; bit++)
            summary->flagged[bit] += flags >> bit & 1;
    }
}

static void print_share(const char *name, size_t part, size_t whole)
{
    printf("  %-15s %10zu %6.2f%%\n", name, part, 100.0 * (double)part / (double)whole);
}

void summary_print(const struct summary *summary, struct provenance origin)
{
    printf("%zu %spixels, at %g hPa and %g Dobson units of ozone\n", summary->pixels,
           origin.is_synthetic ? "synthetic " : "", origin.pressure_hpa, origin.ozone_dobson);
    print_share("retrieved", summary->retrieved, summary->pixels);
    for (int bit = 0; bit < FLAG_COUNT; bit++) {
        if (summary->flagged[bit])
            print_share(FLAG_NAMES[bit], summary->flagged[bit], summary->pixels);
    }
}

void summary_warn_if_empty(const struct summary *summary)
{
    if (!summary->retrieved)
        fputs("yoke-ocean: every pixel is masked; if the scene shows sunlit sea, check that rhot_* "
              "are reflectances from 0 to 1\n",
              stderr);
}
