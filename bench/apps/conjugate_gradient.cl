#define GROUP 256
#define WIDTH 17

void sum_group(float value, local float *values, global float *sums)
{
    int lane = get_local_id(0);
    values[lane] = value;
    for (int rest = GROUP / 2; rest > 0; rest /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lane < rest)
            values[lane] += values[lane + rest];
    }
    if (lane == 0)
        sums[get_group_id(0)] = values[0];
}

kernel void begin(global const float *b, global float *r, global float *p, global float *sums)
{
    local float values[GROUP];
    size_t i = get_global_id(0);
    r[i] = p[i] = b[i];
    sum_group(b[i] * b[i], values, sums);
}

kernel void multiply(global const float *entries, global const int *columns, global const float *p,
                     global float *q, global float *sums, int n)
{
    local float values[GROUP];
    int i = get_global_id(0);
    float sum = 0;
    for (int k = 0; k < WIDTH; k++)
        sum += entries[k * n + i] * p[columns[k * n + i]];
    q[i] = sum;
    sum_group(sum * p[i], values, sums);
}

kernel void descend(global float *x, global float *r, global const float *p, global const float *q,
                    global float *sums, float alpha)
{
    local float values[GROUP];
    size_t i = get_global_id(0);
    float residual = r[i] - alpha * q[i];
    x[i] += alpha * p[i];
    r[i] = residual;
    sum_group(residual * residual, values, sums);
}

kernel void redirect(global float *p, global const float *r, float beta)
{
    size_t i = get_global_id(0);
    p[i] = r[i] + beta * p[i];
}
