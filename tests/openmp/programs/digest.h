/* The programs here print what must be the same with any compiler and on any device. */
#ifndef DIGEST_H
#define DIGEST_H

#include <stdio.h>

static inline void digest(const char *name, const void *bytes, size_t size)
{
    unsigned long sum = 0;
    for (size_t i = 0; i < size; i++)
        sum = sum * 1000003 + ((const unsigned char *)bytes)[i];
    printf("%s %lx\n", name, sum);
}

#endif
