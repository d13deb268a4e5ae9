#include "cli/job.h"

#include "cli/command.h"
#include "cli/cuda_runtime.h"
#include "cli/leader.h"
#include "cli/loader.h"
#include "cli/local_nodes.h"
#include "cli/mpi_job.h"
#include "cli/oversight.h"
#include "cli/preflight.h"
#include "cli/reports.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "base/folder.h"
#include "base/process.h"

#include <errno.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* A loss that follows SIGTERM within this time is taken for a part of it. */
#define CANCEL_NS UINT64_C(3000000000)

/* Tells the keeper that yoke has died. */
#define SIGNAL_ORPHANED SIGRTMIN

static const int relayed_signals[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM};

struct job {
    struct yk_options *options;
    char **arguments;
    char *folder; /* the private temporary one */
    char *memory; /* a private folder in memory, for the ranks of this machine; or NULL */
    pid_t group;  /* yoke's process group */
    sigset_t watched, users_mask;
    void (*users_child_action)(int);

    /* The keeper's. */
    pid_t program;
    int fate;     /* the program's, or -1 */
    pid_t *nodes; /* the local ones; 0 where none is running */
    struct yk_mpi_job ranks;
    struct yk_oversight copies;
    bool has_complaint; /* about those, for which the job is stopped */
    int interruption;   /* the signal that came while the ranks were starting, or 0 */
    struct yk_reports reports;
    uint64_t ended_at; /* the program */
    sigset_t relayed;
    uint64_t terminated_at; /* when the latest SIGTERM came, or 0 */
    bool is_orphaned;
};

/* ---- The temporary folder ---- */

static yk_status make_folder(struct job *job, struct yk_error *error)
{
    yk_status status = yk_folder_make(&job->folder, error);
    if (status != YK_OK)
        return status;
    char memory[] = "/dev/shm/yoke-XXXXXX";
    if (yk_mpi_job_is_wanted(job->options) && job->options->local_count && mkdtemp(memory))
        job->memory = yk_duplicate_text(memory);
    return yk_loader_make_vendors(job->folder, error);
}

static void remove_folder(struct job *job)
{
    yk_folder_remove(job->folder);
    yk_folder_remove(job->memory);
    free(job->memory);
    free(job->folder);
}

/* ---- The program ---- */

static bool starts_copies(const struct yk_options *options)
{
    return options->replicates && !options->nodes_are_inherited;
}

static void lead_copies(const struct job *job)
{
    struct yk_error error;
    if (yk_leader_prepare(job->options, &job->copies.leader, job->folder, job->arguments,
                          job->copies.line, &error) != YK_OK)
        _exit(yk_command_fail(YK_EXIT_FAILURE, "%s", error.text));
    yk_oversight_await_followers(&job->copies);
}

static _Noreturn void become_program(const struct job *job)
{
    unsetenv(YK_VARIABLE_INSIDE_NODE);
    /* An outer run's statistics are about its own nodes. */
    if (!job->reports.folder && !job->options->nodes_are_inherited)
        unsetenv(YK_VARIABLE_TALLY_FOLDER);
    yk_options_export(job->options);
    yk_loader_redirect(job->folder);
    yk_cuda_runtime_offer(job->arguments[0]);
    signal(SIGCHLD, job->users_child_action);
    sigprocmask(SIG_SETMASK, &job->users_mask, NULL);
    if (starts_copies(job->options))
        lead_copies(job);

    int status = yk_process_execute(job->arguments), failure = errno;
    const char *cure = "check that it is a program and that you may execute it";
    if (failure == ENOENT)
        cure = strchr(job->arguments[0], '/') ? "check the path"
                                              : "check PATH, or put ./ before a program here";
    _exit(yk_command_fail(status, "cannot run '%.300s': %s; %s", job->arguments[0],
                          strerror(failure), cure));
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
        status = yk_local_nodes_start(
            options, job->folder, yk_cuda_runtime_is_needed(job->arguments[0]), job->nodes, error);
    if (status == YK_OK && !job->interruption && starts_copies(options))
        status = yk_oversight_open(&job->copies, options, job->ranks.name, job->ranks.own_place,
                                   job->arguments[0], error);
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
    static const int prompts[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM};
    for (size_t i = 0; i < YK_COUNT_OF(prompts); i++)
        job->copies.is_prompted |= event->si_signo == prompts[i];
    sigaddset(&job->relayed, event->si_signo);
    if (event->si_signo == SIGTERM)
        job->terminated_at = yk_clock_now();
    bool is_from_keyboard = event->si_code == SI_QUEUE && event->si_value.sival_int;
    /* The terminal has signalled the whole group, and a second Ctrl-C often means "abort". */
    if (!is_from_keyboard || getpgid(job->program) != job->group)
        kill(job->program, event->si_signo);
}

