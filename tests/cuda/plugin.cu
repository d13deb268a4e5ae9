/* A library with a variable and a kernel, which the case `plugin` of runtime.cu opens and closes.
 */
__device__ int ballast[1 << 18] = {41};

__global__ void raise_ballast(void)
{
    ballast[0]++;
}

extern "C" int use_plugin(void)
{
    int first = 0;
    raise_ballast<<<1, 1>>>();
    cudaMemcpyFromSymbol(&first, ballast, sizeof first);
    return first;
}
