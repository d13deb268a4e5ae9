/* Usage: programs matrix|nbody|managed SIZE STEPS
 * CUDA programs that are written for one GPU. Each checks its result against the host's, and prints
 * "NAME seconds S" for its steps, which follow a warm-up. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { TILE = 16, BLOCK = 128, SAMPLES = 64, WARM_UP_STEPS = 2 };

#define OK(call) require_success((call), #call)

static void require_success(cudaError_t code, const char *call)
{
    if (code == cudaSuccess)
        return;
    fprintf(stderr, "programs: %s failed: %s\n", call, cudaGetErrorString(code));
    exit(EXIT_FAILURE);
}

static void require_near(double value, double expected, double tolerance, size_t index)
{
    if (fabs(value - expected) <= tolerance)
        return;
    fprintf(stderr, "programs: item %zu is %.9g instead of %.9g\n", index, value, expected);
    exit(EXIT_FAILURE);
}

static double seconds_when_idle(void)
{
    timespec now;
    OK(cudaGetLastError());
    OK(cudaDeviceSynchronize());
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

/* The first launch may run whole while the other nodes build, so it takes two to spread the data.
 */
template <typename Step> static double time_steps(int steps, Step step)
{
    for (int i = 0; i < WARM_UP_STEPS; i++) {
        step();
        seconds_when_idle();
    }
    double start = seconds_when_idle();
    for (int i = 0; i < steps; i++)
        step();
    return seconds_when_idle() - start;
}

/* Reaches both ends, and so every node's part. */
static size_t sample_of(size_t count, int sample)
{
    return (count - 1) * (size_t)sample / (SAMPLES - 1);
}

/* An array on both sides, which starts as numbers from 0 to 1. */
template <typename Item> struct mirrored {
    size_t bytes;
    Item *host, *device;

    explicit mirrored(size_t count) : bytes(count * sizeof(Item)), host(new Item[count])
    {
        for (size_t i = 0; i < bytes / sizeof(float); i++)
            ((float *)host)[i] = (float)drand48();
        OK(cudaMalloc(&device, bytes));
        OK(cudaMemcpy(device, host, bytes, cudaMemcpyHostToDevice));
    }
    mirrored(const mirrored &) = delete;
    ~mirrored()
    {
        OK(cudaFree(device));
        delete[] host;
    }
    void download()
    {
        OK(cudaMemcpy(host, device, bytes, cudaMemcpyDeviceToHost));
    }
};

/* ---- The matrix product ---- */

__global__ void multiply(float *c, const float *a, const float *b, int side)
{
    __shared__ float a_tile[TILE][TILE], b_tile[TILE][TILE];
    int x = threadIdx.x, y = threadIdx.y;
    int column = blockIdx.x * TILE + x, row = blockIdx.y * TILE + y;
    float sum = 0;
    for (int start = 0; start < side; start += TILE) {
        a_tile[y][x] = a[row * side + start + x];
        b_tile[y][x] = b[(start + y) * side + column];
        __syncthreads();
        for (int k = 0; k < TILE; k++)
            sum += a_tile[y][k] * b_tile[k][x];
        __syncthreads();
    }
    c[row * side + column] = sum;
}

static double run_matrix(int size, int steps)
{
    size_t side = (size_t)size, count = side * side;
    mirrored<float> a(count), b(count), c(count);
    dim3 grid(size / TILE, size / TILE), block(TILE, TILE);
    double seconds =
        time_steps(steps, [&] { multiply<<<grid, block>>>(c.device, a.device, b.device, size); });
    c.download();
    for (int sample = 0; sample < SAMPLES; sample++) {
        size_t i = sample_of(count, sample);
        double sum = 0;
        for (size_t k = 0; k < side; k++)
            sum += (double)a.host[i / side * side + k] * b.host[k * side + i % side];
        require_near(c.host[i], sum, sum * 1e-4, i);
    }
    return seconds;
}

/* ---- The n-body ---- */

#define SOFTENING 0.01f
#define TIME_STEP 0.01f

/* A body's w is its mass. */
__global__ void advance(float4 *next, const float4 *bodies, float4 *velocities, int count)
{
    __shared__ float4 tile[BLOCK];
    int i = blockIdx.x * BLOCK + threadIdx.x;
    float4 own = bodies[i], velocity = velocities[i];
    float3 pull = {0, 0, 0};
    for (int start = 0; start < count; start += BLOCK) {
        tile[threadIdx.x] = bodies[start + threadIdx.x];
        __syncthreads();
        for (int k = 0; k < BLOCK; k++) {
            float x = tile[k].x - own.x, y = tile[k].y - own.y, z = tile[k].z - own.z;
            float inverse = rsqrtf(x * x + y * y + z * z + SOFTENING);
            float weight = tile[k].w * inverse * inverse * inverse;
            pull = {pull.x + x * weight, pull.y + y * weight, pull.z + z * weight};
        }
        __syncthreads();
    }
    float gain = TIME_STEP / count;
    velocity = {velocity.x + pull.x * gain, velocity.y + pull.y * gain, velocity.z + pull.z * gain,
                0};
    velocities[i] = velocity;
    next[i] = {own.x + velocity.x * TIME_STEP, own.y + velocity.y * TIME_STEP,
               own.z + velocity.z * TIME_STEP, own.w};
}

