#include "base/alloc.h"
#include "base/clock.h"
#include "net/caller.h"
#include "net/connect.h"
#include "net/listener.h"

#include <assert.h>
#include <errno.h>
#include <string.h>

enum {
    DEFAULT_HANDSHAKE_MS = 10000,
    /* At a full door a caller has this long before a newcomer takes its place: enough for an honest
     * one in a crowd, and too little for silent ones to keep others out. */
    GRACE_MS = 250,
    /* How long the listener is left alone when the process is out of descriptors or memory. */
    PAUSE_MS = 50,
};

enum { ENTRY_INTERRUPT, ENTRY_LISTENER, ENTRY_FIRST_CALLER };

struct yk_door {
    int listener;
    struct yk_door_rules rules;
    size_t max_callers;
    int handshake_ms;
    uint64_t paused_until;
    struct yk_caller *callers; /* oldest first */
    size_t caller_count, caller_capacity;
    struct pollfd *entries;
    size_t entry_capacity;
};

static uint64_t after_ms(uint64_t time, int ms)
{
    return time + (uint64_t)ms * 1000000;
}

static void remove_caller(struct yk_door *door, size_t index)
{
    yk_caller_close(&door->callers[index]);
    door->caller_count--;
    memmove(&door->callers[index], &door->callers[index + 1],
            (door->caller_count - index) * sizeof *door->callers);
}

/* The time from which another caller can be let in. */
static uint64_t next_admission(const struct yk_door *door)
{
    if (door->caller_count < door->max_callers)
        return door->paused_until;
    return YK_MAX(door->paused_until, after_ms(door->callers[0].since, GRACE_MS));
}

static void relieve_shortage(struct yk_door *door, uint64_t now)
{
    if (door->caller_count && now >= after_ms(door->callers[0].since, GRACE_MS))
        remove_caller(door, 0);
    else
        door->paused_until = after_ms(now, PAUSE_MS);
}

/* Admits one, so that a flood of new callers cannot keep the door from those that it has. */
static void admit_caller(struct yk_door *door)
{
    uint64_t now = yk_clock_now();
    int socket = accept4(door->listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (socket < 0) {
        if (errno == EMFILE || errno == ENFILE || errno == ENOBUFS || errno == ENOMEM)
            relieve_shortage(door, now);
        return;
    }
    if (door->rules.is_local && !yk_socket_peer_is_this_user(socket)) {
        yk_socket_close(socket);
        return;
    }
    if (door->caller_count >= door->max_callers)
        remove_caller(door, 0);
    door->callers = yk_grow(door->callers, &door->caller_capacity, door->caller_count + 1,
                            sizeof *door->callers);
    door->callers[door->caller_count++] = (struct yk_caller){.socket = socket, .since = now};
}

/* Returns poll's result, with the entries filled. */
static int sleep_at_door(struct yk_door *door, int interrupt)
{
    size_t count = ENTRY_FIRST_CALLER + door->caller_count;
    door->entries = yk_grow(door->entries, &door->entry_capacity, count, sizeof *door->entries);

    uint64_t admission = next_admission(door);
    bool admits = admission <= yk_clock_now();
    uint64_t wake = admits ? UINT64_MAX : admission;
    if (door->caller_count)
        wake = YK_MIN(wake, after_ms(door->callers[0].since, door->handshake_ms));

    door->entries[ENTRY_INTERRUPT] = (struct pollfd){interrupt, POLLIN, 0};
    door->entries[ENTRY_LISTENER] = (struct pollfd){admits ? door->listener : -1, POLLIN, 0};
    for (size_t i = 0; i < door->caller_count; i++)
        door->entries[ENTRY_FIRST_CALLER + i] =
            (struct pollfd){door->callers[i].socket, yk_caller_events(&door->callers[i]), 0};
    return poll(door->entries, count, wake == UINT64_MAX ? -1 : yk_socket_ms_until(wake));
}

/* Serves the callers that poll found ready, up to the first that comes through. */
static bool serve_callers(struct yk_door *door, struct yk_arrival *arrival)
{
    const struct pollfd *entry = &door->entries[ENTRY_FIRST_CALLER];
    uint64_t now = yk_clock_now();
    for (size_t i = 0; i < door->caller_count; entry++) {
        struct yk_caller *caller = &door->callers[i];
        enum yk_caller_outcome outcome =
            entry->revents ? yk_caller_serve(caller, &door->rules, arrival) : YK_CALLER_PENDING;
        if (outcome == YK_CALLER_PENDING && now < after_ms(caller->since, door->handshake_ms))
            i++;
        else
            remove_caller(door, i);
        if (outcome == YK_CALLER_ARRIVED)
            return true;
    }
    return false;
}

yk_status yk_door_wait(struct yk_door *door, int interrupt, struct yk_arrival *arrival,
                       bool *arrived)
{
    for (;;) {
        if (sleep_at_door(door, interrupt) < 0) {
            if (errno == EINTR)
                continue;
            return YK_ERR_SYSTEM;
        }
        bool is_interrupted = door->entries[ENTRY_INTERRUPT].revents != 0;
        if (is_interrupted || serve_callers(door, arrival)) {
            *arrived = !is_interrupted;
            return YK_OK;
        }
        if (door->entries[ENTRY_LISTENER].revents)
            admit_caller(door);
    }
}

yk_status yk_door_open(struct yk_address *address, const struct yk_key *key, bool encrypted_only,
                       struct yk_door **door, struct yk_error *error)
{
    if (!address->is_local && !key)
        return YK_FAIL(error, YK_ERR_INVALID,
                       "a node on the network needs a key; make one with 'yoke keygen FILE', and "
                       "give --key FILE");
    int listener;
    yk_status status = yk_listener_open(address, &listener, error);
    if (status != YK_OK)
        return status;

    struct yk_door *made = yk_alloc(sizeof *made);
    made->listener = listener;
    made->rules.is_local = address->is_local;
    made->rules.encrypted_only = encrypted_only;
    if (key)
        made->rules.key = *key;
    yk_door_limit(made, YK_DOOR_USUAL_CALLERS, DEFAULT_HANDSHAKE_MS);
    *door = made;
    return YK_OK;
}

void yk_door_limit(struct yk_door *door, size_t max_callers, int handshake_ms)
{
    assert(max_callers > 0 && handshake_ms > 0);
    door->max_callers = max_callers;
    door->handshake_ms = handshake_ms;
}

void yk_door_ask_for_room(struct yk_door *door,
                          bool (*has_room)(void *owner, const struct yk_greeting *greeting),
                          void *owner)
{
    door->rules.has_room = has_room;
    door->rules.owner = owner;
}

void yk_door_close(struct yk_door *door)
{
    for (size_t i = 0; i < door->caller_count; i++)
        yk_caller_close(&door->callers[i]);
    yk_socket_close(door->listener);
    explicit_bzero(&door->rules, sizeof door->rules);
    free(door->callers);
    free(door->entries);
    free(door);
}
