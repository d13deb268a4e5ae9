/* The entry points, each declared with the type that the OpenCL headers give it. */
#ifndef YK_ICD_API_H
#define YK_ICD_API_H

#include "icd/objects.h"

#define ENTRY(name) __typeof__(*((cl_icd_dispatch *)NULL)->name) yk_##name;
#include "icd/entries.def"
#undef ENTRY

#endif
