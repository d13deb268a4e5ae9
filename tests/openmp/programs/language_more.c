/* A function that a loop in another file calls, with a variable that only this file sees. */
#include "language.h"

#include <math.h>

static double scale[2] = {0.5, 4};

double norm(const struct point *point)
{
    return sqrt(point->x * point->x + point->weights[1]) * scale[point->tag & 1];
}
