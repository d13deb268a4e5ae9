/* The calls for what every device reports as absent: native kernels, shared virtual memory, pipes,
 * queues on devices, destructors in programs, and sharing with graphics. Each gives the code that
 * the specification names for such a device. */
#include "icd/api.h"

/* A refusal looks at the call's first handle and nothing else. */
#pragma GCC diagnostic ignored "-Wunused-parameter"
// NOLINTBEGIN(misc-unused-parameters)

static cl_int refuse_context(cl_context context, cl_int code)
{
    return yk_is(context, YK_HANDLE_CONTEXT) ? code : CL_INVALID_CONTEXT;
}

static cl_int refuse_queue(cl_command_queue queue, cl_int code)
{
    return yk_is(queue, YK_HANDLE_QUEUE) ? code : CL_INVALID_COMMAND_QUEUE;
}

static cl_int refuse_kernel(cl_kernel kernel, cl_int code)
{
    return yk_is(kernel, YK_HANDLE_KERNEL) ? code : CL_INVALID_KERNEL;
}

static cl_int refuse_program(cl_program program, cl_int code)
{
    return yk_is(program, YK_HANDLE_PROGRAM) ? code : CL_INVALID_PROGRAM;
}

static cl_int refuse_device(cl_device_id device, cl_int code)
{
    return yk_is(device, YK_HANDLE_DEVICE) ? code : CL_INVALID_DEVICE;
}

cl_int yk_clEnqueueNativeKernel(cl_command_queue queue, void(CL_CALLBACK *function)(void *),
                                void *args, size_t cb_args, cl_uint num_mem_objects,
                                const cl_mem *mem_list, const void **args_mem_loc,
                                cl_uint num_events_in_wait_list, const cl_event *event_wait_list,
                                cl_event *event)
{
    return refuse_queue(queue, CL_INVALID_OPERATION);
}

cl_mem yk_clCreateFromGLBuffer(cl_context context, cl_mem_flags flags, cl_GLuint bufobj,
                               int *errcode_ret)
{
    return yk_created(NULL, refuse_context(context, CL_INVALID_CONTEXT), errcode_ret);
}

cl_mem yk_clCreateFromGLTexture2D(cl_context context, cl_mem_flags flags, cl_GLenum target,
                                  cl_GLint miplevel, cl_GLuint texture, cl_int *errcode_ret)
{
    return yk_created(NULL, refuse_context(context, CL_INVALID_CONTEXT), errcode_ret);
}

cl_mem yk_clCreateFromGLTexture3D(cl_context context, cl_mem_flags flags, cl_GLenum target,
                                  cl_GLint miplevel, cl_GLuint texture, cl_int *errcode_ret)
{
    return yk_created(NULL, refuse_context(context, CL_INVALID_CONTEXT), errcode_ret);
}

cl_mem yk_clCreateFromGLRenderbuffer(cl_context context, cl_mem_flags flags, cl_GLuint renderbuffer,
                                     cl_int *errcode_ret)
{
    return yk_created(NULL, refuse_context(context, CL_INVALID_CONTEXT), errcode_ret);
}

cl_int yk_clGetGLObjectInfo(cl_mem memobj, cl_gl_object_type *gl_object_type,
                            cl_GLuint *gl_object_name)
{
    return CL_INVALID_GL_OBJECT;
}

cl_int yk_clGetGLTextureInfo(cl_mem memobj, cl_gl_texture_info param_name, size_t param_value_size,
                             void *param_value, size_t *param_value_size_ret)
{
    return CL_INVALID_GL_OBJECT;
}

cl_int yk_clEnqueueAcquireGLObjects(cl_command_queue queue, cl_uint num_objects,
                                    const cl_mem *mem_objects, cl_uint num_events_in_wait_list,
                                    const cl_event *event_wait_list, cl_event *event)
{
    return refuse_queue(queue, CL_INVALID_CONTEXT);
}

cl_int yk_clEnqueueReleaseGLObjects(cl_command_queue queue, cl_uint num_objects,
                                    const cl_mem *mem_objects, cl_uint num_events_in_wait_list,
                                    const cl_event *event_wait_list, cl_event *event)
{
    return refuse_queue(queue, CL_INVALID_CONTEXT);
}

cl_int yk_clGetGLContextInfoKHR(const cl_context_properties *properties,
                                cl_gl_context_info param_name, size_t param_value_size,
                                void *param_value, size_t *param_value_size_ret)
{
    return CL_INVALID_OPERATION;
}

cl_int yk_clCreateSubDevicesEXT(cl_device_id device,
                                const cl_device_partition_property_ext *partition_properties,
                                cl_uint num_entries, cl_device_id *out_devices,
                                cl_uint *num_devices)
{
    return refuse_device(device, CL_INVALID_VALUE);
}

cl_int yk_clRetainDeviceEXT(cl_device_id device)
{
    return yk_clRetainDevice(device);
}

cl_int yk_clReleaseDeviceEXT(cl_device_id device)
{
    return yk_clReleaseDevice(device);
}

cl_event yk_clCreateEventFromGLsyncKHR(cl_context context, cl_GLsync sync, cl_int *errcode_ret)
{
    return yk_created(NULL, refuse_context(context, CL_INVALID_CONTEXT), errcode_ret);
}

