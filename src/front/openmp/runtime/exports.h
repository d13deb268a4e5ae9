/* The calls of generated code, as the library's only public names. */
#ifndef YK_FRONT_OPENMP_EXPORTS_H
#define YK_FRONT_OPENMP_EXPORTS_H

#pragma GCC visibility push(default)
#include "front/openmp/calls.h"
#pragma GCC visibility pop

#endif
