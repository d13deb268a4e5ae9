/* Compiles designs with Verilator, several at once, and keeps the results in the user's cache. */
#include "synthesiser/synthesiser.h"

#include "base/folder.h"
#include "base/process.h"
#include "study/cache.h"

#include "synthesiser_texts.h"

#include <glob.h>
#include <openssl/evp.h>
#include <sched.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

#define VERILATE                                                                                   \
    "verilator", "--cc", "--prefix", "Vcircuit", "--x-assign", "fast", "--output-split", "0",      \
        "--output-split-cfuncs", "1000", "--expand-limit", "4", "--reloop-limit", "8",             \
        "-Wno-fatal"
#define COMPILE "g++", "-std=c++17", "-w", "-fPIC", "-fvisibility=hidden", "-fno-exceptions"

struct workshop {
    struct yk_task *task;
    const char *cache, *tools; /* their versions and flags */
    const char *includes, *runtime;
};

static struct yk_span key_of(struct workshop *self, const struct yk_design *design)
{
    unsigned size = 0;
    uint8_t *digest = yk_arena_take(&self->task->arena, EVP_MAX_MD_SIZE, 1);
    struct yk_bytes all = {0};
    yk_write(&all, "%s%s%s", self->tools, HARNESS_SOURCE, CIRCUIT_PINS_SOURCE);
    for (uint32_t i = 0; design && i < design->file_count; i++)
        yk_bytes_append(&all, design->files[i].text.data, design->files[i].text.size);
    if (!EVP_Digest(yk_bytes_data(&all), yk_bytes_size(&all), digest, &size, EVP_sha256(), NULL))
        return yk_write_end(&all, &self->task->arena);
    yk_bytes_free(&all);
    return (struct yk_span){digest, size};
}

static bool take_from_cache(struct workshop *self, const struct yk_design *design, const char *path)
{
    struct yk_span bytes;
    return yk_cache_find(self->cache, key_of(self, design), &self->task->arena, &bytes) &&
           yk_file_write(path, bytes);
}

static void put_in_cache(struct workshop *self, const struct yk_design *design, const char *path)
{
    yk_cache_store(self->cache, key_of(self, design), yk_file_read(path, &self->task->arena));
}

/* Verilator's own part of every model takes longer to compile than a small kernel. */
static bool make_runtime(struct workshop *self)
{
    struct yk_task *task = self->task;
    const char *root = yk_task_run(
        task, (const char *[]){"verilator", "--getenv", "VERILATOR_ROOT", NULL}, "verilator");
    if (!root)
        return false;
    self->includes =
        yk_write_string(&task->arena, "-I%.*s/include", (int)strcspn(root, "\n"), root);
    self->runtime = yk_task_path(task, "runtime.o");
    if (take_from_cache(self, NULL, self->runtime))
        return true;
    const char *source = yk_task_path(task, "runtime.cpp");
    if (!yk_task_write(source, yk_span_of_text("#include \"verilated.cpp\"\n"
                                               "#include \"verilated_threads.cpp\"\n")) ||
        !yk_task_run(task,
                     (const char *[]){COMPILE, "-O0", self->includes, "-c", source, "-o",
                                      self->runtime, NULL},
                     "g++"))
        return false;
    put_in_cache(self, NULL, self->runtime);
    return true;
}

/* One file for the compiler, which then reads the headers once. What runs only at the start is not
 * worth optimising. */
static bool write_whole_source(struct yk_task *task)
{
    struct yk_bytes text = {0};
    glob_t files = {0};
    glob("V*.cpp", 0, NULL, &files);
    yk_write(&text, "%s", HARNESS_SOURCE);
    for (int is_slow = 0; is_slow <= 1; is_slow++) {
        for (size_t i = 0; i < files.gl_pathc; i++)
            if ((strstr(files.gl_pathv[i], "__Slow.") != NULL) == is_slow)
                yk_write(&text, "#include \"%s\"\n", files.gl_pathv[i]);
        yk_write(&text, "#pragma GCC optimize(\"O0\")\n");
    }
    globfree(&files);
    return yk_task_write("model.cpp", yk_write_end(&text, &task->arena)) &&
           yk_task_write("circuit_pins.h", yk_span_of_text(CIRCUIT_PINS_SOURCE));
}

/* Changes the working folder. */
static bool make_model(struct workshop *self, const struct yk_design *design, const char *library)
{
    struct yk_task *task = self->task;
    const char *folder = yk_write_string(&task->arena, "%s.parts", library);
    if (mkdir(folder, 0700) != 0 || chdir(folder) != 0)
        return yk_task_fail("cannot make the folder %.300s; check TMPDIR", folder);
    if (!yk_task_write_design(task, design, ".") ||
        !yk_task_run(task, (const char *[]){VERILATE, "--Mdir", ".", design->files->name, NULL},
                     "verilator") ||
        !write_whole_source(task) ||
        !yk_task_run(task,
                     (const char *[]){COMPILE, "-O1", self->includes, "-shared", "-s", "-pthread",
                                      "model.cpp", self->runtime, "-o", library, NULL},
                     "g++"))
        return false;
    put_in_cache(self, design, library);
    return true;
}

static bool await_one(void)
{
    int fate;
    return wait(&fate) > 0 && fate == 0;
}

static bool describe_tools(struct workshop *self)
{
    static const char *const FLAGS[] = {VERILATE, COMPILE};
    struct yk_task *task = self->task;
    struct utsname system = {0};
    uname(&system);
    const char *verilator =
        yk_task_run(task, (const char *[]){"verilator", "--version", NULL}, "verilator");
    const char *compiler =
        verilator ? yk_task_run(task, (const char *[]){"g++", "--version", NULL}, "g++") : NULL;
    self->tools = compiler
                      ? yk_write_string(&task->arena, "%s%s%s", verilator, compiler, system.machine)
                      : NULL;
    for (size_t i = 0; self->tools && i < YK_COUNT_OF(FLAGS); i++)
        self->tools = yk_write_string(&task->arena, "%s %s", self->tools, FLAGS[i]);
    return self->tools != NULL;
}

bool yk_models_make(struct yk_task *task, const struct yk_design *designs)
{
    static struct workshop self;
    self = (struct workshop){.task = task, .cache = yk_folder_cache_path("circuits")};
    struct yk_bytes circuits = {0};
    cpu_set_t cores;
    int running = 0, most = sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
    bool is_well = describe_tools(&self);
    uint32_t index = 0;
    for (const struct yk_design *it = designs; it && is_well; it = it->next, index++) {
        const char *library = yk_write_string(&task->arena, YK_ORDER_MODEL, task->folder, index);
        struct yk_error error;
        pid_t child;
        yk_bytes_append(&circuits, &it->circuit, sizeof it->circuit);
        if (take_from_cache(&self, it, library))
            continue;
        is_well =
            (self.runtime || make_runtime(&self)) && (running < most || (running--, await_one()));
        if (is_well && yk_process_fork(SIGKILL, &child, &error) != YK_OK)
            is_well = yk_task_fail("%s", error.text);
        else if (is_well && child == 0)
            _exit(!make_model(&self, it, library));
        running += is_well;
    }
    while (running-- > 0)
        is_well = await_one() && is_well;
    return is_well && yk_task_write(yk_task_path(task, YK_ORDER_CIRCUITS),
                                    yk_write_end(&circuits, &task->arena));
}
