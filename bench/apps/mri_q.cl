/* A sample is a place in k-space, and its squared magnitude. */
kernel void add_samples(constant float4 *samples, int count, global const float *xs,
                        global const float *ys, global const float *zs, global float2 *q)
{
    size_t voxel = get_global_id(0);
    float x = xs[voxel], y = ys[voxel], z = zs[voxel];
    float2 sum = 0;
    for (int i = 0; i < count; i++) {
        float4 k = samples[i];
        float angle = 2 * M_PI_F * (k.x * x + k.y * y + k.z * z);
        sum += k.w * (float2)(cos(angle), sin(angle));
    }
    q[voxel] += sum;
}
