/* HPL.dat, as HPL 2.3 defines it. */
#ifndef LINPACK_INPUT_H
#define LINPACK_INPUT_H

#include <stdbool.h>
#include <stddef.h>

enum { MOST_VALUES = 20, MOST_INPUT_BYTES = 1 << 20, TO_STDOUT = 6, TO_STDERR = 7 };

struct values {
    int count, items[MOST_VALUES];
};

/* HPL's variants of the algorithm, in the order in which it nests their loops. */
enum variant { DEPTHS, BCASTS, RFACTS, PFACTS, NBMINS, NDIVS, VARIANT_COUNT };

struct input {
    char output_name[1024];
    int output_unit;
    struct values orders, blocks, grid_rows, grid_columns;
    bool is_column_major;
    double threshold;
    struct values variants[VARIANT_COUNT];
};

/* On failure, `error` has the line and the cause, in MESSAGE_SIZE bytes at most. */
bool input_parse(const char *text, size_t size, struct input *input, char *error);

#endif
