#pragma OPENCL EXTENSION cl_khr_fp64 : enable

kernel void multiply(global const float *restrict a, global const float *restrict b,
                     global float *restrict c, int rows, int n)
{
    int j = get_global_id(0), i = get_global_id(1);
    if (i >= rows || j >= n)
        return;
    float sum = 0;
    for (int k = 0; k < n; k++)
        sum += a[i * n + k] * b[k * n + j];
    c[i * n + j] = sum;
}

kernel void advance(global const float4 *restrict bodies, int n, int first, int count,
                    global float4 *restrict velocities, global float4 *restrict moved,
                    float time_step, float softening)
{
    int i = get_global_id(0);
    if (i >= count)
        return;
    float4 body = bodies[first + i];
    float ax = 0, ay = 0, az = 0;
    for (int j = 0; j < n; j++) {
        float4 other = bodies[j];
        float x = other.x - body.x, y = other.y - body.y, z = other.z - body.z;
        float inverse = 1 / sqrt(x * x + y * y + z * z + softening);
        float pull = other.w * inverse * inverse * inverse;
        ax += pull * x;
        ay += pull * y;
        az += pull * z;
    }
    float4 velocity = velocities[i] + time_step * (float4)(ax, ay, az, 0);
    velocities[i] = velocity;
    moved[i] = body + time_step * velocity;
}

double mean_around(global const double *cell, int width)
{
    return 0.25 * (cell[-width] + cell[width] + cell[-1] + cell[1]);
}

kernel void relax(global const double *restrict old, global double *restrict next, int rows,
                  int width)
{
    int j = get_global_id(0) + 1, i = get_global_id(1) + 1;
    if (i <= rows && j < width - 1)
        next[i * width + j] = mean_around(old + i * width + j, width);
}

/* A work-item takes a strip of one column, so that a group's sum costs little beside its cells. */
kernel void relax_and_measure(global const double *restrict old, global double *restrict next,
                              int rows, int width, int strip, global double *restrict changes)
{
    local double sums[256];
    int j = get_global_id(0) + 1, top = get_global_id(1) * strip + 1, own = get_local_id(0);
    double sum = 0;
    for (int i = top; i < top + strip && i <= rows && j < width - 1; i++) {
        double value = mean_around(old + i * width + j, width), change = value - old[i * width + j];
        sum += change * change;
        next[i * width + j] = value;
    }
    sums[own] = sum;
    for (int span = get_local_size(0) / 2; span > 0; span /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (own < span)
            sums[own] += sums[own + span];
    }
    if (own == 0)
        changes[get_group_id(1) * get_num_groups(0) + get_group_id(0)] = sums[0];
}
