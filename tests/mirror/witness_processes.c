/* Processes, threads, meetings and copies that diverge. */
#include "mirror/witness.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdint.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static void key(void)
{
    uint8_t bytes[16];
    ((void (*)(uint8_t *))function_named("yoke_copy_session_key"))(bytes);
    show_bytes(bytes, sizeof bytes);
    fflush(stdout);
}

static void require_end(pid_t child)
{
    int status;
    REQUIRE(waitpid(child, &status, 0) == child && status == 0);
}

/* Prints nine keys. */
static void lineage(void)
{
    char *arguments[] = {program_invocation_name, "key", NULL};
    key();
    key();
    for (int round = 0; round < 2; round++) {
        pid_t child = fork();
        if (child == 0) {
            key();
            FAILS(execl("/absent", "absent", NULL), ENOENT);
            execlp(arguments[0], arguments[0], "key", NULL);
        }
        require_end(child);
    }
    pid_t child;
    REQUIRE(posix_spawnp(&child, arguments[0], NULL, NULL, arguments, (char *[]){NULL}) == 0);
    require_end(child);
    REQUIRE(posix_spawn(&child, "/absent", NULL, NULL, arguments, environ) == ENOENT);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, 1, "spawned", O_WRONLY | O_CREAT | O_EXCL, 0600);
    REQUIRE(posix_spawnp(&child, "echo", &actions, NULL, (char *[]){"echo", "once", NULL},
                         environ) == 0);
    require_end(child);
    key();
    execvp(arguments[0], arguments);
}

static void on_thread(void *(*run)(void *), void *argument)
{
    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, run, argument) == 0 && pthread_join(thread, NULL) == 0);
}

static void *be_harmless(void *opaque)
{
    int *files = opaque;
    for (unsigned turn = 0; turn < own_copy(); turn++)
        REQUIRE(time(NULL) > 0 && access("/proc/self", F_OK) == 0);
    REQUIRE(write(files[0], "thread\n", 7) == 7 && write(files[1], "a", 1) == 1);
    REQUIRE(write(files[2], &(uint64_t){own_copy()}, 8) == 8);
    return NULL;
}

static void threads(void)
{
    int ends[2];
    REQUIRE(pipe(ends) == 0);
    int files[] = {open("log", O_WRONLY | O_CREAT | O_APPEND, 0600), ends[1], eventfd(0, 0)};
    on_thread(be_harmless, files);
    uint64_t value = 0;
    REQUIRE(read(ends[0], &value, 8) == 1 && value == 'a');
    REQUIRE(read(files[2], &value, 8) == 8 && value == own_copy());
    SHOW(clock());
}

static void *create_file(void *unused)
{
    SHOW(creat("twice", 0600));
    return unused;
}

static void *read_input(void *unused)
{
    SHOW(getchar());
    return unused;
}

static void thread_creates(void)
{
    on_thread(create_file, NULL);
}

static void thread_reads(void)
{
    on_thread(read_input, NULL);
}

static void network(void)
{
    SHOW(socket(AF_UNIX, SOCK_STREAM, 0));
}

static void client(void)
{
    REQUIRE(dlopen(getenv("MOCK_CLIENT"), RTLD_NOW | RTLD_GLOBAL) != NULL);
    int (*look)(unsigned, const char *) = (int (*)(unsigned, const char *))function_named("look");
    REQUIRE(creat("data", 0600) >= 0);
    REQUIRE((look(own_copy(), "data") == 0) == (own_copy() == 1));
    SHOW(clock());
}

static void meet(void)
{
    static void (*function)(void);
    if (!function)
        function = (void (*)(void))function_named("yoke_copy_meet");
    function();
}

/* Waits for seven copies as the client would, unseen by the library. */
static void wait_for_all(int round)
{
    char path[64];
    meet();
    snprintf(path, sizeof path, "../met%d-%u", round, own_copy());
    REQUIRE(syscall(SYS_mkdirat, AT_FDCWD, path, 0700) == 0);
    for (int copy = 1; copy <= 7; copy++) {
        snprintf(path, sizeof path, "../met%d-%d", round, copy);
        while (syscall(SYS_faccessat, AT_FDCWD, path, F_OK) != 0)
            usleep(1000);
    }
}

static void meetings(void)
{
    /* More than an inbox holds, with no call that would make a follower read. */
    for (int turn = 0; turn < 250000; turn++)
        meet();
    wait_for_all(0);
    for (int turn = 0; turn < 1000; turn++)
        (void)clock();
    wait_for_all(1);
    SHOW(clock());
}

/* The last record of a burst must arrive although the leader makes no further call. */
static void burst(void)
{
    for (int turn = 0; turn < 20000; turn++)
        (void)clock();
    if (own_copy() == 3)
        REQUIRE(syscall(SYS_mkdirat, AT_FDCWD, "../arrived", 0700) == 0);
    while (syscall(SYS_faccessat, AT_FDCWD, "../arrived", F_OK) != 0)
        usleep(1000);
}

static void follower_meets(void)
{
    if (own_copy() == 3) {
        meet();
        pause();
    }
    (void)time(NULL);
    pause();
}

static void leader_meets(void)
{
    for (int turn = 0; turn < 20000; turn++)
        (void)clock();
    if (own_copy() == 3)
        (void)time(NULL);
    meet();
    pause();
}

/* As a client does in a wait that never ends, but with shorter seconds. */
static void *meet_for_ever(void *unused)
{
    void (*stall)(void) = (void (*)(void))function_named("yoke_copy_stall");
    meet();
    for (;; usleep(1000))
        stall();
    return unused;
}

static void meet_on_a_thread(void)
{
    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, meet_for_ever, NULL) == 0);
    pthread_join(thread, NULL);
}

static void leaders_thread_meets(void)
{
    if (own_copy() == 3)
        (void)time(NULL);
    meet_on_a_thread();
}

static void followers_thread_meets(void)
{
    (void)time(NULL);
    while (own_copy() == 1)
        (void)time(NULL);
    meet_on_a_thread();
}

static void other_call(void)
{
    SHOW(own_copy() == 3 ? time(NULL) : clock());
}

static void other_path(void)
{
    SHOW(open(own_copy() == 3 ? "b\n" : "a", O_RDONLY));
}

static void other_size(void)
{
    char bytes[2];
    SHOW(read(STDIN_FILENO, bytes, own_copy() == 3 ? 1 : 2));
}

static void one_more(void)
{
    if (own_copy() == 3)
        SHOW(clock());
}

static void other_status(void)
{
    _exit(own_copy() == 3);
}

static void leader_dies(void)
{
    if (own_copy() == 1)
        raise(SIGKILL);
    SHOW(clock());
}

const struct scene process_scenes[] = {
    {"key", key},
    {"lineage", lineage},
    {"threads", threads},
    {"thread_creates", thread_creates},
    {"thread_reads", thread_reads},
    {"network", network},
    {"client", client},
    {"meetings", meetings},
    {"burst", burst},
    {"follower_meets", follower_meets},
    {"leader_meets", leader_meets},
    {"leaders_thread_meets", leaders_thread_meets},
    {"followers_thread_meets", followers_thread_meets},
    {"other_call", other_call},
    {"other_path", other_path},
    {"other_size", other_size},
    {"one_more", one_more},
    {"other_status", other_status},
    {"leader_dies", leader_dies},
    {0},
};
