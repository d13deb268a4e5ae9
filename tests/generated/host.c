#include "host.h"

#include <dlfcn.h>
#include <setjmp.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#define CALLED_BY_KERNELS __attribute__((visibility("default")))

/* Each pointer that a kernel is given sees the memory through a window of its own, with much unused
 * around it. So a wild index is not taken for a variable, or for an access through another pointer.
 * No multiple of 2^32 leads from one window to another. */
#define WINDOW_PITCH ((UINT64_C(1) << 36) + (UINT64_C(1) << 27))
#define RESERVED_BYTES ((WINDOWS + 4) * WINDOW_PITCH)
enum { WINDOWS = 5, MOST_ACCESSES = 1 << 19, STACK_BYTES = 64 << 10 };

enum question { GLOBAL_ID, LOCAL_ID, GROUP_ID, GLOBAL_SIZE, LOCAL_SIZE, GROUPS, OFFSET, WORK_DIM };

struct item {
    size_t local[3];
    uint16_t number;
    bool has_ended;
    ucontext_t context;
};

static struct {
    void *library;
    uint8_t *reserved, *memory;
    const struct launch *launch;
    struct view views[WINDOWS];
    struct trace *trace;
    void (*call)(uint64_t *arguments);
    uint64_t arguments[MAX_PARAMETERS];
    size_t group[3];
    struct item items[MAX_GROUP_ITEMS], *item;
    ucontext_t scheduler;
    jmp_buf escape;
    const char *flaw;
} host;

static _Noreturn void reject(const char *flaw)
{
    host.flaw = flaw;
    longjmp(host.escape, 1);
}

CALLED_BY_KERNELS void host_undefined(void)
{
    reject("undefined arithmetic");
}

static uint8_t *window(size_t number)
{
    return host.reserved + (number + 2) * WINDOW_PITCH;
}

static uint32_t address_of(const uint8_t *at, uint64_t size)
{
    for (size_t i = 0; i < WINDOWS; i++) {
        uint64_t address = (uintptr_t)at - (uintptr_t)window(i);
        uint64_t offset = address - host.views[i].address;
        uint64_t room = YK_MIN(host.views[i].size, (uint32_t)POINTER_BYTES);
        if (offset < room && offset + size <= room)
            return (uint32_t)address;
    }
    reject("an access out of bounds");
}

CALLED_BY_KERNELS void host_access(const uint8_t *at, uint64_t size, int kind)
{
    struct trace *trace = host.trace;
    if ((uintptr_t)at - (uintptr_t)host.reserved >= RESERVED_BYTES)
        return;
    uint32_t address = address_of(at, size);
    if (trace->count == MOST_ACCESSES || size > sizeof trace->items->before)
        reject("its length");
    trace->items = yk_grow(trace->items, &trace->capacity, trace->count + 1, sizeof *trace->items);
    struct access *access = &trace->items[trace->count++];
    *access = (struct access){address, host.item->number, (uint8_t)size, (uint8_t)kind, {0}};
    memcpy(access->before, at, size);
}

CALLED_BY_KERNELS uint64_t host_answer(int question, uint32_t d)
{
    const struct geometry *launch = &host.launch->kernel.geometry;
    const uint64_t answers[] = {
        [GLOBAL_ID] = launch->offset[d] + host.group[d] * launch->local[d] + host.item->local[d],
        [LOCAL_ID] = host.item->local[d],
        [GROUP_ID] = host.group[d],
        [GLOBAL_SIZE] = launch->global[d],
        [LOCAL_SIZE] = launch->local[d],
        [GROUPS] = launch->global[d] / launch->local[d],
        [OFFSET] = launch->offset[d],
        [WORK_DIM] = launch->dimensions,
    };
    return answers[question];
}

CALLED_BY_KERNELS void host_barrier(void)
{
    swapcontext(&host.item->context, &host.scheduler);
}

static void run_item(void)
{
    host.call(host.arguments);
    host.item->has_ended = true;
}

static void give_a_stack(struct item *item)
{
    static uint8_t stacks[MAX_GROUP_ITEMS][STACK_BYTES];
    getcontext(&item->context);
    item->context.uc_stack = (stack_t){.ss_sp = stacks[item - host.items], .ss_size = STACK_BYTES};
    item->context.uc_link = &host.scheduler;
    makecontext(&item->context, run_item, 0);
}

