/* Moving bytes, for buffers and images alike. Regions are within their memory objects, and valid.
 */
#ifndef YK_ICD_TRANSFER_H
#define YK_ICD_TRANSFER_H

#include "icd/enqueue.h"

/* A read or a write that the program asked for, if the object's flags allow it. */
cl_int yk_transfer_with_host(const struct yk_enqueue *call, bool reads, cl_mem memory,
                             struct yk_region region, const void *host,
                             struct yk_region host_region);

/* The same with no checks. Needs the lock. */
cl_int yk_transfer_submit(const struct yk_enqueue *call, bool reads, cl_mem memory,
                          struct yk_region region, const void *host, struct yk_region host_region);

/* The regions have the same shape. */
cl_int yk_transfer_copy(const struct yk_enqueue *call, cl_mem source, struct yk_region from,
                        cl_mem target, struct yk_region to);

#endif
