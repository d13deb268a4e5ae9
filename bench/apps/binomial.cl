#define DEPTH 256
#define GROUP 64

/* A work-group rolls one option's tree back, level by level. */
kernel void price(global const float *spots, global const float *strikes, global const float *years,
                  global float *puts, float rate, float volatility)
{
    local float exercise[2 * DEPTH + 1], values[2][DEPTH + 1];
    int option = get_group_id(0), lane = get_local_id(0);
    float tick = years[option] / DEPTH, jump = volatility * sqrt(tick);
    float growth = expm1(rate * tick), rise = expm1(jump), fall = expm1(-jump);
    float up = (growth - fall) / (rise - fall);
    for (int height = lane; height <= 2 * DEPTH; height += GROUP)
        exercise[height] = strikes[option] - spots[option] * exp(jump * (height - DEPTH));
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int node = lane; node <= DEPTH; node += GROUP)
        values[DEPTH & 1][node] = fmax(exercise[2 * node], 0);
    float discount = 1 / (1 + growth);
    for (int level = DEPTH - 1; level >= 0; level--) {
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int node = lane; node <= level; node += GROUP) {
            float low = values[~level & 1][node], high = values[~level & 1][node + 1];
            float held = (low + up * (high - low)) * discount;
            float taken = exercise[DEPTH + 2 * node - level];
            values[level & 1][node] = held > taken ? held : taken;
        }
    }
    if (lane == 0)
        puts[option] += values[0][0];
}
