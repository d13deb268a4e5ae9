/* Usage: campaign_director hosts|loopback TIMEOUT-MS PATIENCE-SECONDS SEED...
 * For each seed it runs campaign_client on its three nodes, strikes, and prints one line of
 * KEY=VALUE words. A run that fails leaves SEED.log. campaign.sh prepares the working folder. */
#include "dice.h"
#include "fault.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { TICK_US = 5000 };

static struct site site;
static int64_t timeout_us, patience_us;

struct run {
    struct fault fault;
    struct node *nodes;
    struct board *board;
    pid_t client;
    bool has_ended, is_in_force;
    int fate;
    int64_t deadline, struck_us, stall_us;
    bool was_in[ACTIVITY_COUNT];
    const char *verdict; /* NULL while all is well */
    char reason[400];
};

__attribute__((format(printf, 3, 4))) static void condemn(struct run *run, const char *verdict,
                                                          const char *format, ...)
{
    if (run->verdict)
        return;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(run->reason, sizeof run->reason, format, arguments);
    va_end(arguments);
    run->verdict = verdict;
}

static _Noreturn void become_client(const struct run *run, int board)
{
    char nodes[256], timeout[32];
    snprintf(nodes, sizeof nodes, "%s,%s,%s", run->nodes[0].address, run->nodes[1].address,
             run->nodes[2].address);
    snprintf(timeout, sizeof timeout, "%.3f", (double)timeout_us / 1e6);
    setenv("YOKE_NODES", nodes, 1);
    setenv("YOKE_NODE_TIMEOUT", timeout, 1);
    setenv("YOKE_TRANSPORT", run->fault.transport, 1);
    setenv("YOKE_KEY", "key", 1);
    setenv("OCL_ICD_VENDORS", "../vendors/", 1);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (freopen("client.out", "w", stdout) && freopen("client.err", "w", stderr) &&
        dup2(board, BOARD_DESCRIPTOR) >= 0)
        execlp("campaign_client", "campaign_client", NULL);
    site_give_up("run campaign_client");
}

