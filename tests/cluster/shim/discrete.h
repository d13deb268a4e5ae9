/* The calls that the shim refuses. */
#ifndef YK_TESTS_CLUSTER_SHIM_DISCRETE_H
#define YK_TESTS_CLUSTER_SHIM_DISCRETE_H

enum { REFUSED_BUFFER_BYTES = 77777, REFUSED_ITEMS = 32 * 777 };

#endif
