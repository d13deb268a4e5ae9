#include "net/knock.h"

#include "net/socket.h"

static bool find_other_end(int socket, struct sockaddr_storage *address, socklen_t *size)
{
    *size = sizeof *address;
    return getpeername(socket, (struct sockaddr *)address, size) == 0;
}

int yk_knock_begin(const struct yk_link *link)
{
    struct sockaddr_storage address = {0};
    socklen_t size;
    if (!link->socket || !find_other_end(*link->socket, &address, &size))
        return -1;
    int knock = yk_socket_open(address.ss_family);
    if (knock >= 0)
        (void)connect(knock, (struct sockaddr *)&address, size);
    return knock;
}

bool yk_knock_is_answered(int knock)
{
    struct sockaddr_storage address;
    socklen_t size;
    return knock >= 0 && find_other_end(knock, &address, &size);
}
