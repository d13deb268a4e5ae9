#include "node/node.h"

#include "base/alloc.h"

#include <signal.h>
#include <string.h>
#include <sys/resource.h>

void yk_node_prepare_process(void)
{
    setenv(YK_VARIABLE_INSIDE_NODE, "1", 1);
    signal(SIGCHLD, SIG_DFL);
    /* A node must not end or stop because nobody reads its messages. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGTTOU, SIG_IGN);

    /* A worker holds links to and from every peer, which outgrows the usual soft limit. */
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = files.rlim_max;
        setrlimit(RLIMIT_NOFILE, &files);
    }
}

void yk_node_hide_drivers_from_hwloc(void)
{
    const char *chosen = getenv("HWLOC_COMPONENTS");
    if (chosen && strstr(chosen, "opencl"))
        return;
    char *components = yk_format("-opencl%s%s", chosen ? "," : "", chosen ? chosen : "");
    setenv("HWLOC_COMPONENTS", components, 1);
    free(components);
}
