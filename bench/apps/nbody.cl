/* A position's fourth element is the body's mass. */
kernel void advance(global const float4 *now, global float4 *next, global float4 *velocities, int n,
                    float tick)
{
    int i = get_global_id(0);
    float4 here = now[i], pull = 0;
    for (int j = 0; j < n; j++) {
        float4 other = now[j], gap = (float4)(other.xyz - here.xyz, 0);
        float inverse = rsqrt(gap.x * gap.x + gap.y * gap.y + gap.z * gap.z + 0.01f);
        pull += gap * (other.w * inverse * inverse * inverse);
    }
    float4 velocity = velocities[i] + pull * tick;
    velocities[i] = velocity;
    next[i] = here + velocity * tick;
}
