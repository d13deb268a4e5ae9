#include "machine.h"

#include "fail.h"
#include "numbers.h"

#include <cblas.h>
#include <math.h>
#include <omp.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The number after `key` at the start of a line, or else `otherwise`. */
static double number_in_file(const char *folder, const char *name, const char *key,
                             double otherwise)
{
    char line[4400];
    snprintf(line, sizeof line, "%s/%s", folder, name);
    FILE *file = fopen(line, "r");
    if (!file)
        return otherwise;
    double number = otherwise;
    while (fgets(line, sizeof line, file)) {
        char *end = line;
        double found = strncmp(line, key, strlen(key)) == 0 ? strtod(line + strlen(key), &end) : 0;
        number = end > line + strlen(key) ? found : number;
    }
    fclose(file);
    return number;
}

/* Containers and batch systems set their limits in control groups, at any level. */
static double free_in_control_groups(void)
{
    static const char ROOT[] = "/sys/fs/cgroup";
    char line[4096], folder[4200] = "";
    FILE *file = fopen("/proc/self/cgroup", "r");
    while (file && fgets(line, sizeof line, file))
        if (strncmp(line, "0::", 3) == 0)
            snprintf(folder, sizeof folder, "%s%.*s", ROOT, (int)strcspn(line + 3, "\n"), line + 3);
    if (file)
        fclose(file);
    double least = INFINITY;
    for (; strlen(folder) >= strlen(ROOT); *strrchr(folder, '/') = '\0')
        least = fmin(least, number_in_file(folder, "memory.max", "", INFINITY) -
                                number_in_file(folder, "memory.stat", "anon ", 0));
    return least;
}

/* Ranks that may run on one core share it. */
static int count_own_cores(MPI_Comm neighbours)
{
    cpu_set_t allowed;
    CPU_ZERO(&allowed);
    sched_getaffinity(0, sizeof allowed, &allowed);
    int users[CPU_SETSIZE];
    for (size_t i = 0; i < CPU_SETSIZE; i++)
        users[i] = CPU_ISSET(i, &allowed) != 0;
    MPI_Allreduce(MPI_IN_PLACE, users, CPU_SETSIZE, MPI_INT, MPI_SUM, neighbours);
    double cores = 0;
    for (size_t i = 0; i < CPU_SETSIZE; i++)
        cores += CPU_ISSET(i, &allowed) ? 1.0 / users[i] : 0;
    return larger(1, (int)(cores + 0.01));
}

struct machine machine_open(const struct options *options)
{
    struct machine machine = {0};
    int place, count;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL,
                        &machine.neighbours);
    MPI_Comm_rank(machine.neighbours, &place);
    MPI_Comm_size(machine.neighbours, &count);
    machine.device_count = devices_find(options, place, count, &machine.devices);
    bool lacks = machine.device_count == 0 && options->devices != DEVICES_AUTO &&
                 options->devices != DEVICES_NONE;
    refuse_if_any(lacks ? "no OpenCL device of that kind has double precision; change --devices"
                        : "");

    /* A driver polls on a thread of its own, and a panel's threads wait for each other at every
     * column. So a device gets a core. */
    int cores = count_own_cores(machine.neighbours);
    machine.threads = options->threads            ? options->threads
                      : getenv("OMP_NUM_THREADS") ? omp_get_max_threads()
                                                  : larger(1, cores - (machine.device_count > 0));
    /* The program's own threads each call it on their part. */
    openblas_set_num_threads(1);
    machine.free_bytes = fmin(1024 * number_in_file("/proc", "meminfo", "MemAvailable:", INFINITY),
                              free_in_control_groups());
    return machine;
}

static double measure_cpu(int threads)
{
    enum { SIDE = 256, ROUNDS = 3 };
    double rate = 0;
#pragma omp parallel num_threads(threads) reduction(+ : rate)
    {
        double *numbers = allocate(2 * area(SIDE, SIDE), sizeof *numbers), least = INFINITY;
        for (int round = 0; round < ROUNDS; round++) {
            double start = omp_get_wtime();
            cblas_dgemm(CblasRowMajor, CblasTrans, CblasNoTrans, SIDE, SIDE, SIDE, -1, numbers,
                        SIDE, numbers, SIDE, 1, numbers + area(SIDE, SIDE), SIDE);
            least = fmin(least, omp_get_wtime() - start);
        }
        rate += 2.0 * SIDE * SIDE * SIDE / least;
        free(numbers);
    }
    return rate;
}

void machine_warm_up(struct machine *machine, const struct options *options)
{
    char error[MESSAGE_SIZE] = "";
    for (int i = 0; i < machine->device_count && !*error; i++)
        device_open(&machine->devices[i], options->form, error);
    refuse_if_any(error);
    machine->cpu_rate = measure_cpu(machine->threads);
}

void machine_close(struct machine *machine)
{
    for (int i = 0; i < machine->device_count; i++)
        device_close(&machine->devices[i]);
    free(machine->devices);
    MPI_Comm_free(&machine->neighbours);
}
