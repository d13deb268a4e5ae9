/* Gives the synthesiser its orders, and loads the models that it makes. */
#include "device/fpga/objects.h"

#include "base/file.h"
#include "base/folder.h"
#include "base/process.h"

#include <dlfcn.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

struct errand {
    char *folder;
    struct yk_arena *arena;
    const char **log;
};

__attribute__((format(printf, 2, 3))) static const char *text_of(const struct errand *self,
                                                                 const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int size = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (size < 0)
        return "";
    struct yk_span kept = yk_arena_copy(self->arena, yk_span_of_text(text));
    free(text);
    return (const char *)kept.data;
}

static bool fail(const struct errand *self, const char *why)
{
    *self->log = text_of(self, "%syoke: %s\n", *self->log, why);
    return false;
}

static bool begin(struct errand *self)
{
    struct yk_error error;
    return yk_folder_make(&self->folder, &error) == YK_OK || fail(self, error.text);
}

static bool put(const struct errand *self, const char *path, struct yk_span bytes)
{
    yk_folder_make_parents(path);
    return yk_file_write(path, bytes) || fail(self, "cannot write a temporary file; check TMPDIR");
}

static bool run(const struct errand *self, const struct yk_synth_order *order)
{
    const char *said = text_of(self, "%s/log", self->folder);
    if (!put(self, text_of(self, "%s/" YK_ORDER_FILE, self->folder),
             (struct yk_span){(const uint8_t *)order, sizeof *order}))
        return false;
    int status = yk_process_status(yk_process_run(
        (const char *[]){yk_fpga_settings.synthesiser, self->folder, NULL}, said, said));
    *self->log =
        text_of(self, "%s%s", *self->log, (const char *)yk_file_read(said, self->arena).data);
    if (status > EXIT_FAILURE)
        fail(self, text_of(self,
                           "the synthesiser has ended with status %d; check that there is "
                           "memory, and that LLVM 16 is installed",
                           status));
    return status == 0;
}

static bool end(const struct errand *self, bool is_well)
{
    yk_folder_remove(self->folder);
    free(self->folder);
    return is_well;
}

bool yk_fpga_compile(struct yk_fpga_program *program, const struct yk_fpga_source *source)
{
    static const struct yk_synth_order ORDER = {.goal = YK_GOAL_MODULE, .compiles = true};
    struct errand self = {NULL, &program->arena, &program->log};
    bool is_well = begin(&self) &&
                   put(&self, text_of(&self, "%s/" YK_ORDER_TEXT, self.folder), program->text) &&
                   put(&self, text_of(&self, "%s/" YK_ORDER_OPTIONS, self.folder),
                       yk_span_of_text(source->options));
    for (cl_uint i = 0; is_well && i < source->header_count; i++)
        is_well =
            put(&self,
                text_of(&self, "%s/" YK_ORDER_HEADERS "/%s", self.folder, source->header_names[i]),
                ((struct yk_fpga_program *)source->headers[i])->text);
    is_well = is_well && run(&self, &ORDER);
    if (is_well) {
        program->modules[0] =
            yk_file_read(text_of(&self, YK_ORDER_MODULE, self.folder, 0), self.arena);
        program->module_count = 1;
    }
    return end(&self, is_well);
}

void yk_fpga_unload(struct yk_fpga_variant *variant)
{
    for (; variant->count > 0; variant->count--) {
        const struct yk_fpga_model *model = &variant->models[variant->count - 1];
        if (model->instance)
            model->calls->destroy(model->instance);
        dlclose(model->library);
    }
}

static bool load(const struct errand *self, struct yk_fpga_variant *variant)
{
    struct yk_span circuits =
        yk_file_read(text_of(self, "%s/" YK_ORDER_CIRCUITS, self->folder), self->arena);
    size_t count = circuits.size / sizeof *variant->circuits;
    *variant = (struct yk_fpga_variant){0, (const void *)circuits.data,
                                        yk_arena_take(self->arena, count, sizeof *variant->models)};
    for (; variant->count < count; variant->count++) {
        struct yk_fpga_model *model = &variant->models[variant->count];
        model->library =
            dlopen(text_of(self, YK_ORDER_MODEL, self->folder, variant->count), RTLD_NOW);
        model->calls = model->library ? dlsym(model->library, YK_PINS_SYMBOL) : NULL;
        if (!model->calls) {
            fail(self,
                 text_of(self, "%s; set TMPDIR to a folder where programs may run", dlerror()));
            yk_fpga_unload(variant);
            return false;
        }
    }
    return true;
}

bool yk_fpga_synthesise(const struct yk_fpga_program *program, bool may_alias,
                        struct yk_arena *arena, struct yk_fpga_variant *variant, const char **log)
{
    struct yk_synth_order order = {
        .goal = YK_GOAL_MODELS,
        .module_count = program->module_count,
        .options = {yk_fpga_settings.copies, YK_CIRCUIT_BUS_BYTES, yk_fpga_settings.latency,
                    YK_CIRCUIT_MOST_GROUP_ITEMS, YK_CIRCUIT_LOCAL_BYTES, may_alias}};
    struct errand self = {NULL, arena, log};
    bool is_well = begin(&self);
    for (uint32_t i = 0; is_well && i < program->module_count; i++)
        is_well = put(&self, text_of(&self, YK_ORDER_MODULE, self.folder, i), program->modules[i]);
    return end(&self, is_well && run(&self, &order) && load(&self, variant));
}