static double3 pull_on(float4 own, const float4 *bodies, int count)
{
    double3 pull = {0, 0, 0};
    for (int k = 0; k < count; k++) {
        double x = bodies[k].x - own.x, y = bodies[k].y - own.y, z = bodies[k].z - own.z;
        double weight = bodies[k].w * pow(x * x + y * y + z * z + SOFTENING, -1.5) / count;
        pull = {pull.x + x * weight, pull.y + y * weight, pull.z + z * weight};
    }
    return pull;
}

static double run_nbody(int count, int steps)
{
    mirrored<float4> first(count), second(count), velocities(count);
    mirrored<float4> *from = &first, *to = &second;
    auto step = [&] {
        advance<<<count / BLOCK, BLOCK>>>(to->device, from->device, velocities.device, count);
        mirrored<float4> *earlier = from;
        from = to;
        to = earlier;
    };
    double seconds = time_steps(steps, step);

    /* The host could not follow all steps in good time, so it checks one more. */
    float4 before[SAMPLES];
    velocities.download();
    for (int sample = 0; sample < SAMPLES; sample++)
        before[sample] = velocities.host[sample_of(count, sample)];
    step();
    velocities.download();
    first.download();
    second.download();
    for (int sample = 0; sample < SAMPLES; sample++) {
        size_t i = sample_of(count, sample);
        float4 was = to->host[i], is = from->host[i], velocity = velocities.host[i];
        double3 pull = pull_on(was, to->host, count);
        require_near(velocity.x, before[sample].x + pull.x * TIME_STEP, 1e-5, i);
        require_near(velocity.y, before[sample].y + pull.y * TIME_STEP, 1e-5, i);
        require_near(velocity.z, before[sample].z + pull.z * TIME_STEP, 1e-5, i);
        require_near(is.x, was.x + velocity.x * TIME_STEP, 1e-5, i);
        require_near(is.y, was.y + velocity.y * TIME_STEP, 1e-5, i);
        require_near(is.z, was.z + velocity.z * TIME_STEP, 1e-5, i);
    }
    return seconds;
}

/* ---- Managed memory ---- */

__global__ void age(unsigned *cells)
{
    int i = blockIdx.x * BLOCK + threadIdx.x;
    cells[i] = cells[i] * 3 + 1;
}

/* After each launch the host reads the first quarter, and changes the first half of that. */
static double run_managed(int size, int steps)
{
    size_t count = (size_t)size, read = count / 4, changed = count / 8;
    unsigned *cells;
    volatile unsigned total;
    OK(cudaMallocManaged(&cells, count * sizeof *cells));
    for (size_t i = 0; i < count; i++)
        cells[i] = (unsigned)i;
    double seconds = time_steps(steps, [&] {
        age<<<size / BLOCK, BLOCK>>>(cells);
        OK(cudaDeviceSynchronize());
        unsigned sum = 0;
        for (size_t i = 0; i < read; i++)
            sum += cells[i];
        total = sum;
        for (size_t i = 0; i < changed; i++)
            cells[i] += 7;
    });
    for (int sample = 0; sample < SAMPLES; sample++) {
        size_t i = sample_of(count, sample);
        unsigned expected = (unsigned)i;
        for (int step = 0; step < WARM_UP_STEPS + steps; step++)
            expected = expected * 3 + 1 + (i < changed ? 7 : 0);
        require_near(cells[i], expected, 0, i);
    }
    OK(cudaFree(cells));
    return seconds;
}

/* ---- The command line ---- */

static const struct {
    const char *name;
    double (*run)(int size, int steps);
    int unit, most; /* of the size */
} programs[] = {
    {"matrix", run_matrix, TILE, 1 << 14},
    {"nbody", run_nbody, BLOCK, 1 << 24},
    {"managed", run_managed, BLOCK, 1 << 30},
};

static int read_number(const char *name, const char *text, int unit, int most)
{
    char *end;
    long number = strtol(text, &end, 10);
    if (!*end && number >= unit && number <= most && number % unit == 0)
        return (int)number;
    fprintf(stderr, "programs: %s cannot be '%s'; give a multiple of %d, from %d to %d\n", name,
            text, unit, unit, most);
    exit(2);
}

int main(int count, char **arguments)
{
    for (const auto &program : programs) {
        if (count != 4 || strcmp(arguments[1], program.name) != 0)
            continue;
        int size = read_number("SIZE", arguments[2], program.unit, program.most);
        int steps = read_number("STEPS", arguments[3], 1, 1 << 20);
        printf("%s seconds %.6f\n", program.name, program.run(size, steps));
        return EXIT_SUCCESS;
    }
    fputs("Usage: programs matrix|nbody|managed SIZE STEPS\n", stderr);
    return 2;
}