/* Returns 0 if the ranks are lost first, or there is a complaint about the copies. */
static int await_program(struct job *job)
{
    while (!job->ranks.loss && !job->has_complaint &&
           yk_mpi_job_watch(&job->ranks, yk_oversight_descriptor(&job->copies),
                            yk_oversight_patience_ms(&job->copies))) {
        siginfo_t event;
        const struct timespec *patience = job->ranks.is_running ? &(struct timespec){0} : NULL;
        int number = sigtimedwait(&job->watched, &event, patience), fate;
        if (number == SIGNAL_ORPHANED) {
            job->is_orphaned = true;
            kill(job->program, SIGKILL);
        } else if (number > 0 && number != SIGCHLD) {
            pass_on(job, &event);
        }
        for (pid_t process; (process = waitpid(-1, &fate, WNOHANG)) > 0;) {
            if (process == job->program) {
                job->fate = fate;
                note_end_of_program(job, fate);
                return yk_process_status(fate);
            }
            note_end_of_other(job, process, fate);
        }
        job->has_complaint = yk_oversight_look(&job->copies, job->program);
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

/* Signals reach only the leader, so the followers cannot be expected to end as it did. */
static bool has_ended_unprompted(const struct job *job)
{
    return job->fate >= 0 && WIFEXITED(job->fate) && !job->copies.is_prompted;
}

/* The leader's processes go before the nodes, or they would tell of the loss. */
static int stop_copies(struct job *job)
{
    const pid_t spared[] = {job->ranks.mpirun, job->ranks.messenger};
    yk_process_kill_children_but(spared, YK_COUNT_OF(spared));
    return yk_command_fail(job->copies.complaint.status, "%s", job->copies.complaint.text);
}

static int run_program(struct job *job)
{
    int status = await_program(job);
    job->ended_at = yk_clock_now();
    if (has_ended_unprompted(job))
        job->has_complaint = yk_oversight_compare_ends(&job->copies, job->fate);
    if (job->has_complaint)
        status = stop_copies(job);
    yk_mpi_job_stop(&job->ranks);
    return job->ranks.loss && !job->has_complaint ? account_for_loss(job, status) : status;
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
    yk_oversight_close(&job->copies);
    /* The daemon of an MPI program that started without mpirun is a client, through hwloc, and
     * would tell of the nodes' loss. */
    if (job->options->local_count && job->nodes[0] && !job->is_orphaned)
        yk_process_await_children_but(job->nodes, job->options->local_count);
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
    struct job job = {.options = options, .arguments = program, .group = getpgrp(), .fate = -1};
    /* With SIGCHLD ignored, which exec hands down, children would leave no status. */
    job.users_child_action = signal(SIGCHLD, SIG_DFL);
    yk_loader_restore();
    struct yk_error error;
    if (yk_preflight_check(options, &error) != YK_OK)
        return yk_command_fail(YK_EXIT_FAILURE, "%s", error.text);
    make_key_absolute(options);

    hold_signals(&job);
    bool adopts = yk_process_adopt_orphans();
    pid_t keeper;
    int status;
    if (make_folder(&job, &error) != YK_OK ||
        yk_process_fork(SIGNAL_ORPHANED, &keeper, &error) != YK_OK)
        status = yk_command_fail(YK_EXIT_FAILURE, "%s", error.text);
    else
        status = keeper == 0 ? keep(&job) : await_keeper(&job, keeper);
    /* Yoke and the keeper both come here, because either may have been killed. What a killed
     * keeper leaves running would go on writing in the folder. */
    if (adopts)
        yk_process_end_children(true);
    remove_folder(&job);
    return status;
}
