#define GROUP 64
#define BINS 8
#define DRAWS 256

/* Turns uniform pairs into Gaussian ones by Marsaglia's polar method, and counts those by the
 * integer part of their larger coordinate. Each work-item has a stream for each step. */
kernel void count_pairs(global uint *counts, int step)
{
    local uint tallies[GROUP][BINS];
    int lane = get_local_id(0);
    ulong state = ((ulong)step << 32 | get_global_id(0)) * 0x9e3779b97f4a7c15UL;
    state ^= state >> 32;
    for (int bin = 0; bin < BINS; bin++)
        tallies[lane][bin] = 0;
    for (int draw = 0; draw < DRAWS; draw++) {
        state = state * 6364136223846793005UL + 1442695040888963407UL;
        float x = (int)(state >> 44) * 0x1p-19f - 1;
        float y = (int)(state >> 24 & 0xfffff) * 0x1p-19f - 1;
        float square = x * x + y * y;
        if (square > 0 && square < 1) {
            float larger = fmax(fabs(x), fabs(y)) * sqrt(-2 * log(square) / square);
            tallies[lane][min((int)larger, BINS - 1)]++;
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lane < BINS) {
        uint sum = 0;
        for (int other = 0; other < GROUP; other++)
            sum += tallies[other][lane];
        counts[get_group_id(0) * BINS + lane] += sum;
    }
}
