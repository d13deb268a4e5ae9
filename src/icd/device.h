/* What the files that correct a driver's answers about a device share. */
#ifndef YK_ICD_DEVICE_H
#define YK_ICD_DEVICE_H

#include "icd/api.h"

/* Adds the answer or replaces it. NULL stands for zeros. */
void yk_device_set_answer(cl_device_id device, cl_device_info query, const void *value,
                          size_t size);

/* device_version.c: gives a device of an older driver the answers that OpenCL 3.0 added. */
void yk_device_modernise(cl_device_id device);

/* device_identity.c: gives it a UUID, and a PCI address if it has one, that no other has. */
void yk_device_identify(cl_device_id device);

#endif
