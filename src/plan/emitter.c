#include "plan/emitter.h"

void yk_dependencies_init(struct yk_dependencies *dependencies, struct yk_emitter *emitter,
                          uint32_t node)
{
    dependencies->emitter = emitter;
    dependencies->node = node;
    dependencies->count = 0;
}

void yk_dependencies_add(struct yk_dependencies *dependencies, uint64_t number, bool strict)
{
    if (number == 0)
        return;
    for (uint32_t i = 0; i < dependencies->count; i++) {
        if (yk_dependency_number(dependencies->items[i]) == number) {
            dependencies->items[i] |= yk_dependency(number, strict);
            return;
        }
    }
    if (dependencies->count == YK_MAX_DEPENDENCIES) {
        /* The join fails only through a strict dependency, so it can be strict itself. */
        dependencies->items[0] = yk_dependency(yk_emitter_join(dependencies), true);
        dependencies->count = 1;
    }
    dependencies->items[dependencies->count++] = yk_dependency(number, strict);
}

void yk_dependencies_add_point(struct yk_dependencies *dependencies, struct yk_point point,
                               bool strict)
{
    if (point.number == 0 || point.node == dependencies->node) {
        yk_dependencies_add(dependencies, point.number, strict);
        return;
    }
    struct yk_dependencies there, here;
    struct yk_instruction signal = {0}, receipt = {0};
    yk_dependencies_init(&there, dependencies->emitter, point.node);
    yk_dependencies_init(&here, dependencies->emitter, dependencies->node);
    yk_dependencies_add(&there, point.number, strict);
    yk_emitter_transfer(&there, &signal, &here, &receipt);
    yk_dependencies_add(dependencies, receipt.number, strict);
}

uint64_t yk_emitter_emit(struct yk_dependencies *dependencies, struct yk_instruction *instruction)
{
    struct yk_emitter *emitter = dependencies->emitter;
    instruction->number = ++emitter->last_numbers[dependencies->node];
    instruction->record = emitter->record;
    instruction->dependencies = dependencies->items;
    instruction->dependency_count = dependencies->count;
    emitter->sink(emitter->owner, dependencies->node, instruction);
    instruction->dependencies = NULL;
    return instruction->number;
}

uint64_t yk_emitter_join(struct yk_dependencies *dependencies)
{
    struct yk_instruction join = {.operation = YK_OP_JOIN};
    return yk_emitter_emit(dependencies, &join);
}

void yk_emitter_transfer(struct yk_dependencies *before_send, struct yk_instruction *send,
                         struct yk_dependencies *before_receive, struct yk_instruction *receive)
{
    send->operation = YK_OP_SEND;
    send->peer = before_receive->node;
    receive->operation = YK_OP_RECEIVE;
    receive->peer = before_send->node;
    send->tag = receive->tag = before_send->emitter->last_tag += YK_TAG_STEP;
    yk_emitter_emit(before_send, send);
    yk_emitter_emit(before_receive, receive);
}
