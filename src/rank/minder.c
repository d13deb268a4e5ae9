#include "rank/minder.h"

#include "base/alloc.h"
#include "base/folder.h"
#include "base/orders.h"
#include "base/process.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* Far more than execve takes. */
enum { MOST_ORDER_BYTES = 64 << 20 };

struct minder {
    struct yk_copy_identity identity;
    int rank;
    struct yk_orders orders;
    char *own_folder; /* to remove, or NULL */
    pid_t follower;
};

static void tell(const struct minder *self, struct yk_news news)
{
    news.copy = self->identity.copies.self;
    (void)send(self->rank, &news, sizeof news, MSG_NOSIGNAL);
}

static struct yk_news excuse(int status, const struct yk_error *error)
{
    struct yk_news news = {.kind = YK_NEWS_UNSTARTED, .number = status};
    snprintf(news.text, sizeof news.text, "%s", error->text);
    return news;
}

/* The bytes are never freed, since the orders point into them. */
static bool hear_orders(struct minder *self)
{
    static uint8_t *bytes;
    uint64_t size;
    if (recv(self->rank, &size, sizeof size, MSG_WAITALL) != sizeof size || size <= sizeof size ||
        size > MOST_ORDER_BYTES)
        return false;
    bytes = memcpy(yk_alloc(size), &size, sizeof size);
    size_t rest = size - sizeof size;
    return recv(self->rank, bytes + sizeof size, rest, MSG_WAITALL) == (ssize_t)rest &&
           yk_orders_decode((struct yk_span){bytes, size}, &self->orders);
}

/* ---- What the follower needs of this host ---- */

/* The dynamic loader would go on without a library that it cannot preload. */
static yk_status check_library(const char *path, struct yk_error *error)
{
    if (access(path, R_OK) == 0)
        return YK_OK;
    return YK_FAIL(error, YK_ERR_SYSTEM,
                   "cannot read %.300s: %s; install Yoke at the same path on every host", path,
                   strerror(errno));
}

/* Another user of this host may have seen the name, and made the folder first. */
static bool is_private_folder(const char *path)
{
    struct stat facts;
    return lstat(path, &facts) == 0 && S_ISDIR(facts.st_mode) && facts.st_uid == geteuid() &&
           !(facts.st_mode & (S_IWGRP | S_IWOTH));
}

static void replace_vendors(char **environment, const char *old_folder, const char *new_folder)
{
    char *old = yk_folder_vendors(old_folder), *new = yk_folder_vendors(new_folder);
    for (char **setting = environment; *setting; setting++) {
        const char *sign = strchr(*setting, '=');
        if (sign && strcmp(sign + 1, old) == 0)
            *setting = yk_format("%.*s=%s", (int)(sign - *setting), *setting, new);
    }
    free(new);
    free(old);
}

/* At the leader's path where that can be, so that the environments do not differ. */
static yk_status provide_vendors(struct minder *self, struct yk_error *error)
{
    const struct yk_orders *orders = &self->orders;
    if (mkdir(orders->run_folder, 0700) == 0)
        self->own_folder = yk_duplicate_text(orders->run_folder);
    if (self->own_folder || is_private_folder(orders->run_folder))
        return yk_folder_offer_library(orders->run_folder, orders->library, error);
    yk_status status = yk_folder_make(&self->own_folder, error);
    if (status != YK_OK)
        return status;
    replace_vendors(orders->environment, orders->run_folder, self->own_folder);
    return yk_folder_offer_library(self->own_folder, orders->library, error);
}

static yk_status prepare_host(struct minder *self, struct yk_error *error)
{
    const struct yk_orders *orders = &self->orders;
    yk_status status = check_library(orders->library, error);
    if (status == YK_OK)
        status = check_library(orders->mirror, error);
    if (status == YK_OK)
        status = provide_vendors(self, error);
    if (status == YK_OK && chdir(orders->working_folder) != 0)
        return YK_FAIL(error, YK_ERR_SYSTEM,
                       "cannot enter %.300s: %s; start from a folder that every host has",
                       orders->working_folder, strerror(errno));
    return status;
}

/* ---- The follower ---- */

