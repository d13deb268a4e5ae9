/* What the files of the synthesiser share. The process ends with its one order, and frees little.
 * A step that fails has written why to standard error, which is a build's log. */
#ifndef YK_SYNTHESISER_SYNTHESISER_H
#define YK_SYNTHESISER_SYNTHESISER_H

#include "base/file.h"
#include "study/writing.h"
#include "synth/synth.h"

struct yk_task {
    const char *folder;
    struct yk_synth_order order;
    struct yk_arena arena;
};

/* main.c */
bool yk_task_fail(const char *format, ...) __attribute__((format(printf, 1, 2)));
const char *yk_task_path(struct yk_task *task, const char *name);
bool yk_task_write(const char *path, struct yk_span bytes);
bool yk_task_write_design(struct yk_task *task, const struct yk_design *design, const char *folder);
/* Runs a program, and returns its output; or NULL, and then shows that. */
const char *yk_task_run(struct yk_task *task, const char *const *command, const char *package);

/* front.c: OpenCL C to bitcode. */
bool yk_front_compile(struct yk_task *task, struct yk_span source, struct yk_span options,
                      struct yk_span *module);
bool yk_front_library(struct yk_task *task, struct yk_span *module);

/* models.c: leaves a library for each design in the folder. */
bool yk_models_make(struct yk_task *task, const struct yk_design *designs);

/* export.c: the Verilog and the report, for `yoke synth`. */
bool yk_export(struct yk_task *task, const struct yk_design *designs);

#endif
