/* Formula 26.2.17 of Abramowitz and Stegun. */
float normal_below(float x)
{
    float t = 1 / (1 + 0.2316419f * fabs(x));
    float sum = 1.781477937f + t * (-1.821255978f + t * 1.330274429f);
    sum = t * (0.319381530f + t * (-0.356563782f + t * sum));
    float tail = 0.398942280f * exp(-0.5f * x * x) * sum;
    return x > 0 ? 1 - tail : tail;
}

kernel void price(global const float *spots, global const float *strikes, global const float *years,
                  global float *calls, global float *puts, float rate, float volatility)
{
    size_t i = get_global_id(0);
    float spot = spots[i], owed = strikes[i] * exp(-rate * years[i]);
    float spread = volatility * sqrt(years[i]);
    float upper = log(spot / owed) / spread + 0.5f * spread;
    float call = spot * normal_below(upper) - owed * normal_below(upper - spread);
    calls[i] += call;
    puts[i] += call - spot + owed;
}
