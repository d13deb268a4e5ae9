/* Prints a checksum for each of some ways to touch memory, on the first device. However a launch is
 * divided, they must be those of the machine's own driver. Its argument may name one kernel. */
#include "../api/rig.h"

enum { SIDE = 256, WORDS = SIDE * SIDE, BYTES = 4 * WORDS };

/* Those whose names begin with `whole` cannot be divided. */
static const char source[] =
    "#define KERNEL(name) kernel void name(global uint *out, global uint *in, int side)\n"
    "#define X get_global_id(0)\n"
    "#define Y get_global_id(1)\n"
    "KERNEL(guarded) { if (X < side * side - 77) out[X] -= in[X] * 9; }\n"
    "KERNEL(stencil) {\n"
    "    int at = Y * side + X;\n"
    "    if (X > 0 && Y > 0 && X < side - 1 && Y < side - 1)\n"
    "        out[at] = in[at - side] + 2 * in[at + side] + (in[at - 1] ^ in[at + 1]);\n"
    "}\n"
    "size_t groups(void) { return get_num_groups(0) << 10 | get_group_id(0); }\n"
    "KERNEL(geometry) { out[X] = groups() + 3 * get_global_size(0) + get_global_offset(0); }\n"
    "KERNEL(group_maximum) {\n"
    "    local uint seen[32];\n"
    "    seen[get_local_id(0)] = in[X];\n"
    "    barrier(CLK_LOCAL_MEM_FENCE);\n"
    "    for (int i = 1; get_local_id(0) == 0 && i < 32; i++) seen[0] = max(seen[0], seen[i]);\n"
    "    if (get_local_id(0) == 0) out[get_group_id(0)] = seen[0];\n"
    "}\n"
    "KERNEL(product) {\n"
    "    uint sum = 0;\n"
    "    for (int k = 0; k < 50; k++) sum += in[Y * side + k] * in[k * side + X];\n"
    "    out[Y * side + X] = sum;\n"
    "}\n"
    "KERNEL(gather) { out[X] = in[in[X] >> 16] + X; }\n"
    "KERNEL(sometimes) { if (in[side * side - 1 - X] % 3 == 0) out[X] = ~X; }\n"
    "KERNEL(transpose) { out[X * side + Y] = in[Y * side + X] + Y; }\n"
    "KERNEL(in_place) { out[X] = in[X] * 7 + 2; }\n"
    "KERNEL(strides) { for (int i = X; i < side * side; i += get_global_size(0)) out[i] += in[i]; "
    "}\n"
    "KERNEL(flag) { if (in[X] % 5000 == 1) out[0] = 1; }\n"
    "KERNEL(whole_counts) { atomic_add(out + in[X] % 100, 3); }\n"
    "KERNEL(whole_scatter) { out[in[X]] = X; }\n";

static const struct pattern {
    const char *name;
    size_t global[2], local[2], offset[2];
    int steps; /* after each, the buffers change places */
} patterns[] = {
    {"guarded", {WORDS}, {32}, {0}, 3},       {"stencil", {SIDE, SIDE}, {8, 4}, {0}, 6},
    {"geometry", {4096}, {32}, {640}, 2},     {"group_maximum", {WORDS}, {32}, {0}, 2},
    {"product", {100, 90}, {0}, {0}, 2},      {"gather", {WORDS}, {0}, {0}, 3},
    {"sometimes", {WORDS}, {32}, {0}, 4},     {"transpose", {SIDE, SIDE}, {8, 4}, {0}, 3},
    {"in_place", {WORDS}, {32}, {0}, 2},      {"strides", {1024}, {32}, {0}, 2},
    {"flag", {WORDS}, {32}, {0}, 2},          {"whole_counts", {WORDS}, {32}, {0}, 2},
    {"whole_scatter", {WORDS}, {32}, {0}, 2},
};

static void run_pattern(cl_program program, const struct pattern *pattern)
{
    cl_kernel kernel = rig_kernel(program, pattern->name);
    uint8_t *bytes[] = {rig_bytes(BYTES, 1), rig_bytes(BYTES, 2)};
    if (strcmp(pattern->name, "whole_scatter") == 0) /* each place once */
        for (cl_uint i = 0; i < WORDS; i++)
            memcpy(bytes[1] + sizeof i * i, &(cl_uint){i * 77 % WORDS}, sizeof i);
    cl_mem buffers[] = {rig_buffer_of(bytes[0], BYTES), rig_buffer_of(bytes[1], BYTES)};
    bool is_in_place = strcmp(pattern->name, "in_place") == 0;
    for (int step = 0; step < pattern->steps; step++) {
        OK(clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffers[step % 2]));
        OK(clSetKernelArg(kernel, 1, sizeof(cl_mem), &buffers[(step + !is_in_place) % 2]));
        OK(clSetKernelArg(kernel, 2, sizeof(cl_int), &(cl_int){SIDE}));
        OK(clEnqueueNDRangeKernel(rig.queues[0], kernel, pattern->global[1] ? 2 : 1,
                                  pattern->offset, pattern->global,
                                  pattern->local[0] ? pattern->local : NULL, 0, NULL, NULL));
    }
    unsigned long long sum = 0;
    for (int i = 0; i < 2; i++) {
        OK(clEnqueueReadBuffer(rig.queues[0], buffers[i], CL_TRUE, 0, BYTES, bytes[i], 0, NULL,
                               NULL));
        for (size_t at = 0; at < BYTES; at++)
            sum = (sum ^ bytes[i][at]) * 1099511628211;
    }
    printf("%s %016llx\n", pattern->name, sum);
}

int main(int argc, char **argv)
{
    cl_device_id device;
    OK(clGetPlatformIDs(1, &rig.platform, NULL));
    OK(clGetDeviceIDs(rig.platform, CL_DEVICE_TYPE_CPU, 1, &device, NULL));
    rig_open_on(device, device);
    rig_begin_test(NULL);
    cl_program program = rig_program(source);
    OK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    for (size_t i = 0; i < COUNT_OF(patterns); i++)
        if (argc < 2 || strcmp(argv[1], patterns[i].name) == 0)
            run_pattern(program, &patterns[i]);
    rig_end_test(NULL);
    return rig_close(NULL);
}
