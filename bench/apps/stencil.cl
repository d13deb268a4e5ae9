/* The outermost cells stay at zero. */
kernel void diffuse(global const float *now, global float *next, int n, int planes)
{
    int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2), i = (z * n + y) * n + x;
    float value = 0;
    if (x > 0 && x < n - 1 && y > 0 && y < n - 1 && z > 0 && z < planes - 1)
        value = 0.25f * now[i] + 0.125f * (now[i - 1] + now[i + 1] + now[i - n] + now[i + n] +
                                           now[i - n * n] + now[i + n * n]);
    next[i] = value;
}
