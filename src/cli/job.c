#include "cli/job.h"

#include "cli/command.h"
#include "cli/loader.h"
#include "cli/local_nodes.h"
#include "cli/mpi_job.h"
#include "cli/probe.h"
#include "cli/process.h"
#include "cli/reports.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "node/cores.h"

#include <errno.h>
#include <ftw.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { EXIT_CANNOT_EXECUTE = 126, EXIT_NOT_FOUND = 127 };

/* A loss that follows SIGTERM within this time is taken for a part of it. */
#define CANCEL_NS UINT64_C(3000000000)

/* Tells the keeper that yoke has died. */
#define SIGNAL_ORPHANED SIGRTMIN

static const int relayed_signals[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM};

struct job {
    struct yk_options *options;
    char **arguments;
    char *folder, *vendors; /* the private temporary folder, and one within it */
    char *memory;           /* a private folder in memory, for the ranks of this machine; or NULL */
    pid_t group;            /* yoke's process group */
    sigset_t watched, users_mask;
    void (*users_child_action)(int);

    /* The keeper's. */
    pid_t program;
    pid_t *nodes; /* the local ones; 0 where none is running */
    struct yk_mpi_job ranks;
    int interruption; /* the signal that came while the ranks were starting, or 0 */
    struct yk_reports reports;
    uint64_t ended_at; /* the program */
    sigset_t relayed;
    uint64_t terminated_at; /* when the latest SIGTERM came, or 0 */
    bool is_orphaned;
};

/* ---- The temporary folder ---- */

static yk_status make_folder(struct job *job, struct yk_error *error)
{
    const char *parent = getenv("TMPDIR");
    if (!parent || !*parent)
        parent = "/tmp";
    char *pattern = yk_format("%s/yoke-XXXXXX", parent);
    job->folder = mkdtemp(pattern) ? realpath(pattern, NULL) : NULL;
    if (!job->folder)
        yk_error_set(error, "cannot make a folder in %.300s: %s; set TMPDIR to one you can write",
                     parent, strerror(errno));
    free(pattern);
    if (!job->folder)
        return YK_ERR_SYSTEM;
    char memory[] = "/dev/shm/yoke-XXXXXX";
    if (yk_mpi_job_is_wanted(job->options) && job->options->local_count && mkdtemp(memory))
        job->memory = yk_duplicate_text(memory);
    job->vendors = yk_format("%s/vendors", job->folder);
    return yk_loader_make_vendors(job->vendors, error);
}

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *place)
{
    (void)facts;
    (void)kind;
    (void)place;
    remove(path);
    return 0;
}

