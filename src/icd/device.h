/* What the files that correct a driver's answers about a device share. */
#ifndef YK_ICD_DEVICE_H
#define YK_ICD_DEVICE_H

#include "icd/api.h"

/* Adds the answer or replaces it. NULL stands for zeros. */
void yk_device_set_answer(cl_device_id device, cl_device_info query, const void *value,
                          size_t size);

/* A device with a copy of these answers. Correct them, and then have its limits noted. */
cl_device_id yk_device_begin(struct yk_client_device *remote, const struct yk_answers *answers);
void yk_device_note_limits(cl_device_id device);

/* span_device.c: one device made of those that can work together; NULL if none can. */
cl_device_id yk_span_create(const cl_device_id *devices, cl_uint count);

/* span_answers.c: lowers the first member's answers to what all members share. */
void yk_span_share_answers(cl_device_id span);

/* device_version.c: gives a device of an older driver the answers that OpenCL 3.0 added. */
void yk_device_modernise(cl_device_id device);

/* device_identity.c: gives it a UUID, and a PCI address if it has one, that no other has. */
void yk_device_identify(cl_device_id device);

#endif
