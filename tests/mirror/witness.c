/* Usage: mirror_witness SCENE */
#include "mirror/witness.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <malloc.h>
#include <pthread.h>
#include <sched.h>
#include <stdint.h>
#include <string.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>
#include <sys/time.h>
#include <sys/times.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

void show_bytes(const void *bytes, size_t size)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < size; i++)
        sum = sum * 1000003 + ((const uint8_t *)bytes)[i];
    printf("%zu bytes: %llx\n", size, (unsigned long long)sum);
}

unsigned own_copy(void)
{
    const char *identity = getenv("YOKE_COPY");
    return identity ? (unsigned)atoi(identity) : 1;
}

void *function_named(const char *name)
{
    void *function = dlsym(RTLD_DEFAULT, name);
    REQUIRE(function != NULL);
    return function;
}

#define SHOW_FILLED(type, call)                                                                    \
    do {                                                                                           \
        type filled;                                                                               \
        memset(&filled, (int)own_copy(), sizeof filled);                                           \
        REQUIRE((call) != -1);                                                                     \
        show_bytes(&filled, sizeof filled);                                                        \
    } while (0)

static void clocks(void)
{
    /* So that even the coarse clocks of the copies differ. */
    for (volatile unsigned spin = 0; spin < (own_copy() == 2 ? 30000000 : 0);)
        spin++;
    SHOW(time(NULL));
    SHOW(clock());
    SHOW_FILLED(time_t, time(&filled));
    SHOW_FILLED(struct timeval, gettimeofday(&filled, NULL));
    SHOW_FILLED(struct timespec, clock_gettime(CLOCK_REALTIME, &filled));
    SHOW_FILLED(struct timespec, clock_gettime(CLOCK_THREAD_CPUTIME_ID, &filled));
    SHOW_FILLED(struct timespec, syscall(SYS_clock_gettime, CLOCK_MONOTONIC, &filled));
    SHOW_FILLED(struct timespec, timespec_get(&filled, TIME_UTC));
    SHOW_FILLED(struct tms, times(&filled));
    SHOW_FILLED(struct rusage, getrusage(RUSAGE_SELF, &filled));
    FAILS(clock_gettime(1000, &(struct timespec){0}), EINVAL);
}

static int64_t now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

static void busy_clock(void)
{
    long turns = 0;
    for (int64_t start = now_ns(); now_ns() - start < 50000000;)
        turns++;
    SHOW(turns);
}

static void deadlines(void)
{
    pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_cond_t never = PTHREAD_COND_INITIALIZER;
    int64_t ns = now_ns() + 1000000;
    struct timespec until = {ns / 1000000000, ns % 1000000000};
    REQUIRE(clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL) == 0);
    pthread_mutex_lock(&lock);
    REQUIRE(pthread_cond_clockwait(&never, &lock, CLOCK_MONOTONIC, &until) == ETIMEDOUT);
    SHOW(now_ns() >= ns);
}

static void seeds(void)
{
    SHOW_FILLED(uint64_t, getrandom(&filled, sizeof filled, 0));
    SHOW_FILLED(uint64_t, getentropy(&filled, sizeof filled));
    SHOW_FILLED(uint64_t, syscall(SYS_getrandom, &filled, sizeof filled, 0));
    SHOW_FILLED(uint64_t, (arc4random_buf(&filled, sizeof filled), 0));
    SHOW_FILLED(uint64_t, read(open("/dev/urandom", O_RDONLY), &filled, sizeof filled));
    FILE *device = fopen("/dev/random", "r");
    REQUIRE(device != NULL);
    SHOW_FILLED(uint64_t, (int)fread(&filled, sizeof filled, 1, device));
    fclose(device);
    SHOW(arc4random());
    SHOW(arc4random_uniform(1000000));
}

static void host(void)
{
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET((size_t)sched_getcpu(), &one);
    if (own_copy() == 2)
        REQUIRE(sched_setaffinity(0, sizeof one, &one) == 0);
    SHOW_FILLED(cpu_set_t, sched_getaffinity(0, sizeof filled, &filled));
    SHOW_FILLED(cpu_set_t, pthread_getaffinity_np(pthread_self(), sizeof filled, &filled));
    SHOW_FILLED(struct utsname, uname(&filled));
    SHOW_FILLED(struct sysinfo, sysinfo(&filled));
    char name[256];
    REQUIRE(gethostname(name, sizeof name) == 0);
    puts(name);
    SHOW(get_nprocs());
    SHOW(sysconf(_SC_NPROCESSORS_ONLN));
    SHOW(sysconf(_SC_AVPHYS_PAGES));
    /* Only in the leader is this a terminal. */
    int terminal = open("/dev/ptmx", O_RDWR | O_NOCTTY);
    REQUIRE(terminal < 0 || isatty(terminal));
}

/* Leaves the block full of ones for its next owner. */
static unsigned char *spend(unsigned char *block, size_t start, size_t size)
{
    REQUIRE(block != NULL);
    volatile unsigned char *seen = block;
    for (size_t i = start; i<size; i += size> 1000000 ? 4093 : 1) {
        REQUIRE(seen[i] == 0); // NOLINT(clang-analyzer-core.UndefinedBinaryOperatorResult)
        seen[i] = 1;
    }
    return block;
}

static void memory(void)
{
    static const size_t SIZES[] = {1, 24, 100, 1000, 1024, 5000, 200000, 33 << 20};
    mallopt(M_MMAP_MAX, 0); /* so that even the largest blocks are used again */
    mallopt(M_TRIM_THRESHOLD, 1 << 30);
    for (size_t i = 0; i < 2 * sizeof SIZES / sizeof *SIZES; i++) {
        size_t size = SIZES[i / 2];
        void *block = NULL;
        free(spend(malloc(size), 0, size));
        free(spend(aligned_alloc(64, size), 0, size));
        free(spend(memalign(4096, size), 0, size));
        free(spend(valloc(size), 0, size));
        REQUIRE(posix_memalign(&block, 128, size) == 0);
        block = realloc(spend(block, 0, size), size / 2 + 1);
        block = spend(reallocarray(block, size, 2), size / 2 + 1, 2 * size);
        REQUIRE(*(char *)block == 1);
        free(block);
    }
}

static const struct scene scenes[] = {
    {"clocks", clocks},
    {"busy_clock", busy_clock},
    {"deadlines", deadlines},
    {"seeds", seeds},
    {"host", host},
    {"memory", memory},
    {0},
};

int main(int argc, char **argv)
{
    const struct scene *lists[] = {scenes, file_scenes, process_scenes};
    for (size_t i = 0; argc == 2 && i < sizeof lists / sizeof *lists; i++) {
        for (const struct scene *scene = lists[i]; scene->name; scene++) {
            if (strcmp(scene->name, argv[1]) != 0)
                continue;
            scene->play();
            puts("played");
            return 0;
        }
    }
    return 2;
}
