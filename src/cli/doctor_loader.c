/* Asks the loader that `yoke` itself is linked to, which is the one that most programs here use. */
#include "cli/doctor.h"

#include "cli/command.h"
#include "cli/loader.h"
#include "cli/trial.h"

#include "base/alloc.h"
#include "base/folder.h"

#include <dlfcn.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#define TOPIC "loader"
#define CURE "install the usual loader with 'apt install ocl-icd-libopencl1'"

enum { MAX_PLATFORMS = 64 };

struct redirection {
    char *folder, *icd_file;
    bool finds_yoke;
};

static const char *loader_path(void)
{
    Dl_info facts;
    void *function = dlsym(RTLD_NEXT, "clGetPlatformIDs");
    return function && dladdr(function, &facts) ? facts.dli_fname : "the OpenCL loader";
}

/* Returns whether Yoke's is among the platforms. */
static bool list_platforms(cl_uint *count)
{
    /* To sort them, ocl-icd asks each for its devices, and Yoke would then dial its nodes. */
    setenv("OCL_ICD_PLATFORM_SORT", "none", 1);
    cl_platform_id platforms[MAX_PLATFORMS];
    if (clGetPlatformIDs(MAX_PLATFORMS, platforms, count) != CL_SUCCESS)
        *count = 0;
    for (cl_uint i = 0; i < *count && i < MAX_PLATFORMS; i++) {
        char name[64] = "";
        clGetPlatformInfo(platforms[i], CL_PLATFORM_NAME, sizeof name - 1, name, NULL);
        if (strcmp(name, "Yoke") == 0)
            return true;
    }
    return false;
}

/* ---- Below `yoke run` ---- */

static void explain_absence(const struct redirection *redirection)
{
    char library[PATH_MAX] = "";
    FILE *file = fopen(redirection->icd_file, "re");
    if (file && fgets(library, sizeof library, file))
        library[strcspn(library, "\n")] = '\0';
    if (file)
        fclose(file);
    if (!dlopen(library, RTLD_NOW | RTLD_LOCAL))
        yk_finding_report(YK_FINDING_PROBLEM, TOPIC,
                          "cannot load Yoke's library: %s; build or install Yoke again", dlerror());
    else
        yk_finding_report(YK_FINDING_PROBLEM, TOPIC,
                          "%s does not show Yoke when OCL_ICD_VENDORS names it; " CURE
                          ", and keep others out of LD_LIBRARY_PATH",
                          loader_path());
}

static int look_as_in_a_run(void *subject)
{
    struct redirection *redirection = subject;
    struct yk_error error;
    if (yk_loader_make_vendors(redirection->folder, &error) != YK_OK)
        return yk_command_fail(YK_EXIT_FAILURE, "%s", error.text);
    /* The library offers its platform only if it has some node's name. */
    char *name = yk_format("@yoke-doctor-%d", (int)getpid());
    unsetenv(YK_VARIABLE_INSIDE_NODE);
    yk_options_export(&(struct yk_options){.nodes = &name, .node_count = 1});
    free(name);
    yk_loader_redirect(redirection->folder);
    cl_uint count;
    redirection->finds_yoke = list_platforms(&count);
    if (!redirection->finds_yoke)
        explain_absence(redirection);
    else if (count > 1)
        yk_finding_report(YK_FINDING_WARNING, TOPIC,
                          "%s shows other platforms below 'yoke run' too; " CURE, loader_path());
    else
        yk_finding_report(YK_FINDING_OK, TOPIC, "%s loads Yoke's library", loader_path());
    return EXIT_SUCCESS;
}

static bool check_run(void)
{
    struct yk_error error;
    struct redirection redirection = {0};
    sigset_t before;
    yk_trial_hold_signals(&before);
    if (yk_folder_make(&redirection.folder, &error) == YK_OK) {
        char *vendors = yk_folder_vendors(redirection.folder);
        redirection.icd_file = yk_format("%syoke.icd", vendors);
        free(vendors);
        yk_trial_run(&(struct yk_trial){.body = look_as_in_a_run,
                                        .subject = &redirection,
                                        .subject_size = sizeof redirection,
                                        .verdict = YK_FINDING_PROBLEM,
                                        .topic = TOPIC,
                                        .step = "the loading of Yoke's library",
                                        .cure = "build or install Yoke again"});
        yk_folder_remove(redirection.folder);
    } else {
        yk_finding_report(YK_FINDING_PROBLEM, TOPIC, "%s", error.text);
    }
    sigprocmask(SIG_SETMASK, &before, NULL);
    free(redirection.icd_file);
    free(redirection.folder);
    return redirection.finds_yoke;
}

/* ---- Without it ---- */

static int look_as_a_plain_program(void *subject)
{
    (void)subject;
    cl_uint count;
    struct yk_options options;
    struct yk_error error;
    if (list_platforms(&count))
        yk_finding_report(YK_FINDING_OK, TOPIC, "programs see Yoke without 'yoke run'");
    else if (yk_options_from_environment(&options, &error) != YK_OK)
        yk_finding_report(YK_FINDING_WARNING, TOPIC, "programs need 'yoke run' to see Yoke: %s",
                          error.text);
    else if (options.node_count == 0)
        yk_finding_report(YK_FINDING_OK, TOPIC,
                          "programs see Yoke below 'yoke run' only, as the config file lists no "
                          "nodes");
    else if (getenv(YK_VARIABLE_INSIDE_NODE))
        yk_finding_report(YK_FINDING_WARNING, TOPIC,
                          YK_VARIABLE_INSIDE_NODE " hides Yoke from programs; unset it");
    else
        yk_finding_report(YK_FINDING_WARNING, TOPIC,
                          "%s passes over Yoke's .icd file; use 'yoke run', or " CURE,
                          loader_path());
    return EXIT_SUCCESS;
}

bool yk_doctor_check_loader(const struct yk_doctor_drivers *drivers)
{
    if (!check_run())
        return false;
    if (!drivers->yoke_is_listed)
        yk_finding_report(YK_FINDING_OK, TOPIC,
                          "programs see Yoke below 'yoke run' only, as no .icd file names it");
    else if (!drivers->any_is_unsafe)
        yk_trial_run(&(struct yk_trial){.body = look_as_a_plain_program,
                                        .verdict = YK_FINDING_WARNING,
                                        .topic = TOPIC,
                                        .step = "the loading of all drivers together",
                                        .cure = "remove .icd files until 'clinfo -l' works"});
    return true;
}
