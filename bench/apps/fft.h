/* The input is the cube of complex numbers, with x running fastest, and then the roots of unity. */
#ifndef BENCH_APPS_FFT_H
#define BENCH_APPS_FFT_H

#include "apps/application.h"

enum fft_direction { FFT_INVERSE = -1, FFT_FORWARD = 1 };

/* Along x and y, in so many whole planes. */
void fft_transform_planes(const struct job *job, cl_mem data, cl_mem roots, size_t planes,
                          enum fft_direction direction);

/* Along z, then the shift, and back, in a block that has so many rows of every plane. */
void fft_shift_rows(const struct job *job, cl_mem data, cl_mem roots, size_t first, size_t rows);

#endif
