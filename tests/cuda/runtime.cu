/* Usage: runtime [CASE...]
 * Checks the CUDA runtime that it is linked with, which may be NVIDIA's. Without a name, or with
 * "all", it runs the cases that can share a process and suit any runtime. */
#include "runtime/blocks.h"
#include "runtime/language.h"
#include "runtime/managed.h"
#include "runtime/memory.h"
#include "runtime/plugin.h"
#include "runtime/pointers.h"
#include "runtime/queries.h"
#include "runtime/reports.h"
#include "runtime/streams.h"
#include "runtime/system_calls.h"

#define AMONG_ALL(name)                                                                            \
    {                                                                                              \
#name, case_##name, true                                                                   \
    }
#define ON_REQUEST(name)                                                                           \
    {                                                                                              \
#name, case_##name, false                                                                  \
    }

static const struct {
    const char *name;
    void (*run)(void);
    bool is_among_all;
} cases[] = {
    AMONG_ALL(device),         AMONG_ALL(copies),         AMONG_ALL(fills),
    AMONG_ALL(rectangles),     AMONG_ALL(boxes),          AMONG_ALL(plain),
    AMONG_ALL(attributes),     AMONG_ALL(errors),         AMONG_ALL(host_memory),
    AMONG_ALL(streams),        AMONG_ALL(host_functions), AMONG_ALL(passed_twice),
    AMONG_ALL(interior),       AMONG_ALL(struct),         AMONG_ALL(chosen),
    AMONG_ALL(table),          AMONG_ALL(shared),         AMONG_ALL(early_return),
    AMONG_ALL(shuffles),       AMONG_ALL(lockstep),       AMONG_ALL(atomics),
    AMONG_ALL(functions),      AMONG_ALL(variables), /* before the next, which changes their initial
                                                        values */
    AMONG_ALL(mathematics),    AMONG_ALL(printf),         ON_REQUEST(assert),
    ON_REQUEST(trap),          ON_REQUEST(managed),       ON_REQUEST(managed_steps),
    ON_REQUEST(managed_crash), ON_REQUEST(managed_part),  ON_REQUEST(managed_signals),
    ON_REQUEST(managed_calls), ON_REQUEST(plugin),
};

static void run(const char *name)
{
    bool is_known = false;
    for (const auto &each : cases) {
        if (strcmp(name, "all") == 0 ? !each.is_among_all : strcmp(name, each.name) != 0)
            continue;
        each.run();
        printf("ok %s\n", each.name);
        is_known = true;
    }
    if (is_known)
        return;
    fprintf(stderr, "no case is called '%s'; choose from: all", name);
    for (const auto &each : cases)
        fprintf(stderr, " %s", each.name);
    fputc('\n', stderr);
    exit(2);
}

int main(int count, char **arguments)
{
    setvbuf(stdout, NULL, _IOLBF, 0);
    if (count < 2)
        run("all");
    for (int i = 1; i < count; i++)
        run(arguments[i]);
    return EXIT_SUCCESS;
}
