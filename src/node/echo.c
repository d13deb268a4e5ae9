#include "node/echo.h"

#include "base/thread.h"
#include "net/sleep.h"
#include "net/socket.h"

#include <stdlib.h>
#include <unistd.h>

enum {
    /* The client gives up after one timeout, or after two if the network came back meanwhile. */
    TIMEOUTS_OF_PATIENCE = 3,
    /* TCP may not try again any sooner. */
    LEAST_PATIENCE_MS = 5000,
    /* For the worker to find its control link closed, and to end in good order. */
    GRACE_MS = 1000,
};

static yk_status send_back(struct yk_link *link, bool *owes, bool *drained)
{
    uint8_t bytes[16] = {0};
    size_t count = 0;
    yk_status status = link->ops->read(link, bytes, sizeof bytes, &count);
    *owes |= count > 0;
    if (status == YK_OK && *owes) {
        status = link->ops->write(link, bytes, 1, &count);
        *owes = count == 0;
    }
    return status == YK_OK ? link->ops->flush(link, drained) : status;
}

static void *echo(void *argument)
{
    struct yk_link *link = argument;
    struct yk_sleep sleep = {0};
    for (bool owes = false, drained = true; send_back(link, &owes, &drained) == YK_OK;) {
        if (yk_sleep_add_link(&sleep, link, owes || !drained ? POLLIN | POLLOUT : POLLIN))
            yk_sleep_wait(&sleep, -1);
        yk_sleep_end(&sleep);
    }
    poll(NULL, 0, GRACE_MS);
    _exit(EXIT_SUCCESS);
}

/* Only the client's kernel has to answer, so a client that is paused is no fault. */
bool yk_echo_start(struct yk_link *link, uint32_t timeout_ms)
{
    if (link->socket && timeout_ms > 0)
        yk_socket_limit_silence(*link->socket,
                                LEAST_PATIENCE_MS + (uint64_t)timeout_ms * TIMEOUTS_OF_PATIENCE);
    return yk_thread_start(echo, link, "yoke-echo");
}
