#include "node/listener.h"

#include "base/clock.h"
#include "base/list.h"
#include "device/device.h"
#include "node/lone_worker.h"
#include "node/scratch.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    /* How long a worker has to tidy up after its channel closes, before it is killed. */
    GRACE_MS = 1000,
    /* Watchers have seats of their own, so that a full node can be looked at. */
    MAX_WATCHERS = 64,
    MILLISECOND = 1000000,
};

struct worker {
    struct yk_list_node in_listener;
    pid_t process;
    int channel;
    struct yk_seat *seat;
    struct yk_greeting greeting; /* of its client's control link */
    struct yk_scratch scratch;
    uint64_t since;
    bool is_dismissed; /* killed by the listener, and yet to be reaped */
};

struct listener {
    struct yk_door *door;
    const char *name;
    const struct yk_node_config *config;
    struct yk_board *board;
    struct yk_list workers;
    struct worker *early; /* one that has no client yet, and is not among them */
    int signals;
    bool is_stopping;
};

static struct worker *worker_of(struct yk_list_node *node)
{
    return YK_CONTAINER_OF(node, struct worker, in_listener);
}

static sigset_t watched_signals(void)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGALRM);
    sigaddset(&set, SIGCHLD);
    sigaddset(&set, SIGINT);
    sigaddset(&set, SIGTERM);
    return set;
}

void yk_listener_hold_signals(void)
{
    sigset_t set = watched_signals();
    sigprocmask(SIG_BLOCK, &set, NULL);
}

/* Returns the seat that the listener gives it with its client. */
static struct yk_seat *start_drivers_and_wait(const struct yk_node_config *config, int channel)
{
    struct yk_seat *seat;
    yk_devices_start_early(&(struct yk_device_choice){
        config->devices, config->early_devices, config->sibling, config->sibling_count,
        .allowance = &(struct yk_allowance){.limit = UINT64_MAX}, .shares_machine = true});
    if (recv(channel, &seat, sizeof seat, 0) != sizeof seat)
        _exit(EXIT_SUCCESS);
    return seat;
}

static _Noreturn void become_worker(struct listener *listener, pid_t parent, int channel,
                                    struct yk_seat *seat, const char *folder)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent)
        _exit(EXIT_FAILURE);
    prctl(PR_SET_NAME, "yoke-worker");
    if (folder)
        setenv("TMPDIR", folder, 1);

    /* Ctrl-C at a terminal is for the listener, which then ends its workers in good order. */
    sigset_t blocked;
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGINT);
    sigprocmask(SIG_SETMASK, &blocked, NULL);

    /* A copy of another client's link would keep it open after its own worker has gone. */
    yk_door_close(listener->door);
    for (int other = STDERR_FILENO + 1; other < channel; other++)
        close(other);
    closefrom(channel + 1);
    if (!seat)
        seat = start_drivers_and_wait(listener->config, channel);
    yk_status status = yk_lone_worker_run(listener->config, listener->board, seat, channel);
    _exit(status == YK_OK ? EXIT_SUCCESS : EXIT_FAILURE);
}

/* Returns NULL with errno set. */
static struct worker *fork_worker(struct listener *listener, struct yk_seat *seat)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return NULL;
    /* Every peer may dial while the worker is busy, and a send that does not fit loses a link. */
    setsockopt(ends[0], SOL_SOCKET, SO_SNDBUF, &(int){8 << 20}, sizeof(int));
    /* Without one the worker still serves, and a build tells what is wrong with TMPDIR. */
    struct yk_scratch scratch = yk_scratch_open();
    pid_t parent = getpid(), process = fork();
    if (process == 0)
        become_worker(listener, parent, ends[1], seat, scratch.path);
    int failure = errno;
    close(ends[1]);
    if (process < 0) {
        close(ends[0]);
        yk_scratch_close(&scratch);
        errno = failure;
        return NULL;
    }
    struct worker *worker = yk_alloc(sizeof *worker);
    *worker = (struct worker){.process = process, .channel = ends[0], .scratch = scratch};
    return worker;
}

