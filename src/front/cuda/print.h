/* A kernel's printf, on the host. */
#ifndef YK_CUDA_PRINT_H
#define YK_CUDA_PRINT_H

#include "base/bytes.h"

#include <stdio.h>

/* Each argument lies at a multiple of its size. What cannot be formatted is printed as it stands.
 */
void yk_cuda_print(FILE *output, const char *format, struct yk_span arguments,
                   const char *(*fetch_text)(void *owner, uint64_t address), void *owner);

#endif
