/* Any bytes are safe as HPL.dat, alone or in place of part of a good one. */
#include "linpack/fail.h"
#include "linpack/input.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static const char GOOD[] =
    "a\nb\nout\n6\n2\n10 20\n1\n4\n0\n2\n1 2\n3 1\n16.0\n1\n2\n1\n4\n1\n2\n1\n1\n"
    "1\n1\n1\n1\n2\n64\n0\n0\n1\n8\n";

static bool is_sound(const struct values *values, int least)
{
    bool is_good = values->count >= 1 && values->count <= MOST_VALUES;
    for (int i = 0; is_good && i < values->count; i++)
        is_good = values->items[i] >= least;
    return is_good;
}

static void check(const char *text, size_t size)
{
    struct input input;
    char error[MESSAGE_SIZE] = "";
    bool is_good = input_parse(text, size, &input, error)
                       ? !*error && is_sound(&input.orders, 0) && is_sound(&input.blocks, 1) &&
                             is_sound(&input.grid_rows, 1) && is_sound(&input.grid_columns, 1)
                       : strstr(error, "; ") && !strchr(error, '\n');
    if (!is_good)
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size == 0)
        return 0;
    check((const char *)data, size);
    size_t good_size = sizeof GOOD - 1, cut = data[0] % good_size;
    char *text = malloc(good_size + size - 2);
    memcpy(text, GOOD, cut);
    memcpy(text + cut, data + 1, size - 1);
    memcpy(text + cut + size - 1, GOOD + cut + 1, good_size - cut - 1);
    check(text, good_size + size - 2);
    free(text);
    return 0;
}