/* `excuses` is closed by a successful exec. */
static _Noreturn void become_follower(const struct minder *self, int excuses)
{
    const struct yk_orders *orders = &self->orders;
    int number = STDERR_FILENO + 1;
    while (yk_heritage_has_descriptor(&orders->heritage, number))
        number++;
    if (number != excuses)
        dup3(excuses, number, O_CLOEXEC);
    for (int standard = STDIN_FILENO; standard <= STDERR_FILENO; standard++)
        close(standard);
    yk_heritage_assume(&orders->heritage);
    environ = orders->environment;
    yk_copy_export(&self->identity);

    int status = yk_process_execute(orders->arguments);
    struct yk_error error;
    yk_error_set(&error,
                 "cannot run '%.300s': %s; check that every host has the program at that path",
                 orders->arguments[0], strerror(errno));
    struct yk_news news = excuse(status, &error);
    _exit(write(number, &news, sizeof news) == sizeof news ? status : EXIT_FAILURE);
}

static struct yk_news start_follower(struct minder *self)
{
    struct yk_error error;
    if (prepare_host(self, &error) != YK_OK)
        return excuse(EXIT_FAILURE, &error);
    int excuses[2];
    if (pipe2(excuses, O_CLOEXEC) != 0) {
        yk_error_set(&error, "cannot make a pipe: %s; raise 'ulimit -n'", strerror(errno));
        return excuse(EXIT_FAILURE, &error);
    }
    yk_status status = yk_process_fork(SIGKILL, &self->follower, &error);
    if (status == YK_OK && self->follower == 0)
        become_follower(self, excuses[1]);
    close(excuses[1]);
    struct yk_news news;
    if (status != YK_OK)
        news = excuse(EXIT_FAILURE, &error);
    else if (read(excuses[0], &news, sizeof news) != sizeof news)
        news = (struct yk_news){.kind = YK_NEWS_STARTED};
    close(excuses[0]);
    return news;
}

/* Returns when the rank is gone. */
static void watch_follower(const struct minder *self, int ends)
{
    struct pollfd waits[] = {{self->rank, POLLIN, 0}, {ends, POLLIN, 0}};
    while (!waits[0].revents) {
        (void)poll(waits, YK_COUNT_OF(waits), -1);
        struct signalfd_siginfo event;
        while (read(ends, &event, sizeof event) == sizeof event)
            continue;
        int fate;
        for (pid_t process; (process = waitpid(-1, &fate, WNOHANG)) > 0;)
            if (process == self->follower)
                tell(self, (struct yk_news){.kind = YK_NEWS_ENDED, .number = fate});
    }
}

/* Returns the socket's new number. mpirun would wait for whoever holds a rank's output. */
static int close_all_but(int socket)
{
    int nothing = open("/dev/null", O_RDWR);
    for (int standard = STDIN_FILENO; standard <= STDERR_FILENO; standard++)
        dup2(nothing, standard);
    int kept = dup2(socket, STDERR_FILENO + 1);
    fcntl(kept, F_SETFD, FD_CLOEXEC);
    closefrom(STDERR_FILENO + 2);
    return kept;
}

static _Noreturn void become_minder(const struct yk_copy_identity *identity, int socket)
{
    setsid();
    prctl(PR_SET_NAME, "yoke-minder");
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    /* The follower shares this group, and may signal the whole of it. */
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    struct minder self = {.identity = *identity, .rank = close_all_but(socket)};
    int ends = signalfd(-1, &all, SFD_NONBLOCK | SFD_CLOEXEC);
    if (ends >= 0 && hear_orders(&self)) {
        tell(&self, start_follower(&self));
        watch_follower(&self, ends);
    }
    yk_process_end_children(false);
    yk_folder_remove(self.own_folder);
    _exit(EXIT_SUCCESS);
}

yk_status yk_minder_start(struct yk_minder *minder, const struct yk_copy_identity *identity,
                          struct yk_error *error)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return YK_FAIL(error, YK_ERR_SYSTEM, "cannot make a socket: %s; raise 'ulimit -n'",
                       strerror(errno));
    yk_status status = yk_process_fork(0, &minder->process, error);
    if (status == YK_OK && minder->process == 0)
        become_minder(identity, ends[1]);
    close(ends[1]);
    if (status == YK_OK)
        minder->socket = ends[0];
    else
        close(ends[0]);
    return status;
}

/* A minder that was killed has left its group behind. Until it is reaped, no stranger can have that
 * number. */
void yk_minder_await(const struct yk_minder *minder)
{
    siginfo_t facts;
    if (TEMP_FAILURE_RETRY(waitid(P_PID, (id_t)minder->process, &facts, WEXITED | WNOWAIT)) != 0)
        return;
    kill(-minder->process, SIGKILL);
    waitpid(minder->process, NULL, 0);
}