static void remove_folder(struct job *job)
{
    if (job->folder)
        nftw(job->folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
    if (job->memory)
        nftw(job->memory, remove_entry, 16, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
    free(job->memory);
    free(job->vendors);
    free(job->folder);
}

/* ---- The program ---- */

static _Noreturn void become_program(const struct job *job)
{
    unsetenv(YK_VARIABLE_INSIDE_NODE);
    /* An outer run's statistics are about its own nodes. */
    if (!job->reports.folder && !job->options->nodes_are_inherited)
        unsetenv(YK_VARIABLE_TALLY_FOLDER);
    yk_options_export(job->options);
    yk_loader_redirect(job->vendors);
    signal(SIGCHLD, job->users_child_action);
    sigprocmask(SIG_SETMASK, &job->users_mask, NULL);

    execvp(job->arguments[0], job->arguments);
    int failure = errno;
    const char *cure = "check that it is a program and that you may execute it";
    if (failure == ENOENT)
        cure = strchr(job->arguments[0], '/') ? "check the path"
                                              : "check PATH, or put ./ before a program here";
    _exit(yk_command_fail(failure == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_EXECUTE,
                          "cannot run '%.300s': %s; %s", job->arguments[0], strerror(failure),
                          cure));
}

/* ---- The keeper ---- */

static yk_status start_children(struct job *job, struct yk_error *error)
{
    struct yk_options *options = job->options;
    yk_status status = yk_reports_open(&job->reports, options, job->folder, error);
    if (status == YK_OK && yk_mpi_job_is_wanted(options))
        status = yk_mpi_job_start(&job->ranks, options, job->folder, &job->watched,
                                  &job->interruption, error);
    else if (status == YK_OK && options->local_count)
        status = yk_local_nodes_start(options, job->folder, job->nodes, error);
    if (status != YK_OK || job->interruption)
        return status;
    job->reports.started_at = yk_clock_now();
    status = yk_process_fork(SIGKILL, &job->program, error);
    if (status == YK_OK && job->program == 0)
        become_program(job);
    return status;
}

static void note_end_of_other(struct job *job, pid_t process, int fate)
{
    yk_mpi_job_note_end(&job->ranks, process, fate);
    for (size_t i = 0; i < job->options->local_count; i++) {
        if (job->nodes[i] != process)
            continue;
        job->nodes[i] = 0;
        if (WIFSIGNALED(fate))
            yk_warn("node %s died of signal %d (%s)", job->options->nodes[i], WTERMSIG(fate),
                    strsignal(WTERMSIG(fate)));
    }
}

/* Says what a shell would have said, had it been the program's parent. */
static void note_end_of_program(const struct job *job, int fate)
{
    int number = WIFSIGNALED(fate) ? WTERMSIG(fate) : 0;
    if (number && number != SIGPIPE && number != SIGINT && !job->is_orphaned &&
        !sigismember(&job->relayed, number))
        yk_command_fail(0, "'%.300s' died of signal %d (%s)", job->arguments[0], number,
                        strsignal(number));
}

static void pass_on(struct job *job, const siginfo_t *event)
{
    sigaddset(&job->relayed, event->si_signo);
    if (event->si_signo == SIGTERM)
        job->terminated_at = yk_clock_now();
    bool is_from_keyboard = event->si_code == SI_QUEUE && event->si_value.sival_int;
    /* The terminal has signalled the whole group, and a second Ctrl-C often means "abort". */
    if (!is_from_keyboard || getpgid(job->program) != job->group)
        kill(job->program, event->si_signo);
}

/* Returns 0 if the ranks are lost first. */
static int await_program(struct job *job)
{
    while (!job->ranks.loss && yk_mpi_job_watch(&job->ranks)) {
        siginfo_t event;
        int number = sigwaitinfo(&job->watched, &event), fate;
        if (number == SIGNAL_ORPHANED) {
            job->is_orphaned = true;
            kill(job->program, SIGKILL);
        } else if (number > 0 && number != SIGCHLD) {
            pass_on(job, &event);
        }
        for (pid_t process; (process = waitpid(-1, &fate, WNOHANG)) > 0;) {
            if (process == job->program) {
                note_end_of_program(job, fate);
                return yk_process_status(fate);
            }
            note_end_of_other(job, process, fate);
        }
    }
    return 0;
}

/* A program may fail in any way, or not at all, when its nodes go, so the loss decides the status.
 * But Slurm cancels a job with SIGTERM to all its processes, and then the ranks are not to blame.
 */
static int account_for_loss(const struct job *job, int status)
{
    if (job->ranks.has_silent_rank)
        return job->ranks.loss;
    sigset_t pending;
    sigpending(&pending);
    if ((job->terminated_at && job->ended_at - job->terminated_at < CANCEL_NS) ||
        sigismember(&pending, SIGTERM))
        return status ? status : 128 + SIGTERM;
    return yk_command_fail(
        job->ranks.loss, "the job has lost a node, and is ended; see mpirun's messages, and "
                         "look for a kernel that reaches outside its buffers, or a lack of memory");
}

static int run_program(struct job *job)
{
    int status = await_program(job);
    job->ended_at = yk_clock_now();
    yk_mpi_job_stop(&job->ranks);
    return job->ranks.loss ? account_for_loss(job, status) : status;
}

static int keep(struct job *job)
{
    prctl(PR_SET_NAME, "yoke-keeper");
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    job->ranks.memory_folder = job->memory;
    job->nodes = yk_alloc_array(job->options->local_count, sizeof *job->nodes);
    sigemptyset(&job->relayed);
    struct yk_error error;
    yk_status started = start_children(job, &error);

    /* Only now, for the program inherits all three. Outside the group, the keeper survives a
     * SIGKILL of the whole of it. */
    setpgid(0, 0);
    signal(SIGTTOU, SIG_IGN);
    signal(SIGPIPE, SIG_IGN);

    int status = started != YK_OK    ? yk_command_fail(YK_EXIT_FAILURE, "%s", error.text)
                 : job->interruption ? 128 + job->interruption
                                     : run_program(job);
    yk_mpi_job_stop(&job->ranks);
    for (size_t i = 0; i < job->options->local_count; i++)
        if (job->nodes[i])
            kill(job->nodes[i], SIGTERM);
    yk_process_end_children(!job->is_orphaned);
    free(job->nodes);
    if (yk_reports_close(&job->reports, job->options, job->ended_at, &error) != YK_OK)
        status = yk_command_fail(status ? status : YK_EXIT_FAILURE, "%s", error.text);
    return status;
}

/* ---- Yoke itself ---- */

/* The program may change its working folder before it loads the ICD. */
static void make_key_absolute(struct yk_options *options)
{
    char *folder = options->key && options->key[0] != '/' ? getcwd(NULL, 0) : NULL;
    if (!folder)
        return;
    char *path = yk_format("%s/%s", folder, options->key);
    free(folder);
    free(options->key);
    options->key = path;
}

/* The user may not know that a config file has chosen the nodes, so the message says where. */
static yk_status check_standing_nodes(const struct yk_options *options, struct yk_error *error)
{
    struct yk_error cause;
    yk_status status = yk_probe_nodes(options, options->nodes_line ? &cause : error);
    if (status != YK_OK && options->nodes_line)
        yk_error_set(error, "%.200s:%zu: %s", options->config, options->nodes_line, cause.text);
    return status;
}

static yk_status check_nodes(const struct yk_options *options, struct yk_error *error)
{
    if (options->nodes)
        return check_standing_nodes(options, error);
    if (options->hosts)
        return YK_OK;
    yk_status status = yk_cores_check(options, error);
    return status != YK_OK ? status : yk_loader_check_drivers(error);
}

static void hold_signals(struct job *job)
{
    sigemptyset(&job->watched);
    for (size_t i = 0; i < YK_COUNT_OF(relayed_signals); i++)
        sigaddset(&job->watched, relayed_signals[i]);
    sigaddset(&job->watched, SIGCHLD);
    sigaddset(&job->watched, SIGNAL_ORPHANED);
    sigprocmask(SIG_BLOCK, &job->watched, &job->users_mask);
}

static int await_keeper(const struct job *job, pid_t keeper)
{
    int fate;
    while (waitpid(keeper, &fate, WNOHANG) != keeper) {
        siginfo_t event;
        int number = sigwaitinfo(&job->watched, &event);
        if (number <= 0 || number == SIGCHLD)
            continue;
        bool is_from_keyboard =
            event.si_code == SI_KERNEL && (number == SIGINT || number == SIGQUIT);
        sigqueue(keeper, number, (union sigval){.sival_int = is_from_keyboard});
    }
    return yk_process_status(fate);
}

int yk_job_run(struct yk_options *options, char **program)
{
    struct job job = {.options = options, .arguments = program, .group = getpgrp()};
    /* With SIGCHLD ignored, which exec hands down, children would leave no status. */
    job.users_child_action = signal(SIGCHLD, SIG_DFL);
    yk_loader_restore();
    struct yk_error error;
    if (check_nodes(options, &error) != YK_OK)
        return yk_command_fail(YK_EXIT_FAILURE, "%s", error.text);
    make_key_absolute(options);

    hold_signals(&job);
    pid_t keeper;
    int status;
    if (make_folder(&job, &error) != YK_OK ||
        yk_process_fork(SIGNAL_ORPHANED, &keeper, &error) != YK_OK)
        status = yk_command_fail(YK_EXIT_FAILURE, "%s", error.text);
    else
        status = keeper == 0 ? keep(&job) : await_keeper(&job, keeper);
    /* Yoke and the keeper both come here, because either may have been killed. */
    remove_folder(&job);
    return status;
}
