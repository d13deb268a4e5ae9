#define LANES 8
#define HELPERS 32
#define LONGEST 256

float2 times(float2 a, float2 b)
{
    return (float2)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
}

int reversed(int k, int bits)
{
    k = (k & 0x0f) << 4 | (k & 0xf0) >> 4;
    k = (k & 0x33) << 2 | (k & 0xcc) >> 2;
    k = (k & 0x55) << 1 | (k & 0xaa) >> 1;
    return k >> (8 - bits);
}

/* A work-group transforms eight neighbouring lines in place, by radix 2. `roots` has the n-th roots
 * of unity, and `sign` is 1, or -1 for the inverse. */
kernel void transform(global float2 *data, global const float2 *roots, int n, int lane_stride,
                      int stride, int plane_stride, float sign)
{
    local float2 lines[LONGEST][LANES];
    int lane = get_local_id(0), helper = get_local_id(1), bits = 31 - clz(n);
    int start = get_global_id(0) * lane_stride + get_global_id(2) * plane_stride;
    for (int k = helper; k < n; k += HELPERS)
        lines[reversed(k, bits)][lane] = data[start + k * stride];
    for (int stage = 0; stage < bits; stage++) {
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int pair = helper; pair < n / 2; pair += HELPERS) {
            int gap = 1 << stage, k = pair & (gap - 1), low = 2 * pair - k;
            float2 root = roots[k << (bits - 1 - stage)] * (float2)(1, sign);
            float2 even = lines[low][lane], odd = times(lines[low + gap][lane], root);
            lines[low][lane] = even + odd;
            lines[low + gap][lane] = even - odd;
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = helper; k < n; k += HELPERS)
        data[start + k * stride] = lines[k][lane];
}

/* Moves the field by (1, 2, 3) cells. The spectrum holds `rows` values of y, from `first_row`. */
kernel void shift(global float2 *spectrum, global const float2 *roots, int n, int rows,
                  int first_row)
{
    int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
    float2 root = roots[(x + 2 * (first_row + y) + 3 * z) & (n - 1)];
    spectrum[(z * rows + y) * n + x] = times(spectrum[(z * rows + y) * n + x], root) / (n * n * n);
}
