/* Runs the program's callbacks, never under the lock, so that they may call OpenCL. */
#include "client/state.h"

#include "base/clock.h"
#include "base/thread.h"

enum { PATIENCE_NS = 100 * 1000 * 1000 };

static void run(struct yk_list_node *node)
{
    struct yk_callback *callback = YK_CONTAINER_OF(node, struct yk_callback, in_list);
    callback->run(callback);
}

static void *run_deferred(void *argument)
{
    struct yk_client *client = argument;
    yk_client_lock(client);
    client->callbacks.thread = pthread_self();
    for (;;) {
        struct yk_list_node *node = yk_list_pop(&client->callbacks.deferred);
        if (!node) {
            pthread_cond_wait(&client->callbacks.bell, &client->progress.mutex);
            continue;
        }
        yk_client_unlock(client);
        run(node);
        yk_client_lock(client);
        client->callbacks.ran_count++;
        pthread_cond_broadcast(&client->callbacks.ran);
    }
    return NULL;
}

bool yk_callbacks_are_calling(const struct yk_client *client)
{
    return client->callbacks.has_thread && pthread_equal(client->callbacks.thread, pthread_self());
}

void yk_client_defer(struct yk_client *client, struct yk_callback *callback)
{
    struct yk_callbacks *callbacks = &client->callbacks;
    yk_list_append(callbacks->is_catching ? &callbacks->caught : &callbacks->deferred,
                   &callback->in_list);
    if (callbacks->is_catching || client->is_cut_off)
        return;
    callbacks->deferred_count++;
    if (!callbacks->has_thread)
        callbacks->has_thread = yk_thread_start(run_deferred, client, "yoke-callbacks");
    if (!callbacks->has_thread)
        yk_warn("cannot start a thread for callbacks; raise the limit on processes");
    pthread_cond_signal(&callbacks->bell);
}

/* A callback may be after a lock that the waiting thread holds, so the patience has an end. */
void yk_callbacks_await(struct yk_client *client, uint64_t patience_ns)
{
    struct yk_callbacks *callbacks = &client->callbacks;
    uint64_t due = callbacks->deferred_count;
    if (callbacks->ran_count >= due || callbacks->ran_count < callbacks->given_up_count ||
        yk_callbacks_are_calling(client) || client->is_cut_off)
        return;
    uint64_t then = yk_clock_now() + patience_ns;
    struct timespec deadline = {(time_t)(then / 1000000000u), (long)(then % 1000000000u)};
    while (callbacks->ran_count < due) {
        if (pthread_cond_clockwait(&callbacks->ran, &client->progress.mutex, CLOCK_MONOTONIC,
                                   &deadline) != 0) {
            callbacks->given_up_count = callbacks->ran_count + 1;
            return;
        }
    }
}

void yk_client_let_callbacks_run(struct yk_client *client)
{
    yk_callbacks_await(client, PATIENCE_NS);
}

void yk_client_catch_callbacks(struct yk_client *client)
{
    client->callbacks.is_catching = true;
}

void yk_client_unlock_and_run_caught(struct yk_client *client)
{
    struct yk_list caught = client->callbacks.caught;
    client->callbacks.caught = (struct yk_list){0};
    client->callbacks.is_catching = false;
    /* A release may have left something for the nodes. */
    if (!client->is_cut_off && client->progress.sleeper != YK_SLEEPER_NONE)
        yk_progress_note_work(client);
    yk_client_unlock(client);
    for (struct yk_list_node *node; (node = yk_list_pop(&caught));)
        run(node);
}
