/* Random kernels that have one result on every device: no race, no undefined behaviour, and only
 * those floating-point operations that round correctly. */
#ifndef YK_TESTS_FPGA_GENERATOR_H
#define YK_TESTS_FPGA_GENERATOR_H

#include <stdint.h>

/* The kernel `random` takes a buffer of INPUT_WORDS, one of OWN_WORDS and one of RESULT_WORDS for
 * each work-item, one of COUNTERS, local memory of a word for each work-item, and a uint. */
enum { INPUT_WORDS = 4096, OWN_WORDS = 4, RESULT_WORDS = 4, COUNTERS = 64 };

/* It lasts until the next call. */
const char *generate_kernel(uint64_t seed);

#endif
