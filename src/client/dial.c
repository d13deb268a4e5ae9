#include "client/dial.h"

#include "base/alloc.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/random.h>

enum {
    REMOTE_TIMEOUT_MS = 3500, /* time for TCP's third try */
    LOCAL_TIMEOUT_MS = 5000,  /* such a node is never down, but its machine may be busy */
    MAX_THREADS = 256,
};

struct dialling {
    const struct yk_options *options;
    struct yk_key key;
    struct yk_greeting greeting;
    struct yk_dialled *nodes;
    atomic_size_t next;
};

static void close_link(struct yk_link **link)
{
    if (*link)
        (*link)->ops->close(*link);
    *link = NULL;
}

static void dial_one(const struct dialling *dialling, size_t index)
{
    struct yk_dialled *node = &dialling->nodes[index];
    const struct yk_key *key = dialling->options->key ? &dialling->key : NULL;
    struct yk_greeting greeting = dialling->greeting;
    struct yk_address address;
    greeting.to = (uint32_t)index + 1;
    greeting.transport = yk_options_transport_of(dialling->options, index);
    if (yk_address_parse(dialling->options->nodes[index], &address, &node->error) != YK_OK)
        return;
    const struct {
        enum yk_channel channel;
        struct yk_link **link;
    } calls[] = {{YK_CHANNEL_CONTROL, &node->control},
                 {YK_CHANNEL_PULSE, &node->pulse},
                 {YK_CHANNEL_BULK, &node->bulk}};
    int timeout_ms = address.is_local ? LOCAL_TIMEOUT_MS : REMOTE_TIMEOUT_MS;
    for (size_t i = 0; i < YK_COUNT_OF(calls); i++) {
        greeting.channel = calls[i].channel;
        /* A job's ranks watch each other. */
        if (greeting.channel == YK_CHANNEL_PULSE &&
            dialling->options->transport == YK_TRANSPORT_MPI)
            continue;
        if (yk_link_dial(&address, key, &greeting, timeout_ms, calls[i].link, &node->error) !=
            YK_OK) {
            close_link(&node->control);
            close_link(&node->pulse);
            return;
        }
    }
}

static void *dial_the_rest(void *argument)
{
    struct dialling *dialling = argument;
    for (size_t index; (index = dialling->next++) < dialling->options->node_count;)
        dial_one(dialling, index);
    return NULL;
}

yk_status yk_dial_all(const struct yk_options *options, struct yk_dialled *nodes,
                      struct yk_error *error)
{
    struct dialling dialling = {.options = options, .nodes = nodes};
    uint8_t *session = dialling.greeting.session;
    if (getentropy(session, sizeof dialling.greeting.session) != 0)
        return YK_FAIL(error, YK_ERR_SYSTEM, "the system gives no random bytes; allow getrandom");
    yk_status status = options->key ? yk_key_load(options->key, &dialling.key, error) : YK_OK;
    if (status != YK_OK)
        return status;
    pthread_t threads[MAX_THREADS];
    size_t count = 0;
    while (count < MAX_THREADS && count + 1 < options->node_count &&
           pthread_create(&threads[count], NULL, dial_the_rest, &dialling) == 0)
        count++;
    dial_the_rest(&dialling);
    while (count > 0)
        pthread_join(threads[--count], NULL);
    explicit_bzero(&dialling.key, sizeof dialling.key);
    return YK_OK;
}