static void start_client(struct run *run, uint64_t seed)
{
    int file = memfd_create("board", 0);
    if (file < 0 || ftruncate(file, sizeof *run->board) != 0)
        site_give_up("make a board");
    struct board *board = mmap(NULL, sizeof *board, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (board == MAP_FAILED || sem_init(&board->cue, true, 0) != 0)
        site_give_up("map a board");
    board->seed = seed;
    board->aim = run->fault.aim;
    board->victim = run->fault.victim;
    board->partner = run->fault.partner;
    run->board = board;
    run->deadline = now_us() + patience_us;
    if ((run->client = fork()) < 0)
        site_give_up("start a client");
    if (run->client == 0)
        become_client(run, file);
    close(file);
}

/* Ends a client that has had its time. */
static bool is_running(struct run *run, const char *awaited)
{
    if (!run->has_ended && now_us() > run->deadline) {
        condemn(run, "hang", "waited in vain for %s", awaited);
        kill(run->client, SIGKILL);
    }
    if (!run->has_ended)
        run->has_ended = waitpid(run->client, &run->fate, WNOHANG) == run->client;
    return !run->has_ended;
}

static bool await_cue(struct run *run)
{
    while (is_running(run, "the cue")) {
        int64_t then = now_us() + 10 * TICK_US;
        struct timespec until = {then / 1000000, then % 1000000 * 1000};
        if (sem_clockwait(&run->board->cue, CLOCK_MONOTONIC, &until) == 0)
            return true;
    }
    return false;
}

static void strike(struct run *run)
{
    const struct fault *fault = &run->fault;
    while (fault->aim == AIM_START && site_signal_workers(&run->nodes[fault->victim], 0) == 0 &&
           is_running(run, "a worker"))
        sleep_us(200);
    sleep_us(fault->delay_us);
    run->struck_us = now_us();
    for (unsigned i = 0; i < ACTIVITY_COUNT; i++)
        run->was_in[i] = run->board->under_way[fault->victim][i] > 0;
    fault_strike(fault, &site);
    run->is_in_force = true;
    run->board->has_struck = true;
    run->deadline = now_us() + patience_us;
}

static void undo(struct run *run)
{
    if (!run->is_in_force)
        return;
    fault_undo(&run->fault, &site);
    run->is_in_force = false;
    run->stall_us = now_us() - run->struck_us;
}

static void await_loss(struct run *run, int64_t until)
{
    while (!run->board->lost && now_us() < until && is_running(run, "the loss to be noticed"))
        sleep_us(TICK_US);
}

/* Where no loss is due, the client goes on for long enough that a wrong one would show. */
static void let_fault_work(struct run *run)
{
    const struct fault *fault = &run->fault;
    bool is_loss_due = fault_loss(fault, 0, timeout_us) == LOSS_DUE;
    if (is_loss_due)
        await_loss(run, INT64_MAX);
    if (fault->ending != FOR_GOOD) {
        sleep_us(fault->length_us);
        undo(run);
    }
    if (!is_loss_due)
        await_loss(run, now_us() + timeout_us * 5 / 4);
    run->board->is_settled = true;
}

static unsigned count_lines(const char *path, const char *text)
{
    char line[1024];
    unsigned count = 0;
    FILE *file = fopen(path, "re");
    while (file && fgets(line, sizeof line, file))
        count += strstr(line, text) != NULL;
    if (file)
        fclose(file);
    return count;
}

static void judge_client(struct run *run)
{
    const struct board *board = run->board;
    if (WIFSIGNALED(run->fate))
        condemn(run, "crash", "the program died of signal %d", WTERMSIG(run->fate));
    else if (WEXITSTATUS(run->fate) == EXIT_WRONG_BYTES)
        condemn(run, "wrong", "%s", board->complaint);
    else if (WEXITSTATUS(run->fate) == EXIT_BROKEN_PROMISE)
        condemn(run, "promise", "%s", board->complaint);
    else if (WEXITSTATUS(run->fate) != EXIT_SUCCESS || !board->has_struck)
        condemn(run, "crash", "the program exited with status %d", WEXITSTATUS(run->fate));

    enum loss loss = fault_loss(&run->fault, run->stall_us, timeout_us);
    unsigned excused = loss == LOSS_FORBIDDEN ? 0 : 1u << run->fault.victim;
    unsigned namings = count_lines("client.err", run->nodes[run->fault.victim].address);
    if (board->lost & ~excused)
        condemn(run, "promise", "nodes %#x were lost without cause", board->lost & ~excused);
    if (!board->lost && board->errors > 0)
        condemn(run, "promise", "%" PRIu64 " errors, though no node was lost", board->errors);
    if (board->lost && namings != 1)
        condemn(run, "promise", "%u lines name the lost node", namings);
    if (!excused && count_lines("client.err", "lost node") > 0)
        condemn(run, "promise", "a line tells of a loss, though there was none");
}

static void judge_nodes(struct run *run, FILE *log)
{
    run->deadline = now_us() + patience_us;
    for (unsigned index = 0; index < NODES; index++) {
        struct node *node = &run->nodes[index];
        bool is_victim = index == run->fault.victim;
        while (!run->verdict && site_signal_workers(node, 0) > 0 &&
               !(is_victim && run->fault.harm == KILL_NODE)) {
            if (now_us() > run->deadline)
                condemn(run, "promise", "the worker of node %u outlives its client", index);
            sleep_us(2 * TICK_US);
        }
        char line[1024];
        clearerr(node->messages);
        while (fgets(line, sizeof line, node->messages)) {
            fprintf(log, "node %u: %s", index, line);
            if (strstr(line, "died of signal") && !(is_victim && strstr(line, "signal 9 ")))
                condemn(run, "promise", "the worker of node %u crashed", index);
        }
        siginfo_t end = {0};
        waitid(P_PID, (id_t)node->listener, &end, WEXITED | WNOHANG | WNOWAIT);
        if (end.si_pid && !(is_victim && run->fault.harm == KILL_NODE))
            condemn(run, "promise", "the listener of node %u has ended", index);
    }
}

static void copy_file(const char *path, FILE *to)
{
    FILE *from = fopen(path, "re");
    for (int byte; from && (byte = getc(from)) != EOF;)
        putc(byte, to);
    if (from)
        fclose(from);
}

static void report(const struct run *run, FILE *to)
{
    const struct fault *fault = &run->fault;
    const struct board *board = run->board;
    fprintf(to, "seed=%" PRIu64 " harm=%s ending=%s transport=%s aim=%s victim=%u partner=%u",
            board->seed, harm_names[fault->harm], ending_names[fault->ending], fault->transport,
            aim_names[fault->aim], fault->victim, fault->partner);
    fprintf(to, " stall_ms=%" PRId64 " in_kernel=%d in_build=%d in_transfer=%d harmless=%d",
            run->stall_us / 1000, run->was_in[IN_KERNEL], run->was_in[IN_BUILD],
            run->was_in[IN_TRANSFER],
            fault_loss(fault, run->stall_us, timeout_us) == LOSS_FORBIDDEN);
    fprintf(to, " since_ms=%" PRId64, run->struck_us ? (now_us() - run->struck_us) / 1000 : 0);
    fprintf(to, " lost=%d noticed_ms=%" PRId64 " commands=%" PRIu64 " errors=%" PRIu64,
            board->lost != 0, board->noticed_us ? (board->noticed_us - run->struck_us) / 1000 : 0,
            board->commands, board->errors);
    fprintf(to, " checked=%" PRIu64 " unchecked=%" PRIu64 " rescued=%" PRIu64 " verdict=%s %s\n",
            board->checked_bytes, board->unchecked_bytes, board->rescued_bytes,
            run->verdict ? run->verdict : "ok", run->reason);
    fflush(to);
}

static void run_seed(uint64_t seed)
{
    struct run run = {.fault = fault_choose(seed, timeout_us, site.has_hosts)};
    run.nodes = site.nodes[run.fault.is_local];
    site_start(&site);
    start_client(&run, seed);
    if (await_cue(&run)) {
        strike(&run);
        let_fault_work(&run);
    }
    while (is_running(&run, "the program to end"))
        sleep_us(TICK_US);
    undo(&run);
    judge_client(&run);

    char path[32];
    snprintf(path, sizeof path, "%" PRIu64 ".log", seed);
    FILE *log = fopen(path, "we");
    if (!log)
        site_give_up("write a log");
    copy_file("client.out", log);
    copy_file("client.err", log);
    judge_nodes(&run, log);
    report(&run, log);
    report(&run, stdout);
    fclose(log);
    if (!run.verdict)
        unlink(path);
    for (unsigned index = 0; index < NODES; index++)
        if (run.verdict || (run.fault.harm == KILL_NODE && index == run.fault.victim))
            site_stop_node(&run.nodes[index]);
    munmap(run.board, sizeof *run.board);
}

int main(int count, char **arguments)
{
    if (count < 5) {
        fputs("campaign_director: too few arguments; run tests/faults/campaign.sh\n", stderr);
        return EXIT_FAILURE;
    }
    site.has_hosts = strcmp(arguments[1], "hosts") == 0;
    timeout_us = strtoll(arguments[2], NULL, 10) * 1000;
    patience_us = strtoll(arguments[3], NULL, 10) * 1000000;
    for (int i = 4; i < count; i++)
        run_seed(strtoull(arguments[i], NULL, 10));
    for (unsigned index = 0; index < NODES; index++) {
        site_stop_node(&site.nodes[0][index]);
        site_stop_node(&site.nodes[1][index]);
    }
    return EXIT_SUCCESS;
}
