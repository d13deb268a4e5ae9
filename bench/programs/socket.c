/* What a bare TCP connection over loopback can do. Usage: yoke-bench-socket [--quick] ROW... */
#include "clock.h"
#include "fail.h"
#include "programs/echo.h"
#include "programs/timing.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sched.h>
#include <stdbool.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

struct end {
    int socket;
    uint8_t *message;
};

/* Tells the far end about the trips that follow. */
struct batch {
    size_t size;
    unsigned trips;
    int flags; /* for recv */
};

static int check_call(int result, const char *what)
{
    if (result < 0)
        fail(EXIT_FAILURE, "cannot %s: %s", what, strerror(errno));
    return result;
}

static void connect_pair(int sockets[2])
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    struct sockaddr *name = (struct sockaddr *)&address;
    socklen_t length = sizeof address;
    int listener = check_call(socket(AF_INET, SOCK_STREAM, 0), "make a socket"), on = 1;
    check_call(bind(listener, name, length), "bind to loopback");
    check_call(listen(listener, 1), "listen");
    check_call(getsockname(listener, name, &length), "learn the port");
    sockets[0] = check_call(socket(AF_INET, SOCK_STREAM, 0), "make a socket");
    check_call(connect(sockets[0], name, length), "connect");
    sockets[1] = check_call(accept(listener, NULL, NULL), "accept");
    close(listener);
    for (int i = 0; i < 2; i++)
        check_call(setsockopt(sockets[i], IPPROTO_TCP, TCP_NODELAY, &on, sizeof on), "set NODELAY");
}

static void send_all(int socket, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size;)
        done += (size_t)check_call(
            (int)send(socket, (const char *)bytes + done, size - done, MSG_NOSIGNAL), "send");
}

static void receive_all(int socket, void *bytes, size_t size, int flags)
{
    for (size_t done = 0; done < size;) {
        int got = (int)recv(socket, (char *)bytes + done, size - done, flags);
        if (got == 0)
            fail(EXIT_FAILURE, "the other end of the socket has gone");
        if (got < 0 && errno == EAGAIN)
            sched_yield(); /* the other end may be waiting for this very core */
        else
            done += (size_t)check_call(got, "receive");
    }
}

static void answer_batches(const struct end *end)
{
    struct batch batch;
    do {
        receive_all(end->socket, &batch, sizeof batch, 0);
        for (unsigned i = 0; i < batch.trips; i++) {
            receive_all(end->socket, end->message, batch.size, batch.flags);
            echo_answer(end->message);
            send_all(end->socket, end->message, batch.size);
        }
    } while (batch.trips > 0);
}

static double run_batch(const struct end *end, struct batch batch)
{
    echo_fill(end->message, batch.size);
    send_all(end->socket, &batch, sizeof batch);
    double start = clock_now();
    for (unsigned i = 0; i < batch.trips; i++) {
        send_all(end->socket, end->message, batch.size);
        receive_all(end->socket, end->message, batch.size, batch.flags);
    }
    double seconds = clock_now() - start;
    echo_check(end->message, batch.size, batch.trips);
    return seconds;
}

static double round_trip(void *end, unsigned count)
{
    return run_batch(end, (struct batch){SMALL_MESSAGE, count, 0});
}

static double spin_round_trip(void *end, unsigned count)
{
    return run_batch(end, (struct batch){SMALL_MESSAGE, count, MSG_DONTWAIT});
}

static double ping_pong(void *end, unsigned count)
{
    return run_batch(end, (struct batch){BULK_SIZE, count, 0});
}

int main(int argc, char **argv)
{
    static const struct measurement rows[] = {
        {"round-trip", round_trip, 0},
        {"spin-round-trip", spin_round_trip, 0},
        {"ping-pong", ping_pong, 2 * BULK_SIZE},
    };
    int sockets[2];
    connect_pair(sockets);
    pid_t far_end = check_call(fork(), "fork");
    bool is_far = far_end == 0;
    struct end end = {sockets[is_far], allocate_or_fail(BULK_SIZE)};
    close(sockets[!is_far]);
    if (is_far) {
        answer_batches(&end);
    } else {
        timing_run(argc, argv, rows, sizeof rows / sizeof *rows, &end);
        run_batch(&end, (struct batch){0});
        waitpid(far_end, NULL, 0);
    }
    free(end.message);
    return 0;
}
