#include "cli/cuda_runtime.h"

#include "cli/command.h"
#include "cli/elf_file.h"
#include "cli/loader.h"
#include "cli/search.h"

#include "base/alloc.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define BYPASS "the CUDA calls of '%.200s' will not reach Yoke, since "

char *yk_cuda_runtime_folder(void)
{
    char *path;
    if (yk_loader_find_file("lib/yoke/cuda/" YK_CUDA_RUNTIME, "", &path, NULL) != YK_OK)
        return NULL;
    *strrchr(path, '/') = '\0';
    return path;
}

/* Empty if it cannot be read, as a program that may only be executed cannot. */
static struct yk_span map_file(const char *path)
{
    struct stat facts;
    int file = path ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
    if (file < 0)
        return (struct yk_span){0};
    size_t size = fstat(file, &facts) == 0 ? (size_t)facts.st_size : 0;
    void *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, file, 0);
    close(file);
    return bytes == MAP_FAILED ? (struct yk_span){0} : (struct yk_span){bytes, size};
}

/* Where the dynamic loader would look for the runtime, for one entry of the program's run path. */
static char *candidate_in(const char *entry, const char *program)
{
    static const char *const origins[] = {"$ORIGIN", "${ORIGIN}"};
    for (size_t i = 0; i < YK_COUNT_OF(origins); i++)
        if (strncmp(entry, origins[i], strlen(origins[i])) == 0)
            return yk_format("%.*s%s/" YK_CUDA_RUNTIME, (int)(strrchr(program, '/') - program),
                             program, entry + strlen(origins[i]));
    return yk_format("%s/" YK_CUDA_RUNTIME, *entry ? entry : ".");
}

static bool leads_to_another_runtime(const char *rpath, const char *program, const char *library)
{
    struct stat own, found;
    bool has_found = false;
    char *entries = yk_duplicate_text(rpath);
    for (char *rest = entries, *entry; !has_found && (entry = strsep(&rest, ":"));) {
        char *candidate = candidate_in(entry, program);
        has_found = stat(candidate, &found) == 0;
        free(candidate);
    }
    free(entries);
    return has_found && stat(library, &own) == 0 &&
           (found.st_dev != own.st_dev || found.st_ino != own.st_ino);
}

/* Returns false if the variables cannot hold the folder's path. */
static bool steer_loader(const char *folder, const char *program, const char *rpath)
{
    if (strpbrk(folder, ":;"))
        return false;
    yk_search_put_first("LD_LIBRARY_PATH", folder);
    char *library = yk_format("%s/" YK_CUDA_RUNTIME, folder);
    /* Only where it must be, since every descendant then loads the library too. */
    bool needs_preload = rpath && leads_to_another_runtime(rpath, program, library);
    bool can_preload = !strchr(library, ' ');
    if (needs_preload && can_preload)
        yk_search_put_first("LD_PRELOAD", library);
    free(library);
    return !needs_preload || can_preload;
}

/* These are no errors, because the program may use OpenCL too. */
static void warn_of_bypass(const char *program, const struct yk_elf_facts *facts,
                           const char *folder, bool is_steered)
{
    if (!folder)
        yk_command_fail(0, BYPASS YK_CUDA_ABSENCE, program);
    else if (!facts->runtime)
        yk_command_fail(0,
                        BYPASS "its CUDA runtime is linked statically; build it with 'yoke nvcc', "
                               "or give nvcc '-cudart shared'",
                        program);
    else if (strcmp(facts->runtime, YK_CUDA_RUNTIME) != 0)
        yk_command_fail(0,
                        BYPASS "it needs %.40s and Yoke has " YK_CUDA_RUNTIME
                               "; build it with CUDA 13 and 'yoke nvcc'",
                        program, facts->runtime);
    else if (!is_steered)
        yk_command_fail(0,
                        BYPASS "the dynamic loader's variables cannot name %.300s; move Yoke to a "
                               "path without a space, colon or semicolon",
                        program, folder);
}

bool yk_cuda_runtime_is_needed(const char *program)
{
    char *path = yk_search_program(program);
    struct yk_span file = map_file(path);
    const char *runtime = yk_elf_read(file).runtime;
    bool is_needed = runtime && strcmp(runtime, YK_CUDA_RUNTIME) == 0;
    if (file.data)
        munmap((void *)file.data, file.size);
    free(path);
    return is_needed;
}

void yk_cuda_runtime_offer(const char *program)
{
    char *folder = yk_cuda_runtime_folder(), *found = yk_search_program(program);
    char *path = found ? realpath(found, NULL) : NULL;
    struct yk_span file = map_file(path);
    struct yk_elf_facts facts = yk_elf_read(file);
    bool is_steered = folder && steer_loader(folder, path, path ? facts.rpath : NULL);
    if (facts.has_device_code || facts.runtime)
        warn_of_bypass(program, &facts, folder, is_steered);
    if (file.data)
        munmap((void *)file.data, file.size);
    free(path);
    free(found);
    free(folder);
}
