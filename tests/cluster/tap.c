/* Usage: tap PORT NAME
 * A proxy on loopback that records. It prints its own port, passes each connection on to PORT, and
 * writes what goes each way to a file of its own, NAME.N.up or NAME.N.down. */
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

static struct sockaddr_in on_loopback(uint16_t port)
{
    return (struct sockaddr_in){
        .sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

/* In a child, until either end closes. */
static void pass_on(int from, int to, const char *name, unsigned number, const char *way)
{
    if (fork() != 0)
        return;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setsockopt(to, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    char path[256], bytes[1 << 16];
    snprintf(path, sizeof path, "%s.%u.%s", name, number, way);
    FILE *record = fopen(path, "w");
    for (ssize_t size; record && (size = read(from, bytes, sizeof bytes)) > 0;)
        if (fwrite(bytes, (size_t)size, 1, record) != 1 || fflush(record) != 0 ||
            send(to, bytes, (size_t)size, MSG_NOSIGNAL) != size)
            break;
    shutdown(to, SHUT_RDWR);
    _exit(EXIT_SUCCESS);
}

int main(int count, char **arguments)
{
    struct sockaddr_in self = on_loopback(0);
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    if (count != 3 || bind(listener, (struct sockaddr *)&self, sizeof self) != 0 ||
        listen(listener, SOMAXCONN) != 0 ||
        getsockname(listener, (struct sockaddr *)&self, &(socklen_t){sizeof self}) != 0)
        return EXIT_FAILURE;
    printf("%u\n", ntohs(self.sin_port));
    fflush(stdout);
    signal(SIGCHLD, SIG_IGN);
    struct sockaddr_in target = on_loopback((uint16_t)strtoul(arguments[1], NULL, 10));
    for (unsigned number = 0;; number++) {
        int caller = accept(listener, NULL, NULL), node = socket(AF_INET, SOCK_STREAM, 0);
        if (caller < 0 || connect(node, (struct sockaddr *)&target, sizeof target) != 0)
            return EXIT_FAILURE;
        pass_on(caller, node, arguments[2], number, "up");
        pass_on(node, caller, arguments[2], number, "down");
        close(caller);
        close(node);
    }
}
