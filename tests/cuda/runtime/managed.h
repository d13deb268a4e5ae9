/* Managed memory. These cases are for Yoke's library alone. */
#include "check.h"

#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <unistd.h>

enum { LARGE = 1 << 19, LARGE_BYTES = LARGE * sizeof(int), THREADS = 4 };

static int *allocate_managed(void)
{
    Dl_info library;
    void *function = dlsym(RTLD_DEFAULT, "cudaMallocManaged");
    bool runtime_is_yokes =
        function && dladdr(function, &library) && strstr(library.dli_fname, "/yoke/cuda/");
    CHECK(runtime_is_yokes);
    int *data;
    OK(cudaMallocManaged(&data, LARGE_BYTES));
    count_from(0, data, LARGE);
    return data;
}

/* Leaves the newest bytes on the device. */
static void add_one(int *data)
{
    scale<<<LARGE / BLOCK, BLOCK>>>(data, data, 1, LARGE);
    finish();
}

struct reader {
    pthread_t thread;
    pthread_barrier_t *start;
    int *data, first;
};

/* The threads' items are interleaved, so that all fault on the same pages. */
static void *negate_share(void *argument)
{
    reader *self = (reader *)argument;
    pthread_barrier_wait(self->start);
    for (int i = self->first; i < LARGE; i += THREADS)
        self->data[i] *= -1;
    return NULL;
}

static void check_managed_threads(int *data)
{
    pthread_barrier_t start;
    reader readers[THREADS];
    pthread_barrier_init(&start, NULL, THREADS);
    count_from(0, data, LARGE);
    add_one(data);
    for (int i = 0; i < THREADS; i++) {
        readers[i] = reader{{}, &start, data, i};
        CHECK(pthread_create(&readers[i].thread, NULL, negate_share, &readers[i]) == 0);
    }
    for (reader &each : readers)
        pthread_join(each.thread, NULL);
    pthread_barrier_destroy(&start);
    add_one(data);
    CHECK_EACH(data, LARGE, -i);
}

static void check_managed_copies(int *data)
{
    static int host[LARGE];
    numbers device(70);
    count_from(5, host, LARGE);
    add_one(data);
    memcpy(data, host, LARGE_BYTES);
    add_one(data);
    memcpy(host, data, LARGE_BYTES);
    CHECK_EACH(host, LARGE, 6 + i);

    OK(cudaMemcpy(data + 3, device.at, BYTES, cudaMemcpyDefault));
    OK(cudaMemset(data, 0, sizeof(int)));
    finish();
    CHECK_EACH(data, LARGE, i == 0 ? 0 : i >= 3 && i < 3 + COUNT ? 67 + i : 6 + i);
    data[1] = -1;
    CHECK(fetch(data)[1] == -1);
}

/* A stream hands a large array straight to the system. */
static void check_managed_files(int *data)
{
    FILE *file = tmpfile();
    CHECK(file != NULL);
    count_from(0, data, LARGE);
    add_one(data);
    CHECK(fwrite(data, sizeof(int), LARGE, file) == LARGE);
    add_one(data);
    rewind(file);
    CHECK(fread(data, sizeof(int), LARGE, file) == LARGE);
    add_one(data);
    CHECK_EACH(data, LARGE, i + 2);
    fclose(file);
}

static void check_managed_hints(int *data)
{
    cudaMemLocation device = {cudaMemLocationTypeDevice, 0}, host = {cudaMemLocationTypeHost, 0};
    count_from(0, data, LARGE);
    OK(cudaMemAdvise(data, LARGE_BYTES, cudaMemAdviseSetPreferredLocation, device));
    OK(cudaMemAdvise(data, LARGE_BYTES / 2, cudaMemAdviseSetReadMostly, device));
    OK(cudaMemPrefetchAsync(data, LARGE_BYTES, device, 0));
    add_one(data);
    OK(cudaMemPrefetchAsync(data + 100, LARGE_BYTES / 2, host, 0));
    finish();
    CHECK_EACH(data, LARGE, i + 1);
}

/* NVIDIA's driver sets up such a variable for every case, so it is there only on request. */
#ifdef WITH_MANAGED_VARIABLE
__managed__ int tally = 40;

__global__ void raise_tally(void)
{
    tally++;
}

static void check_managed_variable(void)
{
    CHECK(tally == 40);
    tally += 10;
    raise_tally<<<1, 1>>>();
    finish();
    CHECK(tally == 51);
}
#else
static void check_managed_variable(void)
{
    puts("the __managed__ variable is left out; build with -DWITH_MANAGED_VARIABLE");
}
#endif

static void case_managed(void)
{
    int *data = allocate_managed();
    cudaPointerAttributes facts;
    OK(cudaPointerGetAttributes(&facts, data + 1));
    CHECK(facts.type == cudaMemoryTypeManaged && facts.hostPointer == data + 1);
    add_one(data);
    CHECK_EACH(data, LARGE, i + 1);
    check_managed_variable();
    check_managed_threads(data);
    check_managed_copies(data);
    check_managed_files(data);
    check_managed_hints(data);
    OK(cudaFree(data));
}

/* The host comes back to the same part after every launch, which a prefetcher can learn. */
static void case_managed_steps(void)
{
    enum { STEPS = 40, PART = LARGE / 2 };
    int *data = allocate_managed();
    long long sum = 0;
    for (int step = 0; step < STEPS; step++) {
        add_one(data);
        for (int i = 0; i < PART; i += 256)
            sum += data[i]++;
    }
    CHECK_EACH(data, PART, i + (i % 256 ? STEPS : 2 * STEPS));
    printf("sum %lld\n", sum);
    OK(cudaFree(data));
}

/* Only the analysis can tell that the kernel leaves the rest to the host. */
static void case_managed_part(void)
{
    int *data = allocate_managed();
    scale<<<LARGE / BLOCK, BLOCK>>>(data, data, 1, BLOCK);
    finish();
    CHECK_EACH(data, LARGE, i + (i < BLOCK));
}

static void end_at_once(int number)
{
    _exit(number);
}

static void case_managed_signals(void)
{
    int *data = allocate_managed();
    sigset_t all;
    signal(SIGSEGV, end_at_once);
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    add_one(data);
    CHECK_EACH(data, LARGE, i + 1);
    *(volatile int *)(intptr_t)(data[0] - 1) = 1;
}

/* The handler that serves managed memory must not swallow a real fault. */
static void case_managed_crash(void)
{
    int *data = allocate_managed(), *volatile nowhere = NULL;
    add_one(data);
    *nowhere = data[0];
}
