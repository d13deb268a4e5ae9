/* The null device takes every command and does nothing, so that what remains is Yoke's own cost.
 * It borrows a driver's device, which builds its programs and answers for it, but gets no work. */
#ifndef YK_DEVICE_NULL_NULL_H
#define YK_DEVICE_NULL_NULL_H

#include "device/device.h"

/* For a choice that offers or wants it. Returns 1, or 0 if the other side does not agree. */
uint32_t yk_null_discover(const struct yk_device_choice *choice, struct yk_device **device,
                          struct yk_error *problem);

/* Makes a null device of one that has not been opened. */
void yk_null_borrow(struct yk_device *device);

/* The copy has ended when this returns. */
void yk_null_copy(const struct yk_copy *copy);

#endif
