#include "cli/probe.h"

#include "base/alloc.h"
#include "base/process.h"
#include "net/connect.h"

#include <pthread.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { TIMEOUT_MS = 5000, STACK_SIZE = 512 * 1024 };

struct probe {
    struct yk_address address;
    struct yk_greeting greeting;
    const struct yk_key *key;
    struct yk_error *error;
    pthread_t thread;
    bool has_thread;
};

static void *ask(void *argument)
{
    const struct probe *probe = argument;
    struct yk_link *link;
    if (yk_link_dial(&probe->address, probe->key, &probe->greeting, TIMEOUT_MS, &link,
                     probe->error) == YK_OK)
        _exit(EXIT_SUCCESS);
    return NULL;
}

static _Noreturn void ask_all(struct probe *probes, size_t count)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    for (struct probe *probe = probes; probe < probes + count; probe++) {
        probe->has_thread = pthread_create(&probe->thread, &attributes, ask, probe) == 0;
        if (!probe->has_thread)
            ask(probe);
    }
    for (size_t i = 0; i < count; i++)
        if (probes[i].has_thread)
            pthread_join(probes[i].thread, NULL);
    _exit(EXIT_FAILURE);
}

/* The threads live in a child, so that the first answer can end the wait for the others and this
 * process keeps the one thread that its later forks need. */
static yk_status ask_in_child(struct probe *probes, size_t count, struct yk_error *error)
{
    struct yk_error *first =
        mmap(NULL, sizeof *first, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (first == MAP_FAILED)
        return YK_FAIL(error, YK_ERR_NO_MEMORY, "out of memory; end some programs");
    yk_error_set(first, "the check of the nodes was cut short; try again");
    probes[0].error = first;
    pid_t child;
    yk_status status = yk_process_fork(SIGKILL, &child, error);
    if (status == YK_OK && child == 0)
        ask_all(probes, count);
    int fate;
    if (status == YK_OK && (waitpid(child, &fate, 0) != child || fate != 0))
        status = count == 1 ? YK_FAIL(error, YK_ERR_LINK, "%s", first->text)
                            : YK_FAIL(error, YK_ERR_LINK, "none of the %zu nodes can be used: %s",
                                      count, first->text);
    munmap(first, sizeof *first);
    return status;
}

yk_status yk_probe_nodes(const struct yk_options *options, struct yk_error *error)
{
    struct probe *probes = yk_alloc_array(options->node_count, sizeof *probes);
    struct yk_key key;
    bool needs_key = false;
    yk_status status = YK_OK;
    for (size_t i = 0; status == YK_OK && i < options->node_count; i++) {
        status = yk_address_parse(options->nodes[i], &probes[i].address, error);
        probes[i].greeting = (struct yk_greeting){.to = (uint32_t)i + 1,
                                                  .channel = YK_CHANNEL_PROBE,
                                                  .transport = yk_options_transport_of(options, i)};
        probes[i].key = probes[i].address.is_local ? NULL : &key;
        needs_key |= !probes[i].address.is_local;
    }
    if (status == YK_OK && needs_key)
        status = yk_key_load(options->key, &key, error);
    if (status == YK_OK)
        status = ask_in_child(probes, options->node_count, error);
    free(probes);
    return status;
}
