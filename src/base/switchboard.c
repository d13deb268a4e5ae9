#include "base/switchboard.h"

#include "base/cluster.h"

#include <errno.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

bool yk_copy_identify(struct yk_copy_identity *identity)
{
    const char *text = getenv(YK_VARIABLE_COPY);
    uint32_t numbers[3];
    for (size_t i = 0; text && i < 3; i++) {
        char *end;
        unsigned long number = strtoul(text, &end, 10);
        numbers[i] = (uint32_t)number;
        text = *end == ',' && number >= 1 && number <= YK_MAX_NODES ? end + 1 : NULL;
    }
    if (!text || !*text || strlen(text) >= sizeof identity->job || numbers[0] > numbers[1] ||
        numbers[2] > numbers[1])
        return false;
    identity->copies = (struct yk_copies){numbers[0], numbers[1], numbers[2]};
    memcpy(identity->job, text, strlen(text) + 1);
    return true;
}

void yk_copy_export(const struct yk_copy_identity *identity)
{
    const struct yk_copies *copies = &identity->copies;
    char text[3 * sizeof "4294967295" + sizeof identity->job];
    snprintf(text, sizeof text, "%u,%u,%u,%s", copies->self, copies->count, copies->leader,
             identity->job);
    setenv(YK_VARIABLE_COPY, text, 1);
}

void yk_switchboard_name(const struct yk_copy_identity *identity, char *name, unsigned size)
{
    snprintf(name, size, "%s-s%u", identity->job, identity->copies.self);
}

void yk_copy_door_name(const struct yk_copy_identity *identity, char *name, unsigned size)
{
    snprintf(name, size, "%s-d%u", identity->job, identity->copies.self);
}

static bool is_this_users(int line)
{
    struct ucred peer;
    socklen_t size = sizeof peer;
    errno = EACCES;
    return getsockopt(line, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.uid == geteuid();
}

int yk_switchboard_call(const struct yk_copy_identity *identity,
                        const struct yk_switchboard_call *call)
{
    struct sockaddr_un name = {.sun_family = AF_UNIX};
    yk_switchboard_name(identity, name.sun_path + 1, sizeof name.sun_path - 1);
    size_t size = offsetof(struct sockaddr_un, sun_path) + 1 + strlen(name.sun_path + 1);
    int line = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (line < 0)
        return -1;
    if (TEMP_FAILURE_RETRY(connect(line, (struct sockaddr *)&name, (socklen_t)size)) == 0 &&
        is_this_users(line) && send(line, call, sizeof *call, MSG_NOSIGNAL) == sizeof *call)
        return line;
    int cause = errno;
    close(line);
    errno = cause;
    return -1;
}

void yk_switchboard_stop_job(const struct yk_copy_identity *identity, const char *format, ...)
{
    char text[YK_MAX_VERDICT_BYTES];
    va_list values;
    va_start(values, format);
    vsnprintf(text, sizeof text, format, values);
    va_end(values);
    int line =
        yk_switchboard_call(identity, &(struct yk_switchboard_call){.kind = YK_CALL_VERDICT});
    if (line < 0)
        return;
    (void)send(line, text, strlen(text), MSG_NOSIGNAL);
    shutdown(line, SHUT_WR);
    (void)TEMP_FAILURE_RETRY(recv(line, text, 1, 0));
    close(line);
}
