/* The synthesiser does the order that it finds in a folder; see model/circuit.h. */
#include "synthesiser/synthesiser.h"

#include "base/process.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { EXIT_USAGE = 2, MOST_SECONDS = 120, MOST_SHOWN_BYTES = 4000 };

bool yk_task_fail(const char *format, ...)
{
    char text[1000];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    yk_warn("%s", text);
    return false;
}

const char *yk_task_path(struct yk_task *task, const char *name)
{
    return yk_write_string(&task->arena, "%s/%s", task->folder, name);
}

bool yk_task_write(const char *path, struct yk_span bytes)
{
    return yk_file_write(path, bytes) ||
           yk_task_fail("cannot write %.300s: %s; check the folder", path, strerror(errno));
}

bool yk_task_write_design(struct yk_task *task, const struct yk_design *design, const char *folder)
{
    for (uint32_t i = 0; i < design->file_count; i++)
        if (!yk_task_write(yk_write_string(&task->arena, "%s/%s", folder, design->files[i].name),
                           design->files[i].text))
            return false;
    return true;
}

const char *yk_task_run(struct yk_task *task, const char *const *command, const char *package)
{
    const char *path = yk_write_string(&task->arena, "%s/said.%d", task->folder, getpid());
    int status = yk_process_status(yk_process_run(command, path, path));
    struct yk_span said = yk_file_read(path, &task->arena);
    if (status == 0)
        return (const char *)said.data;
    fputs((const char *)said.data + said.size - YK_MIN(said.size, MOST_SHOWN_BYTES), stderr);
    if (status == YK_PROCESS_NOT_RUN)
        yk_task_fail("cannot run %s; install %s", command[0], package);
    else
        yk_task_fail("%s has failed with status %d; check the memory, and the room in TMPDIR",
                     command[0], status);
    return NULL;
}

static void give_up(int signal)
{
    static const char TEXT[] = "yoke: the program takes more than two minutes to compile; "
                               "make its kernels smaller\n";
    (void)signal;
    _exit(write(STDERR_FILENO, TEXT, sizeof TEXT - 1) < 0 ? EXIT_USAGE : EXIT_FAILURE);
}

static const char *module_path(struct yk_task *task, uint32_t index)
{
    return yk_write_string(&task->arena, YK_ORDER_MODULE, task->folder, index);
}

static bool compile(struct yk_task *task)
{
    struct yk_span module;
    return yk_front_compile(task, yk_file_read(yk_task_path(task, YK_ORDER_TEXT), &task->arena),
                            yk_file_read(yk_task_path(task, YK_ORDER_OPTIONS), &task->arena),
                            &module) &&
           yk_task_write(module_path(task, 0), module);
}

static bool fulfil(struct yk_task *task)
{
    const struct yk_synth_order *order = &task->order;
    struct yk_design *designs;
    signal(SIGALRM, give_up);
    alarm(MOST_SECONDS);
    if (order->compiles && !compile(task))
        return false;
    if (order->goal == YK_GOAL_MODULE)
        return true;
    struct yk_span *modules = yk_arena_take(&task->arena, order->module_count + 1, sizeof *modules);
    for (uint32_t i = 0; i < order->module_count; i++)
        modules[i] = yk_file_read(module_path(task, i), &task->arena);
    if (!yk_front_library(task, &modules[order->module_count]))
        return false;
    const char *log =
        yk_synthesise(modules, order->module_count + 1, &order->options, &task->arena, &designs);
    alarm(0);
    if (log) {
        fputs(log, stderr);
        return false;
    }
    return order->goal == YK_GOAL_MODELS ? yk_models_make(task, designs) : yk_export(task, designs);
}

int main(int count, char **arguments)
{
    static struct yk_task task;
    task.folder = count == 2 ? arguments[1] : "";
    struct yk_span order = yk_file_read(yk_task_path(&task, YK_ORDER_FILE), &task.arena);
    if (order.size != sizeof task.order) {
        yk_warn("yoke-synth is for Yoke to start; use 'yoke synth'");
        return EXIT_USAGE;
    }
    memcpy(&task.order, order.data, order.size);
    /* What the tools leave when they are killed goes with the folder. */
    setenv("TMPDIR", task.folder, 1);
    _exit(fulfil(&task) && fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE);
}
