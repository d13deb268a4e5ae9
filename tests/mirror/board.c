/* Usage: mirror_board COUNT LEADER PROGRAM [ARGUMENTS]
 * The switchboards of a job without MPI. Copy N runs in the folder hostN, and so sees none of
 * another's files, with its output in copyN.out. Only the leader has standard input.
 * Prints the copies' statuses; or a verdict, and then kills them and exits with 125. */
#include "base/switchboard.h"

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MAX_COPIES = 64, MAX_LINES = 4096 };

static struct yk_copy_identity identities[MAX_COPIES + 1];
static pid_t copies[MAX_COPIES + 1];
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static struct line {
    uint32_t child;
    uint8_t key[YK_CALL_KEY_BYTES];
    int ends[2]; /* the parent's and the child's, or 0 */
} lines[MAX_LINES];
static size_t line_count;

struct caller {
    const struct yk_copy_identity *identity;
    int socket;
};

static _Noreturn void kill_copies(int status)
{
    for (size_t copy = 1; copies[copy]; copy++)
        kill(-copies[copy], SIGKILL);
    _exit(status);
}

static _Noreturn void stop(int status, const char *text)
{
    fprintf(stderr, "yoke: %s\n", text);
    kill_copies(status);
}

/* Returns the line if both ends have now called. */
static struct line *join(const struct caller *caller, const struct yk_switchboard_call *call)
{
    bool is_child = call->other == yk_copies_parent(&caller->identity->copies);
    uint32_t child = is_child ? caller->identity->copies.self : call->other;
    struct line *line = lines;
    while (line < lines + line_count &&
           (line->child != child || memcmp(line->key, call->key, sizeof call->key) != 0))
        line++;
    if (line == lines + MAX_LINES || line->ends[is_child])
        stop(1, "a key was used twice, or there are too many");
    line_count += line == lines + line_count;
    line->child = child;
    memcpy(line->key, call->key, sizeof call->key);
    line->ends[is_child] = caller->socket;
    return line->ends[!is_child] ? line : NULL;
}

static void *answer(void *argument)
{
    struct caller caller = *(struct caller *)argument;
    free(argument);
    struct yk_switchboard_call call;
    char bytes[65536] = "";
    if (recv(caller.socket, &call, sizeof call, MSG_WAITALL) != sizeof call)
        return NULL;
    if (call.kind == YK_CALL_VERDICT) {
        recv(caller.socket, bytes, YK_MAX_VERDICT_BYTES, MSG_WAITALL);
        pthread_mutex_lock(&lock);
        stop(125, bytes);
    }
    pthread_mutex_lock(&lock);
    struct line *line = join(&caller, &call);
    pthread_mutex_unlock(&lock);
    if (!line)
        return NULL;
    for (ssize_t size; (size = recv(line->ends[0], bytes, sizeof bytes, 0)) > 0;)
        if (send(line->ends[1], bytes, (size_t)size, MSG_NOSIGNAL) != size)
            break;
    close(line->ends[0]);
    close(line->ends[1]);
    return NULL;
}

static void hand_to_thread(void *(*run)(void *), struct caller caller)
{
    struct caller *kept = malloc(sizeof *kept);
    pthread_t thread;
    if (!kept || caller.socket < 0)
        stop(1, "cannot take a call");
    *kept = caller;
    if (pthread_create(&thread, NULL, run, kept) != 0)
        stop(1, "cannot start a thread");
    pthread_detach(thread);
}

static void *take_calls(void *argument)
{
    const struct caller *board = argument;
    for (;;)
        hand_to_thread(answer, (struct caller){board->identity,
                                               accept4(board->socket, NULL, NULL, SOCK_CLOEXEC)});
    return NULL;
}

static void open_board(const struct yk_copy_identity *identity)
{
    struct sockaddr_un name = {.sun_family = AF_UNIX};
    yk_switchboard_name(identity, name.sun_path + 1, sizeof name.sun_path - 1);
    size_t size = offsetof(struct sockaddr_un, sun_path) + 1 + strlen(name.sun_path + 1);
    int board = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (board < 0 || bind(board, (struct sockaddr *)&name, (socklen_t)size) != 0 ||
        listen(board, 128) != 0)
        stop(1, "cannot listen");
    hand_to_thread(take_calls, (struct caller){identity, board});
}

static _Noreturn void become_copy(const struct yk_copy_identity *identity, char **command)
{
    const struct yk_copies *own = &identity->copies;
    char text[128];
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    yk_copy_export(identity);
    snprintf(text, sizeof text, "copy%u.out", own->self);
    dup2(open(text, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600), STDOUT_FILENO);
    if (own->self != own->leader) {
        dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
        dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDERR_FILENO);
    }
    snprintf(text, sizeof text, "host%u", own->self);
    mkdir(text, 0700);
    if (chdir(text) == 0)
        execvp(command[0], command);
    _exit(127);
}

int main(int argc, char **argv)
{
    uint32_t count = argc > 3 ? (uint32_t)atoi(argv[1]) : 0;
    if (count == 0 || count >= MAX_COPIES)
        return 2;
    for (uint32_t copy = 1; copy <= count; copy++) {
        identities[copy].copies = (struct yk_copies){copy, count, (uint32_t)atoi(argv[2])};
        snprintf(identities[copy].job, YK_JOB_NAME_SIZE, "yoke-test-%d", getpid());
        open_board(&identities[copy]);
    }
    signal(SIGTERM, kill_copies);
    pthread_mutex_lock(&lock);
    for (uint32_t copy = 1; copy <= count; copy++) {
        copies[copy] = fork();
        if (copies[copy] == 0)
            become_copy(&identities[copy], argv + 3);
        setpgid(copies[copy], 0);
    }
    pthread_mutex_unlock(&lock);
    for (uint32_t copy = 1; copy <= count; copy++) {
        int status = 0;
        waitpid(copies[copy], &status, 0);
        printf("%d%c", WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
               copy < count ? ' ' : '\n');
    }
    pthread_mutex_lock(&lock);
    return 0;
}
