/* The name under which programs for SnuCL include the collectives. */
#include <CL/cl_yoke.h>