static void free_worker(struct worker *worker)
{
    close(worker->channel);
    yk_scratch_close(&worker->scratch);
    free(worker);
}

static void drop_early_worker(struct listener *listener)
{
    if (!listener->early)
        return;
    kill(listener->early->process, SIGKILL);
    waitpid(listener->early->process, NULL, 0);
    free_worker(listener->early);
    listener->early = NULL;
}

static struct worker *start_worker(struct listener *listener, const struct yk_greeting *greeting)
{
    struct yk_seat *seat = yk_board_take_seat(listener->board);
    errno = EAGAIN;
    if (!seat)
        return NULL;
    if (listener->early &&
        send(listener->early->channel, &seat, sizeof seat, MSG_NOSIGNAL) != sizeof seat)
        drop_early_worker(listener);
    struct worker *worker = listener->early ? listener->early : fork_worker(listener, seat);
    listener->early = NULL;
    if (!worker) {
        yk_board_give_seat(seat);
        return NULL;
    }
    worker->seat = seat;
    worker->greeting = *greeting;
    worker->since = yk_clock_now();
    yk_list_append(&listener->workers, &worker->in_listener);
    return worker;
}

static struct worker *find_worker(struct listener *listener, const struct yk_greeting *greeting)
{
    YK_LIST_EACH (node, &listener->workers)
        if (yk_greeting_same_session(&worker_of(node)->greeting, greeting))
            return worker_of(node);
    return NULL;
}

static bool awaits_hello(const struct worker *worker)
{
    return !worker->is_dismissed && !worker->seat->has_heard_hello;
}

static void dismiss(const struct listener *listener, struct worker *worker)
{
    yk_warn("node %s dropped a client that proved the key and then said nothing; if it was only "
            "slow, raise --handshake-timeout",
            listener->name);
    worker->is_dismissed = true;
    kill(worker->process, SIGKILL);
}

/* Dismisses the workers whose clients have been silent for too long, and sets an alarm for the
 * next. A client dials all its nodes before it greets any, so this time must be generous. */
static void dismiss_overdue(struct listener *listener)
{
    uint64_t now = yk_clock_now(), patience = (uint64_t)listener->config->hello_ms * MILLISECOND;
    YK_LIST_EACH (node, &listener->workers) {
        struct worker *worker = worker_of(node);
        if (patience == 0 || !awaits_hello(worker))
            continue;
        if (now - worker->since >= patience) {
            dismiss(listener, worker);
            continue;
        }
        long left_us = (long)((worker->since + patience - now) / 1000) + 1;
        setitimer(ITIMER_REAL,
                  &(struct itimerval){.it_value = {left_us / 1000000, left_us % 1000000}}, NULL);
        return;
    }
}

/* Makes room, if a silent client is in the way. */
static bool find_room(void *owner, const struct yk_greeting *greeting)
{
    struct listener *listener = owner;
    const struct yk_node_config *config = listener->config;
    if (config->max_clients == 0 ||
        (greeting->only_watches && greeting->channel == YK_CHANNEL_PROBE))
        return true;
    size_t count = 0;
    struct worker *silent = NULL;
    YK_LIST_EACH (node, &listener->workers) {
        struct worker *worker = worker_of(node);
        if (worker->is_dismissed || worker->greeting.only_watches != greeting->only_watches)
            continue;
        count++;
        if (!silent && awaits_hello(worker))
            silent = worker;
    }
    if (count < (greeting->only_watches ? MAX_WATCHERS : config->max_clients))
        return true;
    if (!silent || config->hello_when_full_ms == 0 ||
        (yk_clock_now() - silent->since) / MILLISECOND < config->hello_when_full_ms)
        return false;
    dismiss(listener, silent);
    return true;
}

/* An arrival that nobody takes is closed, which its caller sees as a lost link. */
static void route(struct listener *listener, struct yk_arrival *arrival)
{
    const struct yk_greeting *greeting = &arrival->greeting;
    struct worker *worker = find_worker(listener, greeting);
    if (yk_greeting_begins_session(greeting)) {
        /* The door has asked for room, but may have let another in while its answer was held up. */
        if (worker || !find_room(listener, greeting))
            worker = NULL;
        else if (!(worker = start_worker(listener, greeting)))
            yk_warn("node %s turned a client away: %s; raise the limits on processes and files",
                    listener->name, strerror(errno));
    }
    if (worker)
        yk_arrival_send(worker->channel, arrival);
    yk_arrival_close(arrival);
}

