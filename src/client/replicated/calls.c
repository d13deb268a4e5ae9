/* The program's calls in a copy: who may make them, what they add to the trail, which of them are
 * dropped, and the rounds that they need. */
#include "client/replicated/replicated.h"

#include "base/tally.h"

enum { CALLBACK_PATIENCE_NS = 1000 * 1000 * 1000 };

struct postponed {
    struct yk_list_node in_copy;
    uint64_t callback; /* the count of those that have run, once it has */
    void (*act)(void *object);
    void *object;
};

/* Threads may take turns. If they race all the same, the trails will differ. */
bool yk_replicated_admits(struct yk_client *client, struct yk_label label)
{
    struct yk_replicated *self = client->replicated;
    if (!pthread_equal(self->thread, pthread_self()) && !client->is_cut_off) {
        bool is_callback = yk_callbacks_are_calling(client);
        if (is_callback || self->is_in_round)
            yk_verdict_on_thread(client, label, is_callback);
        self->thread = pthread_self();
        self->thread_changes++;
    }
    return !client->is_cut_off;
}

void yk_replicated_plan(struct yk_client *client)
{
    if (client->log.gate.released_count == 0 || client->is_cut_off)
        return;
    yk_log_advance(&client->log);
    yk_jobs_advance(client);
}

static struct yk_label label_of(const struct yk_job *job)
{
    static const uint16_t CALLS[] = {[YK_RECORD_DECLARE] = YK_CALL_CREATE,
                                     [YK_RECORD_FORGET] = YK_CALL_RELEASE,
                                     [YK_RECORD_RECLAIM] = YK_CALL_RECLAIM,
                                     [YK_RECORD_DETACH] = YK_CALL_DETACH};
    const struct yk_record *record = &job->command.record;
    uint16_t call = record->flags & YK_ATTACHES ? YK_CALL_ATTACH : CALLS[record->kind];
    return call ? (struct yk_label){.call = call} : job->label;
}

void yk_replicated_seal(struct yk_client *client, const struct yk_job *job)
{
    const struct yk_command *command = &job->command;
    if (job->is_private) /* it is on the trail already, as the copies that drop it have it */
        return;
    uint64_t hash =
        yk_mix_record(yk_mix(command->role, (uint32_t)command->status), &command->record);
    for (uint32_t i = 0; i < command->edge_count; i++)
        if (command->edges[i].from)
            hash = yk_mix(hash, command->edges[i].from->record.number);
    yk_trail_add(&client->replicated->trail, label_of(job),
                 yk_host_memory_mix_upload(client, job, hash));
}

/* What the log is waiting for, or else the next thing that can happen. */
static struct yk_goal goal_of_held_log(const struct yk_replicated *self, enum yk_call call)
{
    const struct yk_command *oldest = yk_ledger_oldest(&self->ledger);
    uint64_t number = self->blocker ? self->blocker : oldest ? oldest->record.number : 0;
    return (struct yk_goal){call, number, number == 0};
}

void yk_replicated_catch_up(struct yk_client *client)
{
    const struct yk_replicated *self = client->replicated;
    while (client->log.gate.released_count > (self->blocker ? 0 : YK_WINDOW))
        if (!yk_round_hold(client, goal_of_held_log(self, YK_CALL_CATCH_UP)))
            return;
    if (self->ledger.is_due)
        yk_round_hold(client, (struct yk_goal){YK_CALL_CATCH_UP, self->ledger.mark, false});
}

/* Callbacks that were left with parked commands get what yk_client_prepare_to_listen gives. */
void yk_replicated_follow_user_event(struct yk_client *client)
{
    struct yk_replicated *self = client->replicated;
    yk_replicated_plan(client);
    yk_replicated_catch_up(client);
    while (client->progress.listeners > 0) {
        bool is_held = client->log.gate.released_count > 0;
        struct yk_goal all = {YK_CALL_SET_EVENT, client->log.last_number, false};
        if (!yk_round_hold(client, is_held ? goal_of_held_log(self, all.call) : all) || !is_held)
            return;
    }
}

/* Holds one round towards it, after which the command may be gone. */
bool yk_replicated_wait_for_command(struct yk_client *client, const struct yk_command *command,
                                    enum yk_call call)
{
    if (!yk_replicated_admits(client, (struct yk_label){.call = (uint16_t)call}))
        return false;
    yk_replicated_plan(client);
    if (command->state == YK_COMMAND_PLANNED)
        return yk_round_hold(client, (struct yk_goal){call, command->record.number, false});
    if (command->state == YK_COMMAND_RELEASED)
        return yk_round_hold(client, goal_of_held_log(client->replicated, call));
    yk_verdict_stop(client, "the program waits for a user event, which only another thread or a "
                            "callback could set, and --replicate cannot order their calls; set the "
                            "event first, or run without --replicate");
    return false;
}

