/* Usage: refused plain|texture|clock|recursion|graph
 * One kernel that Yoke runs, and things that it must refuse by name once they are used. */
#include <stdio.h>
#include <string.h>

__global__ void store(int *out)
{
    *out = 42;
}

__global__ void sample(int *out, cudaTextureObject_t image)
{
    *out = tex1Dfetch<int>(image, 0);
}

__global__ void stamp(int *out)
{
    *out = (int)clock();
}

__device__ __noinline__ int fibonacci(int n)
{
    return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

__global__ void descend(int *out, int n)
{
    *out = fibonacci(n);
}

int main(int count, char **arguments)
{
    const char *name = count > 1 ? arguments[1] : "plain";
    int *out, result = 0;
    cudaGraph_t graph;
    cudaMalloc(&out, sizeof *out);
    if (strcmp(name, "texture") == 0)
        sample<<<1, 1>>>(out, 0);
    else if (strcmp(name, "clock") == 0)
        stamp<<<1, 1>>>(out);
    else if (strcmp(name, "recursion") == 0)
        descend<<<1, 1>>>(out, 5);
    else if (strcmp(name, "graph") == 0)
        cudaGraphCreate(&graph, 0);
    else
        store<<<1, 1>>>(out);
    cudaError_t code = cudaMemcpy(&result, out, sizeof result, cudaMemcpyDeviceToHost);
    printf("%s %d\n", cudaGetErrorName(code), result);
    return code != cudaSuccess;
}
