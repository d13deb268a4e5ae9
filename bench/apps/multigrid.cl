/* A cell beyond a face is the negative of that within, so the face itself is at zero. */
float at(global const float *u, int x, int y, int z, int n)
{
    int i = clamp(x, 0, n - 1), j = clamp(y, 0, n - 1), k = clamp(z, 0, n - 1);
    float value = u[(k * n + j) * n + i];
    return (i != x) ^ (j != y) ^ (k != z) ? -value : value;
}

float residual(global const float *u, global const float *f, int x, int y, int z, int n)
{
    float around = at(u, x - 1, y, z, n) + at(u, x + 1, y, z, n) + at(u, x, y - 1, z, n) +
                   at(u, x, y + 1, z, n) + at(u, x, y, z - 1, n) + at(u, x, y, z + 1, n);
    return f[(z * n + y) * n + x] + around - 6 * u[(z * n + y) * n + x];
}

kernel void smooth(global const float *u, global const float *f, global float *next, int n)
{
    int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
    if (x < n)
        next[(z * n + y) * n + x] = u[(z * n + y) * n + x] + residual(u, f, x, y, z, n) / 7;
}

/* `n` is the side of the coarse grid. */
kernel void coarsen(global const float *u, global const float *f, global float *coarse_u,
                    global float *coarse_f, int n)
{
    int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
    if (x >= n)
        return;
    float sum = 0;
    for (int k = 0; k < 2; k++)
        for (int j = 0; j < 2; j++)
            for (int i = 0; i < 2; i++)
                sum += residual(u, f, 2 * x + i, 2 * y + j, 2 * z + k, 2 * n);
    coarse_f[(z * n + y) * n + x] = sum / 2;
    coarse_u[(z * n + y) * n + x] = 0;
}

float along_x(global const float *coarse, int x, int y, int z, int n)
{
    return 0.75f * at(coarse, x / 2, y, z, n) + 0.25f * at(coarse, x / 2 + x % 2 * 2 - 1, y, z, n);
}

float along_y(global const float *coarse, int x, int y, int z, int n)
{
    return 0.75f * along_x(coarse, x, y / 2, z, n) +
           0.25f * along_x(coarse, x, y / 2 + y % 2 * 2 - 1, z, n);
}

kernel void correct(global float *u, global const float *coarse, int n)
{
    int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
    if (x < n)
        u[(z * n + y) * n + x] += 0.75f * along_y(coarse, x, y, z / 2, n / 2) +
                                  0.25f * along_y(coarse, x, y, z / 2 + z % 2 * 2 - 1, n / 2);
}

kernel void collect(global float *u, global float *total, int n)
{
    int i = (get_global_id(2) * n + get_global_id(1)) * n + get_global_id(0);
    total[i] += u[i];
    u[i] = 0;
}
