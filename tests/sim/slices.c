/* Each node must get from its copy the very instructions that a central client would give it. Each
 * copy's host must do what the central host does, and every transfer must meet its other half. */
#include "sim/replicas.h"

#include <inttypes.h>
#include <string.h>

struct half {
    enum yk_operation operation;
    uint64_t bytes;
};

/* Engines are known by their node's number, or by their copy's with this added. */
enum { OF_COPY = 64 };

static void encode(struct yk_bytes *slice, const struct yk_instruction *instruction)
{
    struct yk_message message = {.type = YK_MESSAGE_INSTRUCTION, .instruction = *instruction};
    yk_message_encode(&message, slice);
}

/* A sum, so that a run counts the same in any pieces. It leaves out signals, which a copy may drop,
 * and sends, which only one copy makes. */
static uint64_t digest_of(const struct yk_instruction *instruction)
{
    uint64_t seed = yk_mix(instruction->record, instruction->operation);
    uint64_t sum = instruction->flags & YK_REPORTS ? yk_mix(instruction->record, 0) : 0;
    if (instruction->operation == YK_OP_SEND)
        return sum;
    for (uint32_t i = 0; i < instruction->use_count; i++) {
        const struct yk_use *use = &instruction->uses[i];
        uint64_t hash = yk_mix(yk_mix(seed, use->buffer), use->access);
        for (uint64_t row = 0; row < yk_region_row_count(&use->region); row++) {
            uint64_t start = sim_row_start(&use->region, row);
            sum += yk_mix(hash, start + use->region.width) - yk_mix(hash, start);
        }
    }
    return sum;
}

void sim_slices_take_central(void *owner, uint32_t node, const struct yk_instruction *instruction)
{
    struct sim_replica *central = owner;
    if (node == YK_HOST)
        central->host_digest += digest_of(instruction);
    else
        encode(&central->cluster->replicas[node].central_slice, instruction);
}

static void pair_up(struct sim_cluster *cluster, uint32_t engine, uint32_t peer,
                    const struct yk_instruction *transfer)
{
    bool sends = transfer->operation == YK_OP_SEND;
    uint64_t key =
        yk_mix(yk_mix(yk_mix(0, transfer->tag), sends ? engine : peer), sends ? peer : engine);
    struct half own = {transfer->operation,
                       transfer->use_count ? yk_region_bytes(&transfer->uses->region) : 0};
    struct half *other = yk_table_remove(&cluster->halves, key);
    if (!other)
        yk_table_insert(&cluster->halves, key, yk_duplicate(&own, sizeof own));
    else if (other->operation == own.operation || other->bytes != own.bytes)
        sim_fail("the halves of a transfer of record %" PRIu64 " differ", transfer->record);
    free(other);
}

static void take_of_host(struct sim_replica *copy, const struct yk_instruction *instruction)
{
    if (!yk_instruction_is_well_formed(instruction) || instruction->number <= copy->host_number)
        sim_fail("a host would refuse an instruction of record %" PRIu64, instruction->record);
    copy->host_number = instruction->number;
    copy->host_digest += digest_of(instruction);
    if (!sim_is_transfer(instruction))
        return;
    uint32_t peer = instruction->peer, engine = OF_COPY + copy->number, links[YK_MAX_NEIGHBOURS];
    bool is_in_tree = false;
    for (uint32_t i = yk_copies_neighbours(&copy->slicer.copies, links); i-- > 0;)
        is_in_tree |= links[i] == peer;
    if (!is_in_tree && peer != YK_HOST && peer != copy->number)
        sim_fail("copy %u has no link to copy %u", copy->number, peer);
    sim_reach.tree_transfers += is_in_tree;
    pair_up(copy->cluster, engine,
            peer == YK_HOST ? engine
            : is_in_tree    ? OF_COPY + peer
                            : peer,
            instruction);
}

void sim_slices_take_own(void *owner, uint32_t node, const struct yk_instruction *instruction)
{
    struct sim_replica *copy = owner;
    if (node == YK_HOST) {
        take_of_host(copy, instruction);
        return;
    }
    if (node != copy->number)
        sim_fail("copy %u instructs node %u", copy->number, node);
    encode(&copy->own_slice, instruction);
    if (sim_is_transfer(instruction))
        pair_up(copy->cluster, node,
                instruction->peer == YK_HOST ? OF_COPY + node : instruction->peer, instruction);
}

void sim_slices_compare(struct sim_cluster *cluster)
{
    const struct sim_replica *central = &cluster->replicas[SIM_CENTRAL];
    uint64_t record = central->log.last_number;
    for (uint32_t number = 1; number <= cluster->copy_count; number++) {
        struct sim_replica *copy = &cluster->replicas[number];
        struct yk_span own = yk_bytes_span(&copy->own_slice);
        const uint8_t *central_bytes = yk_bytes_data(&copy->central_slice);
        if (own.size != yk_bytes_size(&copy->central_slice) ||
            (own.data && central_bytes && memcmp(own.data, central_bytes, own.size) != 0))
            sim_fail("node %u has other instructions by record %" PRIu64, number, record);
        if (copy->host_digest != central->host_digest)
            sim_fail("the host of copy %u does other work by record %" PRIu64, number, record);
        sim_reach.compared_bytes += own.size;
        yk_bytes_consume(&copy->own_slice, own.size);
        yk_bytes_consume(&copy->central_slice, own.size);
    }
    if (cluster->halves.count > 0)
        sim_fail("a transfer lacks its other half by record %" PRIu64, record);
}
