/* Five kernels for Yosys, which between them have every kind of station and memory. */

kernel void small(global const int *a, global const int *b, global int *c)
{
    size_t i = get_global_id(0);
    c[i] = a[i] + b[i];
}

kernel void product(global const float *a, global const float *b, global float *c, int n)
{
    int x = get_global_id(0), y = get_global_id(1);
    float sum = 0;
    for (int k = 0; k < n; k++)
        sum += a[y * n + k] * b[k * n + x];
    c[y * n + x] = sum;
}

kernel void total(global const int *a, global int *sum)
{
    local int parts[256];
    int place = get_local_id(0);
    parts[place] = a[get_global_id(0)];
    for (int step = get_local_size(0) / 2; step > 0; step /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (place < step)
            parts[place] += parts[place + step];
    }
    if (place == 0)
        atomic_add(sum, parts[0]);
}

kernel void digits(global const uint *numbers, global uchar *most, uint base)
{
    uchar counts[16] = {0}, best = 0;
    for (uint rest = numbers[get_global_id(0)]; rest > 0; rest /= base)
        best = max(best, ++counts[rest % base]);
    most[get_global_id(0)] = best;
}

kernel void ratio(global const double *a, global const int *b, global int *c)
{
    size_t i = get_global_id(0);
    float root = sqrt((float)(a[i] / b[i]));
    c[i] = root < 100 ? root * root + root : root + 1;
}
