#include "ocean/accuracy.h"

#include "packing.h"

#include <stdio.h>

static double value_of(const struct product *product, int column)
{
    return column < VISIBLE_BANDS ? unpack_rrs(product->rrs[column]) : product->chlorophyll;
}

void accuracy_add(struct accuracy *accuracy, size_t count, const struct product *truths,
                  const struct product *products)
{
    for (size_t i = 0; i < count; i++) {
        if (truths[i].flags || products[i].chlorophyll == CHLOROPHYLL_FILL)
            continue;
        struct error_sums *sums =
            products[i].flags & FLAG_TURBID ? &accuracy->turbid : &accuracy->clear;
        sums->pixels++;
        for (int column = 0; column <= VISIBLE_BANDS; column++) {
            double truth = value_of(&truths[i], column);
            double error = value_of(&products[i], column) - truth;
            sums->truth[column] += truth;
            sums->squared_error[column] += error * error;
        }
    }
}

static void print_sums(const char *water, const struct error_sums *sums)
{
    if (!sums->pixels)
        return;
    printf("\n%-6s %-9s", water, "true mean");
    for (int column = 0; column <= VISIBLE_BANDS; column++)
        printf(" %8.5f", sums->truth[column] / (double)sums->pixels);
    printf("\n%-6s %-9s", water, "RMS error");
    for (int column = 0; column <= VISIBLE_BANDS; column++)
        printf(" %8.5f", sqrt(sums->squared_error[column] / (double)sums->pixels));
}

void accuracy_print(const struct accuracy *accuracy)
{
    printf("The sequential result against the scene's truth\n%16s", "");
    for (int band = 0; band < VISIBLE_BANDS; band++)
        printf("  Rrs_%.0f", BAND_NANOMETRES[band]);
    printf("  chlor_a");
    print_sums("clear", &accuracy->clear);
    print_sums("turbid", &accuracy->turbid);
    printf("\n\n");
}
