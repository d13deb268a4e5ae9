/* The promise that confirmed copies outlive a node, stated byte by byte and without the directory.
 */
#include "sim/session.h"

#include <inttypes.h>

typedef bool visitor(struct sim_survival *byte, const struct sim_command *command,
                     enum yk_access access, uint32_t memories);

/* Returns whether every visit returned true. */
static bool visit_bytes(const struct sim_command *command, visitor *visit, uint32_t memories)
{
    bool all = true;
    for (uint32_t i = 0; i < command->command.record.use_count; i++) {
        const struct yk_use *use = &command->uses[i];
        for (uint64_t row = 0; row < yk_region_row_count(&use->region); row++) {
            struct sim_survival *bytes =
                command->buffers[i]->survival + sim_row_start(&use->region, row);
            for (uint64_t at = 0; at < use->region.width; at++)
                all &= visit(&bytes[at], command, use->access, memories);
        }
    }
    return all;
}

static bool survives(struct sim_survival *byte, const struct sim_command *command,
                     enum yk_access access, uint32_t living)
{
    (void)command;
    return access == YK_ACCESS_OVERWRITE || byte->changed_by == 0 ||
           ((byte->confirmed & living) && byte->risky_users == 0);
}

static bool change(struct sim_survival *byte, const struct sim_command *command,
                   enum yk_access access, uint32_t none)
{
    if (access != YK_ACCESS_READ)
        *byte = (struct sim_survival){command->command.record.number, none, byte->risky_users};
    return true;
}

static bool count_risk(struct sim_survival *byte, const struct sim_command *command,
                       enum yk_access access, uint32_t change_of_count)
{
    (void)access;
    byte->risky_users += command->is_risky ? change_of_count : 0;
    return true;
}

static bool confirm(struct sim_survival *byte, const struct sim_command *command,
                    enum yk_access access, uint32_t memory)
{
    (void)access;
    if (byte->changed_by <= command->command.record.number)
        byte->confirmed |= memory;
    return true;
}

static bool is_judged(const struct sim_session *session, const struct sim_command *command)
{
    return session->settings.loses_nodes && command->queue && !command->is_cancelled;
}

void sim_survival_note_sealing(struct sim_session *session, struct sim_command *command)
{
    if (!is_judged(session, command))
        return;
    uint32_t living = SIM_HOST_BIT;
    for (uint32_t node = 1; node <= session->settings.node_count; node++)
        if (session->nodes[node].process.exchange)
            living |= sim_bits_of_node(node);
    if (session->deaths == session->noticed_deaths && !session->settings.fault_rarity &&
        command->command.status == YK_OK && command->wait_count == 0 &&
        visit_bytes(command, survives, living))
        command->safe_with_deaths = session->deaths;
    command->is_risky = session->noticed_deaths > 0 && command->safe_with_deaths == 0;
    visit_bytes(command, count_risk, 1);
    visit_bytes(command, change, 0);
}

void sim_survival_note_end(const struct sim_session *session, const struct sim_command *command)
{
    const struct yk_record *record = &command->command.record;
    if (!is_judged(session, command))
        return;
    bool is_safe = command->safe_with_deaths > 0 && command->safe_with_deaths == session->deaths;
    if (is_safe && command->command.status != YK_OK)
        sim_fail("record %" PRIu64 " fails although its bytes survive", record->number);
    sim_reach.survivors += is_safe;
    visit_bytes(command, count_risk, -1u);
    /* A read leaves no copy behind. */
    if (command->command.status == YK_OK && record->kind != YK_RECORD_READ)
        visit_bytes(command, confirm,
                    record->kind == YK_RECORD_TOUCH ? SIM_HOST_BIT : sim_bit_of(record->where));
}
