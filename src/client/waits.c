/* What the program waits for. A central client hears of it by itself, and a copy in rounds. */
#include "client/replicated/replicated.h"

#include "base/clock.h"

struct finish {
    const struct yk_order *order;
    uint64_t sequence;
};

uint64_t yk_waits_now(const struct yk_client *client)
{
    return client->replicated ? client->replicated->now : yk_clock_now();
}

uint64_t yk_client_read_clock(struct yk_client *client)
{
    if (client->replicated)
        yk_client_poll(client);
    return yk_waits_now(client);
}

/* A callback gets the answers of the latest round. */
void yk_client_poll(struct yk_client *client)
{
    if (!client->replicated)
        yk_progress_poll(client);
    else if (!yk_callbacks_are_calling(client))
        yk_round_hold(client, (struct yk_goal){.call = YK_CALL_POLL});
}

static bool job_has_ended(const void *job)
{
    return ((const struct yk_job *)job)->command.state == YK_COMMAND_ENDED;
}

bool yk_client_wait_for_job(struct yk_client *client, const struct yk_job *job)
{
    if (!client->replicated)
        return yk_progress_wait(client, job_has_ended, job);
    while (!job_has_ended(job))
        if (!yk_replicated_wait_for_command(client, &job->command, YK_CALL_WAIT))
            return false;
    return true;
}

void yk_client_prepare_to_listen(struct yk_client *client, const struct yk_job *job)
{
    if (client->replicated && job->command.state != YK_COMMAND_PARKED)
        yk_client_wait_for_job(client, job);
}

static bool has_finished(const void *subject)
{
    const struct finish *finish = subject;
    return yk_order_has_reached(finish->order, finish->sequence);
}

bool yk_client_finish(struct yk_client *client, const struct yk_order *order)
{
    struct finish finish = {order, order->last_sequence};
    if (!client->replicated)
        return yk_progress_wait(client, has_finished, &finish);
    while (!has_finished(&finish))
        if (!yk_replicated_wait_for_command(client, yk_order_last(order), YK_CALL_FINISH))
            return false;
    return true;
}

void yk_waits_for_answer(struct yk_client *client, bool (*has_come)(const void *),
                         const void *subject)
{
    if (!client->replicated)
        yk_progress_wait(client, has_come, subject);
    else if (!has_come(subject))
        yk_round_hold(client, (struct yk_goal){YK_CALL_AWAIT_ANSWER, 0, true});
}