cl_mem yk_clCreateFromGLTexture(cl_context context, cl_mem_flags flags, cl_GLenum target,
                                cl_GLint miplevel, cl_GLuint texture, cl_int *errcode_ret)
{
    return yk_created(NULL, refuse_context(context, CL_INVALID_CONTEXT), errcode_ret);
}

cl_mem yk_clCreateFromEGLImageKHR(cl_context context, CLeglDisplayKHR display, CLeglImageKHR image,
                                  cl_mem_flags flags, const cl_egl_image_properties_khr *properties,
                                  cl_int *errcode_ret)
{
    return yk_created(NULL, refuse_context(context, CL_INVALID_OPERATION), errcode_ret);
}

cl_int yk_clEnqueueAcquireEGLObjectsKHR(cl_command_queue queue, cl_uint num_objects,
                                        const cl_mem *mem_objects, cl_uint num_events_in_wait_list,
                                        const cl_event *event_wait_list, cl_event *event)
{
    return refuse_queue(queue, CL_INVALID_OPERATION);
}

cl_int yk_clEnqueueReleaseEGLObjectsKHR(cl_command_queue queue, cl_uint num_objects,
                                        const cl_mem *mem_objects, cl_uint num_events_in_wait_list,
                                        const cl_event *event_wait_list, cl_event *event)
{
    return refuse_queue(queue, CL_INVALID_OPERATION);
}

cl_event yk_clCreateEventFromEGLSyncKHR(cl_context context, CLeglSyncKHR sync,
                                        CLeglDisplayKHR display, cl_int *errcode_ret)
{
    return yk_created(NULL, refuse_context(context, CL_INVALID_OPERATION), errcode_ret);
}

cl_mem yk_clCreatePipe(cl_context context, cl_mem_flags flags, cl_uint count, cl_uint count_2,
                       const cl_pipe_properties *properties, cl_int *errcode_ret)
{
    return yk_created(NULL, refuse_context(context, CL_INVALID_OPERATION), errcode_ret);
}

cl_int yk_clGetPipeInfo(cl_mem memory, cl_pipe_info query, size_t size, void *pointer,
                        size_t *size_ret)
{
    return CL_INVALID_MEM_OBJECT;
}

void *yk_clSVMAlloc(cl_context context, cl_svm_mem_flags flags, size_t size, unsigned int)
{
    return NULL;
}

void yk_clSVMFree(cl_context context, void *pointer)
{
    /* No such memory can exist, and the call has no way to say so. */
}

cl_int yk_clEnqueueSVMFree(cl_command_queue queue, cl_uint count, void **pointers,
                           void(CL_CALLBACK *function)(cl_command_queue, cl_uint, void **, void *),
                           void *pointer, cl_uint count_2, const cl_event *wait_list,
                           cl_event *event)
{
    return refuse_queue(queue, CL_INVALID_OPERATION);
}

cl_int yk_clEnqueueSVMMemcpy(cl_command_queue queue, cl_bool blocks, void *pointer,
                             const void *source, size_t size, cl_uint count,
                             const cl_event *wait_list, cl_event *event)
{
    return refuse_queue(queue, CL_INVALID_OPERATION);
}

cl_int yk_clEnqueueSVMMemFill(cl_command_queue queue, void *pointer, const void *source,
                              size_t size, size_t size_2, cl_uint count, const cl_event *wait_list,
                              cl_event *event)
{
    return refuse_queue(queue, CL_INVALID_OPERATION);
}

cl_int yk_clEnqueueSVMMap(cl_command_queue queue, cl_bool blocks, cl_map_flags flags, void *pointer,
                          size_t size, cl_uint count, const cl_event *wait_list, cl_event *event)
{
    return refuse_queue(queue, CL_INVALID_OPERATION);
}

cl_int yk_clEnqueueSVMUnmap(cl_command_queue queue, void *pointer, cl_uint count,
                            const cl_event *wait_list, cl_event *event)
{
    return refuse_queue(queue, CL_INVALID_OPERATION);
}

cl_int yk_clSetKernelArgSVMPointer(cl_kernel kernel, cl_uint count, const void *source)
{
    return refuse_kernel(kernel, CL_INVALID_OPERATION);
}

cl_int yk_clSetKernelExecInfo(cl_kernel kernel, cl_kernel_exec_info query, size_t size,
                              const void *source)
{
    return refuse_kernel(kernel, CL_INVALID_OPERATION);
}

cl_int yk_clEnqueueSVMMigrateMem(cl_command_queue queue, cl_uint num_svm_pointers,
                                 const void **svm_pointers, const size_t *sizes,
                                 cl_mem_migration_flags flags, cl_uint num_events_in_wait_list,
                                 const cl_event *event_wait_list, cl_event *event)
{
    return refuse_queue(queue, CL_INVALID_OPERATION);
}

cl_int yk_clSetDefaultDeviceCommandQueue(cl_context context, cl_device_id device,
                                         cl_command_queue command_queue)
{
    return refuse_context(context, CL_INVALID_OPERATION);
}

cl_int yk_clSetProgramReleaseCallback(cl_program program,
                                      void(CL_CALLBACK *function)(cl_program program,
                                                                  void *user_data),
                                      void *user_data)
{
    return refuse_program(program, CL_INVALID_OPERATION);
}

// NOLINTEND(misc-unused-parameters)
