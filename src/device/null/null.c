#include "device/null/null.h"

#include "device/opencl/driver.h"

#include <string.h>

void yk_null_borrow(struct yk_device *device)
{
    static const char NAME[] = "Yoke null device (computes nothing)";
    device->is_null = true;
    yk_driver_replace_answer(device, CL_DEVICE_NAME,
                             (struct yk_span){(const uint8_t *)NAME, sizeof NAME});
}

/* Its results are wrong by design, so only a client that names it gets it. */
uint32_t yk_null_discover(const struct yk_device_choice *choice, struct yk_device **device,
                          struct yk_error *problem)
{
    if (choice->wanted != YK_DEVICES_NULL) {
        yk_error_set(problem, "it offers only the null device; ask for that with --devices null");
        return 0;
    }
    if (choice->offered != YK_DEVICES_NULL && choice->offered != YK_DEVICES_ALL)
        return 0;
    *device = yk_driver_find_compiler(choice);
    if (!*device) {
        yk_error_set(problem, "the null device needs an OpenCL driver to build programs, and none "
                              "there has a compiler; " YK_DRIVER_CURE);
        return 0;
    }
    yk_null_borrow(*device);
    return 1;
}

void yk_null_copy(const struct yk_copy *copy)
{
    if (copy->transfer->operation == YK_OP_SEND)
        memset(copy->bytes, 0, copy->size);
}
