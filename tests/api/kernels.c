#include "kernels.h"

const char kernels_source[] =
    "kernel void add(global uchar *bytes, uint count, uint amount) {\n"
    "    if (get_global_id(0) < count) bytes[get_global_id(0)] += amount;\n"
    "}\n"
    "kernel void add_through_const(global const uchar *bytes, uint count, uint amount) {\n"
    "    if (get_global_id(0) < count) ((global uchar *)bytes)[get_global_id(0)] += amount;\n"
    "}\n"
    "kernel void mix_in(global uchar *to, global const uchar *from, uint count) {\n"
    "    size_t i = get_global_id(0);\n"
    "    if (i < count) to[i] = to[i] * 3 + from[i];\n"
    "}\n"
    "struct record { char tag; long wide; short list[3]; };\n"
    "kernel void echo(global long *out, char tiny, struct record record, int4 four, float3 three,\n"
    "                 ulong wide, global int *maybe, constant int *table) {\n"
    "    if (get_global_id(0) > 0) return;\n"
    "    out[0] = tiny; out[1] = record.tag; out[2] = record.wide; out[3] = record.list[2];\n"
    "    out[4] = four.w; out[5] = three.z; out[6] = wide; out[7] = maybe ? *maybe : -1;\n"
    "    out[8] = table[1];\n"
    "}\n"
    "kernel __attribute__((reqd_work_group_size(32, 1, 1)))\n"
    "void reverse(global uchar *bytes, local uchar *scratch) {\n"
    "    scratch[get_local_id(0)] = bytes[get_global_id(0)];\n"
    "    barrier(CLK_LOCAL_MEM_FENCE);\n"
    "    bytes[get_global_id(0)] = scratch[31 - get_local_id(0)];\n"
    "}\n"
    "kernel void locate(global uint *out) {\n"
    "    size_t item = 0;\n"
    "    for (int d = 2; d >= 0; d--)\n"
    "        item = item * get_global_size(d) + get_global_id(d) - get_global_offset(d);\n"
    "    for (int d = 0; d < 3; d++)\n"
    "        out[item * 3 + d] = get_global_id(d) | get_group_id(d) << 8 |\n"
    "                            get_num_groups(d) << 16 | get_work_dim() << 24;\n"
    "}\n"
    "kernel void say(int number) {\n"
    "    if (get_global_id(0) == 0) printf(\"%s %d %.1f\\n\", \"device\", number, 0.5f);\n"
    "}\n";

cl_int launch(cl_command_queue queue, cl_kernel kernel, size_t count, struct order order)
{
    size_t local = GROUP, global = (count + GROUP - 1) / GROUP * GROUP;
    cl_int status = clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &global, &local, order.count,
                                           order.count ? order.after : NULL, order.event);
    return status ? status : clFlush(queue);
}

cl_int set_add_arguments(cl_kernel kernel, cl_mem buffer, size_t count, cl_uint amount)
{
    cl_int status = clSetKernelArg(kernel, 0, sizeof buffer, &buffer);
    if (!status)
        status = clSetKernelArg(kernel, 1, sizeof(cl_uint), &(cl_uint){(cl_uint)count});
    return status ? status : clSetKernelArg(kernel, 2, sizeof amount, &amount);
}

cl_int launch_add(cl_command_queue queue, cl_kernel kernel, cl_mem buffer, size_t count,
                  cl_uint amount, struct order order)
{
    cl_int status = set_add_arguments(kernel, buffer, count, amount);
    return status ? status : launch(queue, kernel, count, order);
}

void add_on_host(uint8_t *bytes, size_t count, cl_uint amount)
{
    for (size_t i = 0; i < count; i++)
        bytes[i] = (uint8_t)(bytes[i] + amount);
}

cl_int launch_mix(cl_command_queue queue, cl_kernel kernel, cl_mem to, cl_mem from, size_t count,
                  struct order order)
{
    cl_int status = clSetKernelArg(kernel, 0, sizeof to, &to);
    if (!status)
        status = clSetKernelArg(kernel, 1, sizeof from, &from);
    if (!status)
        status = clSetKernelArg(kernel, 2, sizeof(cl_uint), &(cl_uint){(cl_uint)count});
    return status ? status : launch(queue, kernel, count, order);
}

void mix_on_host(uint8_t *to, const uint8_t *from, size_t count)
{
    for (size_t i = 0; i < count; i++)
        to[i] = (uint8_t)(to[i] * 3 + from[i]);
}

void change_on_device(int device, cl_mem buffer, uint8_t *model, size_t count)
{
    OK(launch_add(rig.queues[device], rig_kernel(NULL, "add"), buffer, count, 7, UNORDERED));
    OK(clFinish(rig.queues[device]));
    add_on_host(model, count, 7);
}