bool yk_client_is_out_of_step(const struct yk_client *client)
{
    return client->replicated && yk_callbacks_are_calling(client);
}

bool yk_client_has_stray_callbacks(const struct yk_client *client)
{
    return client->replicated &&
           client->replicated->callbacks_run < client->callbacks.deferred_count;
}

bool yk_client_postpone(struct yk_client *client, void (*act)(void *object), void *object)
{
    if (!yk_client_is_out_of_step(client))
        return false;
    struct postponed *postponed = yk_alloc(sizeof *postponed);
    *postponed = (struct postponed){
        .callback = client->callbacks.ran_count + 1, .act = act, .object = object};
    yk_list_append(&client->replicated->postponed, &postponed->in_copy);
    return true;
}

void yk_replicated_act_on_postponed(struct yk_client *client, uint64_t callbacks_run)
{
    struct yk_list *list = &client->replicated->postponed;
    client->replicated->callbacks_run = callbacks_run;
    while (list->first) {
        struct postponed *first = YK_CONTAINER_OF(list->first, struct postponed, in_copy);
        if (first->callback > callbacks_run)
            return;
        yk_list_pop(list);
        first->act(first->object);
        free(first);
    }
}

/* The release would take effect in a round that the program may never come to. */
static void refuse_late_release(struct yk_client *client)
{
    const struct yk_replicated *self = client->replicated;
    if (self->releasing_callback > client->callbacks.ran_count &&
        self->releasing_callback <= self->late_callbacks)
        yk_verdict_stop(client,
                        "a callback that takes over a second releases an object with a "
                        "destructor callback, and --replicate cannot order that; release it "
                        "from the program's own thread, or run without --replicate");
}

void yk_client_note_watched_release(struct yk_client *client)
{
    if (!yk_client_is_out_of_step(client))
        return;
    client->replicated->releasing_callback = client->callbacks.ran_count + 1;
    refuse_late_release(client);
}

bool yk_client_run_out(struct yk_client *client)
{
    struct yk_replicated *self = client->replicated;
    struct yk_goal goal = {.call = YK_CALL_RUN_OUT};
    if (!self || yk_callbacks_are_calling(client) ||
        !yk_replicated_admits(client, (struct yk_label){.call = YK_CALL_RUN_OUT}))
        return false;
    yk_replicated_plan(client);
    uint64_t callbacks_run = self->callbacks_run;
    bool has_commands = self->ledger.agreed < client->log.last_number;
    if (!has_commands && callbacks_run == client->callbacks.deferred_count)
        return false;
    yk_callbacks_await(client, CALLBACK_PATIENCE_NS);
    if (client->callbacks.ran_count < client->callbacks.deferred_count)
        self->late_callbacks = client->callbacks.deferred_count;
    refuse_late_release(client);
    goal.number = client->log.last_number;
    return yk_round_hold(client, goal) && (has_commands || self->callbacks_run > callbacks_run);
}

struct yk_ledger *yk_client_ledger(struct yk_client *client)
{
    return client->replicated ? &client->replicated->ledger : NULL;
}

struct yk_ledger *yk_client_ledger_for_dropping(struct yk_client *client)
{
    struct yk_replicated *self = client->replicated;
    if (!self || !self->may_drop || !yk_replicated_admits(client, (struct yk_label){0}))
        return NULL;
    yk_replicated_plan(client);
    return &self->ledger;
}

void yk_client_note_private(struct yk_client *client, struct yk_label label, uint64_t hash)
{
    yk_trail_add(&client->replicated->trail, label, hash);
}

void yk_client_count_dropped(struct yk_client *client, const struct yk_dropped *dropped)
{
    if (client->tally && dropped->tally_kernel) {
        yk_tally_launch(client->tally, dropped->tally_kernel, false, NULL);
        yk_tally_chunk(client->tally, dropped->to);
    } else if (client->tally && dropped->bytes > 0) {
        yk_tally_transfer(client->tally, dropped->from, dropped->to, dropped->bytes);
    }
    if (client->replicated->ledger.is_due)
        yk_replicated_catch_up(client);
}
