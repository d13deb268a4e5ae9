/* The limits of the shim's devices. */
#ifndef YK_TESTS_CLUSTER_SHIM_UNEQUAL_H
#define YK_TESTS_CLUSTER_SHIM_UNEQUAL_H

enum { STATED_BUFFER_BYTES = 1 << 20, REAL_BUFFER_BYTES = 8 << 20, NARROW_IMAGE_WIDTH = 64 };

#endif
