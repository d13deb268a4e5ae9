#include "cli/mpi_job.h"

#include "cli/command.h"
#include "cli/hosts.h"
#include "cli/local_nodes.h"
#include "cli/mpirun.h"

#include "base/alloc.h"
#include "base/process.h"
#include "base/words.h"
#include "net/lifeline.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    /* ssh gives up on a silent host only after minutes, and Slurm never on a busy one. */
    START_SECONDS = 60,
    START_SECONDS_PER_NODE = 1,
    START_NOTE_SECONDS = 15,
    ABORT_MS = 5000,
    /* mpirun kills what it can reach at once, and then waits for a silent host in vain. */
    ABORT_AFTER_SILENCE_MS = 1000,
};

bool yk_mpi_job_is_wanted(const struct yk_options *options)
{
    return options->transport == YK_TRANSPORT_MPI && options->node_count == 0;
}

/* Open MPI warns whenever its ssh wins a race to do what the parent was about to do for it. */
static _Noreturn void pass_on_messages(int input)
{
    setsid();
    prctl(PR_SET_NAME, "yoke-messages");
    signal(SIGPIPE, SIG_IGN);
    dup2(input, STDIN_FILENO);
    close(STDOUT_FILENO);
    closefrom(STDERR_FILENO + 1);
    FILE *messages = fdopen(STDIN_FILENO, "r");
    for (char line[4096]; messages && fgets(line, sizeof line, messages);)
        if (!strstr(line, "plm:rsh: Warning: setpgid("))
            fputs(line, stderr);
    _exit(EXIT_SUCCESS);
}

/* Makes the pipe for all that mpirun and the ranks print. Its reader ends with its last writer. */
static yk_status open_messages(pid_t *reader, int *output, struct yk_error *error)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return YK_FAIL(error, YK_ERR_SYSTEM, "cannot make a pipe: %s; raise 'ulimit -n'",
                       strerror(errno));
    yk_status status = yk_process_fork(SIGKILL, reader, error);
    if (status == YK_OK && *reader == 0)
        pass_on_messages(ends[0]);
    close(ends[0]);
    if (status == YK_OK)
        *output = ends[1];
    else
        close(ends[1]);
    return status;
}

static _Noreturn void become_mpirun(const struct yk_mpi_job *job, const struct yk_options *options,
                                    const char *folder, int messages, char **command)
{
    /* Out of the terminal's reach: a program that handles Ctrl-C still needs its devices. Having no
     * terminal also makes ssh fail where it would wait for a password that nobody can type. */
    setsid();
    int nothing = open("/dev/null", O_RDWR);
    dup2(nothing, STDIN_FILENO);
    dup2(messages, STDOUT_FILENO);
    dup2(messages, STDERR_FILENO);
    closefrom(STDERR_FILENO + 1);
    /* Slurm would hand it on to hosts that have no such folder. */
    if (!options->hosts)
        setenv("TMPDIR", folder, 1);
    /* An mpirun that is killed would leave 4 MiB behind for each rank. */
    if (job->memory_folder)
        setenv("OMPI_MCA_btl_vader_backing_directory", job->memory_folder, 0);
    sigset_t none;
    sigemptyset(&none);
    signal(SIGTERM, SIG_DFL);
    signal(SIGPIPE, SIG_IGN); /* it must outlast the reader of its messages, to end the ranks */
    sigprocmask(SIG_SETMASK, &none, NULL);
    yk_mpirun_execute(options, job->own_place, command);
}

static yk_status start_mpirun(struct yk_mpi_job *job, const struct yk_options *options,
                              const char *name, const char *folder, struct yk_error *error)
{
    char **command;
    yk_status status = yk_mpirun_prepare(options, name, job->own_place, folder, &command, error);
    if (status != YK_OK)
        return status;
    int messages = -1;
    status = open_messages(&job->messenger, &messages, error);
    if (status == YK_OK)
        status = yk_process_fork(SIGTERM, &job->mpirun, error);
    if (status == YK_OK && job->mpirun == 0)
        become_mpirun(job, options, folder, messages, command);
    if (messages >= 0)
        close(messages);
    yk_words_free(command);
    return status;
}

void yk_mpi_job_note_end(struct yk_mpi_job *job, pid_t process, int fate)
{
    if (process != job->mpirun)
        return;
    job->mpirun = 0;
    job->loss = fate ? yk_process_status(fate) : YK_EXIT_FAILURE;
}

static yk_status explain_failed_start(const struct yk_options *options, struct yk_error *error)
{
    if (yk_hosts_blame(options, error))
        return YK_ERR_INVALID;
    return YK_FAIL(error, YK_ERR_LINK, "mpirun could not start the nodes; see its messages above%s",
                   !options->hosts      ? ""
                   : !options->hostfile ? ", and check that every host has Yoke at the same path"
                                        : ", and check that ssh reaches every host without a "
                                          "question, and finds Yoke there at the same path");
}

/* As under nohup. A signal that is blocked is queued all the same. */
static bool is_ignored(int number)
{
    struct sigaction action;
    return sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_IGN;
}

