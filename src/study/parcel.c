#include "study/parcel.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "study/inquiry.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <sys/socket.h>

int yk_parcel_ms_until(uint64_t deadline)
{
    uint64_t now = yk_clock_now();
    return now >= deadline ? 0 : (int)YK_MIN((deadline - now) / 1000000 + 1, INT_MAX);
}

static bool move(int socket, short way, uint8_t *bytes, size_t size, uint64_t deadline)
{
    while (size > 0) {
        ssize_t count = way == POLLOUT ? send(socket, bytes, size, MSG_DONTWAIT | MSG_NOSIGNAL)
                                       : recv(socket, bytes, size, MSG_DONTWAIT);
        if (count > 0) {
            bytes += count;
            size -= (size_t)count;
        } else if (count == 0 || (errno != EAGAIN && errno != EINTR) ||
                   poll(&(struct pollfd){socket, way, 0}, 1, yk_parcel_ms_until(deadline)) == 0) {
            return false;
        }
    }
    return true;
}

bool yk_parcel_send(int socket, struct yk_span message, uint64_t deadline)
{
    uint64_t size = message.size;
    return move(socket, POLLOUT, (uint8_t *)&size, sizeof size, deadline) &&
           move(socket, POLLOUT, (uint8_t *)message.data, message.size, deadline);
}

bool yk_parcel_receive(int socket, struct yk_arena *arena, struct yk_span *message,
                       uint64_t deadline)
{
    uint64_t size = 0;
    if (!move(socket, POLLIN, (uint8_t *)&size, sizeof size, deadline) ||
        size > YK_INQUIRY_MAX_BYTES)
        return false;
    uint8_t *bytes = yk_arena_take(arena, size, 1);
    *message = (struct yk_span){bytes, size};
    return move(socket, POLLIN, bytes, size, deadline);
}