/* With barriers, each work-item in turn runs to the next one. */
static void run_group(bool has_barriers)
{
    const struct geometry *launch = &host.launch->kernel.geometry;
    const size_t *local = launch->local;
    size_t count = local[0] * local[1] * local[2];
    for (size_t i = 0; i < count; i++) {
        struct item *item = host.item = &host.items[i];
        size_t number = 0,
               place[] = {i % local[0], i / local[0] % local[1], i / local[0] / local[1]};
        for (int d = 2; d >= 0; d--)
            number = number * launch->global[d] + host.group[d] * local[d] + place[d];
        memcpy(item->local, place, sizeof place);
        item->number = (uint16_t)number;
        item->has_ended = false;
        if (has_barriers)
            give_a_stack(item);
        else
            run_item();
    }
    while (!host.items[0].has_ended)
        for (host.item = host.items; host.item < host.items + count; host.item++)
            swapcontext(&host.scheduler, &host.item->context);
}

static void run_groups(void)
{
    const struct geometry *launch = &host.launch->kernel.geometry;
    bool has_barriers = strstr(host.launch->kernel.text, "barrier") != NULL;
    size_t *group = host.group;
    for (group[2] = 0; group[2] < launch->global[2] / launch->local[2]; group[2]++)
        for (group[1] = 0; group[1] < launch->global[1] / launch->local[1]; group[1]++)
            for (group[0] = 0; group[0] < launch->global[0] / launch->local[0]; group[0]++)
                run_group(has_barriers);
    if (trace_has_race(host.trace, host.memory))
        reject("a race");
}

static void bind_kernel(const struct launch *launch)
{
    static uint32_t tile[LOCAL_WORDS];
    static _Alignas(16) uint8_t values[MAX_PARAMETERS][MAX_VALUE_BYTES];
    char name[32];
    snprintf(name, sizeof name, "call_%s", launch->kernel.name);
    *(void **)&host.call = dlsym(host.library, name);
    if (!host.call)
        give_up("the library has no %s; build it from the same kernels", name);
    memset(host.views, 0, sizeof host.views);
    for (uint32_t i = 0, used = 0; i < launch->kernel.parameter_count; i++) {
        const struct parameter *parameter = &launch->kernel.parameters[i];
        memcpy(values[i], parameter->value, MAX_VALUE_BYTES);
        const void *others[] = {[LOCAL_TILE] = tile, [VALUE] = values[i]};
        host.arguments[i] = (uintptr_t)others[parameter->kind];
        if (is_buffer(parameter)) {
            host.arguments[i] = (uintptr_t)(window(used) + launch->views[i].address);
            host.views[used++] = launch->views[i];
        }
    }
}

uint8_t *host_open(const char *library)
{
    host.library = dlopen(library, RTLD_NOW);
    if (!host.library)
        give_up("%s", dlerror());
    host.reserved =
        mmap(NULL, RESERVED_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (host.reserved == MAP_FAILED)
        give_up("cannot reserve addresses: %m");
    int file = memfd_create("generated", 0);
    bool is_mapped = file >= 0 && ftruncate(file, MEMORY_BYTES) == 0;
    for (size_t i = 0; is_mapped && i < WINDOWS; i++)
        is_mapped = mmap(window(i), MEMORY_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED,
                         file, 0) != MAP_FAILED;
    if (!is_mapped)
        give_up("cannot get memory: %m");
    close(file);
    host.memory = window(0);
    return host.memory;
}

const char *host_run(const struct launch *launch, struct trace *trace)
{
    bind_kernel(launch);
    host.launch = launch;
    host.trace = trace;
    host.flaw = NULL;
    trace->count = 0;
    if (setjmp(host.escape) == 0)
        run_groups();
    else
        host_undo(host.trace);
    return host.flaw;
}

void host_undo(const struct trace *trace)
{
    for (size_t i = trace->count; i-- > 0;)
        memcpy(host.memory + trace->items[i].address, trace->items[i].before, trace->items[i].size);
}
