/* The calls in which the null device differs from a driver's. It has no queue, buffer or fence, so
 * the others find nothing to do. A branch, unlike a table of functions, lets the driver's calls be
 * inlined. */
#include "device/null/null.h"
#include "device/opencl/driver.h"

uint32_t yk_devices_discover(const struct yk_device_choice *choice,
                             struct yk_device *devices[YK_MAX_DEVICES], struct yk_error *problem)
{
    if (choice->offered == YK_DEVICES_NULL || choice->wanted == YK_DEVICES_NULL)
        return yk_null_discover(choice, devices, problem);
    return yk_driver_discover(choice, devices, problem);
}

yk_status yk_device_open(struct yk_device *device)
{
    return device->is_null ? yk_driver_open_context(device) : yk_driver_open(device);
}

yk_status yk_device_partition(const struct yk_device *device, const struct yk_question *question,
                              struct yk_device **devices, uint32_t room, uint32_t *count)
{
    yk_status status = yk_driver_partition(device, question, devices, room, count);
    for (uint32_t i = 0; device->is_null && status == YK_OK && i < *count; i++)
        yk_null_borrow(devices[i]);
    return status;
}

yk_status yk_device_allocate(struct yk_device *device, uint64_t buffer, uint64_t size)
{
    return device->is_null ? YK_OK : yk_driver_allocate(device, buffer, size);
}

yk_status yk_device_begin_uses(struct yk_device *device, const struct yk_instruction *instruction)
{
    return device->is_null ? YK_OK : yk_driver_begin_uses(device, instruction);
}

void yk_device_end_uses(struct yk_device *device, const struct yk_instruction *instruction)
{
    if (!device->is_null)
        yk_driver_end_uses(device, instruction);
}

yk_status yk_device_open_transfer(struct yk_device *device, const struct yk_instruction *transfer,
                                  uint8_t **memory)
{
    if (!device->is_null)
        return yk_driver_open_transfer(device, transfer, memory);
    *memory = NULL;
    return YK_OK;
}

yk_status yk_device_enqueue(struct yk_device *device, const struct yk_instruction *instruction,
                            struct yk_artefact *artefact, struct yk_fence *fence)
{
    if (!device->is_null)
        return yk_driver_enqueue(device, instruction, artefact, fence);
    if (fence)
        *fence = (struct yk_fence){0};
    return YK_OK;
}

yk_status yk_device_begin_copy(struct yk_device *device, const struct yk_copy *copy,
                               struct yk_fence *fence)
{
    if (!device->is_null)
        return yk_driver_begin_copy(device, copy, fence);
    yk_null_copy(copy);
    *fence = (struct yk_fence){0};
    return YK_OK;
}

uint8_t *yk_device_take_stage(struct yk_device *device, size_t size)
{
    return device->is_null ? malloc(size) : yk_driver_take_stage(device, size);
}

void yk_device_give_stage(struct yk_device *device, uint8_t *stage, size_t size)
{
    if (device->is_null)
        free(stage);
    else
        yk_driver_give_stage(device, stage, size);
}

bool yk_device_pin(struct yk_device *device, uint8_t *memory, size_t size, bool is_unused)
{
    return device->is_null || yk_driver_pin(device, memory, size, is_unused);
}