static void forget_worker(struct listener *listener, struct worker *worker)
{
    yk_list_remove(&listener->workers, &worker->in_listener);
    yk_board_give_seat(worker->seat);
    free_worker(worker);
}

static void reap(struct listener *listener)
{
    int fate;
    for (pid_t process; (process = waitpid(-1, &fate, WNOHANG)) > 0;) {
        if (listener->early && listener->early->process == process) {
            free_worker(listener->early);
            listener->early = NULL;
        }
        struct yk_list_node *node = listener->workers.first;
        // NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it misses that a freed worker is off the list
        while (node && worker_of(node)->process != process)
            node = node->next;
        if (!node)
            continue;
        if (WIFSIGNALED(fate) && !listener->is_stopping && !worker_of(node)->is_dismissed)
            yk_warn("node %s: worker %d died of signal %d (%s); %s", listener->name, (int)process,
                    WTERMSIG(fate), strsignal(WTERMSIG(fate)),
                    WTERMSIG(fate) == SIGKILL || WTERMSIG(fate) == SIGTERM
                        ? "if nobody killed it, the machine may be short of memory"
                        : "look for a kernel that reaches outside its buffers");
        forget_worker(listener, worker_of(node));
    }
}

static void handle_signals(struct listener *listener)
{
    struct signalfd_siginfo event;
    while (read(listener->signals, &event, sizeof event) == sizeof event)
        listener->is_stopping |= event.ssi_signo == SIGINT || event.ssi_signo == SIGTERM;
    reap(listener);
}

static void end_workers(struct listener *listener)
{
    listener->is_stopping = true;
    drop_early_worker(listener);
    YK_LIST_EACH (node, &listener->workers)
        shutdown(worker_of(node)->channel, SHUT_RDWR);
    uint64_t deadline = yk_clock_now() / MILLISECOND + GRACE_MS;
    for (uint64_t now;
         listener->workers.first && (now = yk_clock_now() / MILLISECOND) < deadline;) {
        poll(&(struct pollfd){.fd = listener->signals, .events = POLLIN}, 1, (int)(deadline - now));
        handle_signals(listener);
    }
    YK_LIST_EACH (node, &listener->workers)
        kill(worker_of(node)->process, SIGKILL);
    while (listener->workers.first) {
        struct worker *worker = worker_of(listener->workers.first);
        waitpid(worker->process, NULL, 0);
        forget_worker(listener, worker);
    }
}

yk_status yk_listener_run(struct yk_door *door, const char *name,
                          const struct yk_node_config *config, struct yk_error *error)
{
    yk_node_prepare_process();
    yk_listener_hold_signals();
    sigset_t watched = watched_signals();
    struct listener listener = {.door = door, .name = name, .config = config};
    listener.signals = signalfd(-1, &watched, SFD_NONBLOCK | SFD_CLOEXEC);
    listener.board = yk_board_open();
    yk_door_ask_for_room(door, find_room, &listener);
    yk_status status = listener.signals < 0 || !listener.board ? YK_ERR_SYSTEM : YK_OK;
    if (status == YK_OK && config->starts_early)
        listener.early = fork_worker(&listener, NULL);
    while (status == YK_OK && !listener.is_stopping) {
        struct yk_arrival arrival;
        bool arrived = false;
        status = yk_door_wait(door, listener.signals, &arrival, &arrived);
        if (status != YK_OK)
            break;
        if (arrived)
            route(&listener, &arrival);
        handle_signals(&listener);
        dismiss_overdue(&listener);
    }
    if (status != YK_OK)
        yk_error_set(error, "node %s cannot wait for clients: %s; check the limit on open files",
                     name, strerror(errno));
    yk_door_close(door);
    end_workers(&listener);
    if (listener.signals >= 0)
        close(listener.signals);
    return status;
}