static yk_status await_gateway(struct yk_mpi_job *job, const struct yk_options *options,
                               struct pollfd waits[2], int *interruption, struct yk_error *error)
{
    size_t limit =
        START_SECONDS + (options->host_count + options->local_count) * START_SECONDS_PER_NODE;
    for (size_t seconds = 0; seconds < limit;) {
        if (poll(waits, 2, 1000) == 0 && ++seconds == START_NOTE_SECONDS && options->hosts)
            yk_warn("still waiting for mpirun to start the nodes; is every host up?");
        struct signalfd_siginfo event;
        while (read(waits[1].fd, &event, sizeof event) == sizeof event)
            if (event.ssi_signo != SIGCHLD && !is_ignored((int)event.ssi_signo))
                *interruption = (int)event.ssi_signo;
        int fate;
        if (waitpid(job->mpirun, &fate, WNOHANG) == job->mpirun)
            yk_mpi_job_note_end(job, job->mpirun, fate);
        if (*interruption)
            return YK_OK;
        if (job->loss)
            return explain_failed_start(options, error);
        job->lifeline = yk_lifeline_accept(waits[0].fd);
        job->is_running = job->lifeline >= 0;
        if (job->is_running)
            return YK_OK;
    }
    return YK_FAIL(error, YK_ERR_LINK,
                   "the nodes did not start within %zu s; check that every host is up, and that no "
                   "firewall lies between them",
                   limit);
}

static void name_nodes(struct yk_options *options, const char *job)
{
    options->node_count = options->host_count + options->local_count;
    options->nodes = yk_alloc_array(options->node_count, sizeof *options->nodes);
    for (size_t i = 0; i < options->node_count; i++)
        options->nodes[i] = options->hosts ? yk_format("%s@%s", options->hosts[i].name, job)
                                           : yk_format("rank%zu@%s", i, job);
}

yk_status yk_mpi_job_start(struct yk_mpi_job *job, struct yk_options *options, const char *folder,
                           const sigset_t *signals, int *interruption, struct yk_error *error)
{
    struct yk_address door;
    struct pollfd waits[2] = {{-1, POLLIN, 0}, {-1, POLLIN, 0}};
    yk_status status = options->hosts ? yk_hosts_settle(options, &job->own_place, error) : YK_OK;
    if (status == YK_OK && options->replicates && job->own_place >= YK_MAX_NODES)
        return YK_FAIL(error, YK_ERR_INVALID,
                       "--replicate can run 4096 copies, and this host's would be one more; start "
                       "from one of the listed hosts");
    if (status == YK_OK)
        status = yk_local_address_choose(&door, error);
    if (status == YK_OK)
        status = yk_lifeline_listen(door.host, &waits[0].fd, error);
    if (status != YK_OK)
        return status;
    waits[1].fd = signalfd(-1, signals, SFD_NONBLOCK | SFD_CLOEXEC);
    if (waits[1].fd < 0) {
        status = YK_FAIL(error, YK_ERR_SYSTEM, "cannot wait for signals: %s; raise 'ulimit -n'",
                         strerror(errno));
        goto close_listener;
    }
    status = start_mpirun(job, options, door.host, folder, error);
    if (status == YK_OK)
        status = await_gateway(job, options, waits, interruption, error);
    if (job->is_running) {
        snprintf(job->name, sizeof job->name, "%.*s", (int)sizeof job->name - 1, door.host);
        name_nodes(options, door.host);
        job->signals = waits[1].fd;
        yk_vigil_begin(&job->vigil, options, job->own_place, job->lifeline);
    } else {
        close(waits[1].fd);
    }
    job->stop_ms = yk_silence_time_to_stop(options->node_count) / 1000000;
close_listener:
    close(waits[0].fd);
    return status;
}

bool yk_mpi_job_watch(struct yk_mpi_job *job, int descriptor, int patience_ms)
{
    if (!job->is_running ||
        yk_vigil_keep(&job->vigil, (int[]){job->signals, descriptor}, patience_ms))
        return true;
    job->loss = YK_EXIT_SILENT_NODE;
    job->has_silent_rank = true;
    return false;
}

void yk_mpi_job_stop(struct yk_mpi_job *job)
{
    int fate = 0;
    bool can_stop = job->is_running && !job->has_silent_rank;
    if (can_stop)
        shutdown(job->lifeline, SHUT_RDWR);
    if (job->mpirun && can_stop && yk_process_await(job->mpirun, job->stop_ms, &fate)) {
        job->loss = yk_process_status(fate);
    } else if (job->mpirun) {
        /* A rank that hangs in its driver is no failure of a program that has ended. */
        kill(job->mpirun, SIGTERM);
        if (!yk_process_await(job->mpirun, job->has_silent_rank ? ABORT_AFTER_SILENCE_MS : ABORT_MS,
                              &fate))
            kill(job->mpirun, SIGKILL);
    }
    if (job->is_running) {
        close(job->lifeline);
        close(job->signals);
    }
    job->mpirun = 0;
    job->is_running = false;
}
