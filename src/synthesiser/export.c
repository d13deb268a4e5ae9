#include "synthesiser/synthesiser.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define REPORT "report.txt"

/* By how the names of Yosys's cells begin; the first that fits. */
static const struct resource {
    const char *start, *name;
} RESOURCES[] = {{"LUT", "LUTs"},        {"FD", "flip-flops"}, {"DSP", "DSP blocks"},
                 {"RAMB", "block RAMs"}, {"RAM", "LUT RAMs"},  {"SRL", "shift registers"},
                 {"LD", "latches"}};

/* The last table of `stat` is that of the whole design. */
static void add_up(const char *statistics, struct yk_bytes *report)
{
    unsigned long counts[YK_COUNT_OF(RESOURCES)] = {0};
    const char *table = statistics;
    for (const char *at = table; (at = strstr(at, "Number of cells:")); at++)
        table = at;
    for (const char *line = table; (line = strchr(line, '\n')) && line[1] == ' ';) {
        line += strspn(line, "\n ");
        size_t i = 0;
        while (i < YK_COUNT_OF(RESOURCES) &&
               strncmp(line, RESOURCES[i].start, strlen(RESOURCES[i].start)) != 0)
            i++;
        if (i < YK_COUNT_OF(RESOURCES))
            counts[i] += strtoul(line + strcspn(line, " "), NULL, 10);
    }
    yk_write(report, "  resources by Yosys, for Xilinx 7, with no board:");
    for (size_t i = 0; i < YK_COUNT_OF(RESOURCES); i++)
        yk_write(report, "%s %lu %s", i ? "," : "", counts[i], RESOURCES[i].name);
    yk_write(report, "\n");
}

/* In the task's folder, so that no path of the user's gets into a script. */
static bool count_resources(struct yk_task *task, const struct yk_design *design,
                            struct yk_bytes *report)
{
    struct yk_bytes script = {0};
    yk_write(&script, "read_verilog -defer");
    for (uint32_t i = 0; i < design->file_count; i++)
        yk_write(&script, " %s", design->files[i].name);
    yk_write(&script, "; synth_xilinx -noiopad -noclkbuf -top %s; tee -o statistics stat",
             design->top);
    const char *command[] = {"yosys", "-q", "-p",
                             (const char *)yk_write_end(&script, &task->arena).data, NULL};
    if (!yk_task_write_design(task, design, ".") ||
        !yk_task_run(task, command, "yosys, or give --no-resources"))
        return false;
    add_up((const char *)yk_file_read("statistics", &task->arena).data, report);
    return true;
}

/* A linter that is given all the files finds a top module for each kernel. */
static void allow_several_tops(struct yk_task *task, const struct yk_design *design)
{
    design->files->text =
        yk_span_of_text(yk_write_string(&task->arena, "/* verilator lint_off MULTITOP */\n%s",
                                        (const char *)design->files->text.data));
}

bool yk_export(struct yk_task *task, const struct yk_design *designs)
{
    const char *wanted = task->order.output;
    if (!designs)
        return yk_task_fail("the file has no kernel; give one that has");
    char *folder = mkdir(wanted, 0777) == 0 || errno == EEXIST ? realpath(wanted, NULL) : NULL;
    if (!folder)
        return yk_task_fail("cannot make the folder %.300s: %s; give -o another", wanted,
                            strerror(errno));
    const char *output = yk_write_string(&task->arena, "%s", folder), *report = "";
    free(folder);
    for (const struct yk_design *it = designs; it; it = it->next) {
        if (designs->next)
            allow_several_tops(task, it);
        if (!yk_task_write_design(task, it, output))
            return false;
    }
    bool is_well = chdir(task->folder) == 0;
    for (const struct yk_design *it = designs; it; it = it->next) {
        struct yk_bytes resources = {0};
        fputs(it->report, stdout);
        fflush(stdout);
        is_well =
            is_well && (!task->order.counts_resources || count_resources(task, it, &resources));
        const char *counted = (const char *)yk_write_end(&resources, &task->arena).data;
        fputs(counted, stdout);
        report = yk_write_string(&task->arena, "%s%s%s", report, it->report, counted);
    }
    return yk_task_write(yk_write_string(&task->arena, "%s/" REPORT, output),
                         yk_span_of_text(report)) &&
           is_well;
}
