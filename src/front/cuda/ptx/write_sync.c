/* Barriers, and the instructions by which a warp's threads work together.
 *
 * OpenCL has only barriers that all work-items of a group reach. Where all threads do, they put
 * their values on a board in local memory, between two barriers. Otherwise the kernel is *stepped*:
 * it is one loop around one barrier. In each round a thread runs on to its next such instruction,
 * and posts what it waits for. It goes on in the round after all its partners have posted the same.
 */
#include "front/cuda/ptx/flow.h"
#include "front/cuda/ptx/writer.h"

#include <string.h>

/* The low byte of a thread's state; the rest counts its pause. helpers.cl knows the first four. */
enum wait {
    AT_START,
    ENDED,
    FOR_BLOCK,
    FOR_NOBODY,
    FOR_WARP,
    FOR_SHUFFLE,
    FOR_VOTE,
    FOR_MATCH,
    FOR_REDUCTION
};

#define BARRIER "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);"

static bool is_lockstep_access(const struct yk_ptx_code *code, const struct yk_ptx_instruction *it)
{
    return it->yields || (yk_ptx_is(it, "ld st") && yk_ptx_has(it, "volatile") &&
                          (yk_ptx_roots_of(code, it) & yk_ptx_root(YK_PTX_IN_SHARED)));
}

/* An exchange that expects a value from a register only tries again, and waits for nobody. */
static bool may_poll(const struct yk_ptx_instruction *it)
{
    if (yk_ptx_is(it, "atom"))
        return !yk_ptx_has(it, "cas") || it->operands[2].kind == YK_PTX_NUMBER;
    return yk_ptx_is(it, "ld") &&
           (yk_ptx_has(it, "volatile") || yk_ptx_has(it, "relaxed") || yk_ptx_has(it, "acquire"));
}

/* A CPU runs a block's threads one after another, so one that waits in a loop has to let the others
 * run. */
static void find_polling(struct yk_ptx_code *code)
{
    bool *is_jumped_to = yk_arena_take(&code->arena, code->label_count, sizeof(bool));
    size_t open_loops = 0;
    for (size_t at = code->count; at-- > 0;) {
        const struct yk_ptx_instruction *it = &code->instructions[at];
        for (size_t i = 1; i <= 2 && open_loops > 0 && yk_ptx_is(it, "setp"); i++) {
            const struct yk_ptx_register *tested = yk_ptx_register_of(code, &it->operands[i]);
            struct yk_ptx_instruction *maker =
                tested && tested->definitions ? &code->instructions[tested->defined_at] : NULL;
            if (maker && may_poll(maker))
                maker->yields = maker->is_divergent = true;
        }
        if (it->operands->kind != YK_PTX_LABEL)
            continue;
        /* A label that has been passed on the way back counts as jumped to, so jumps ahead open
         * nothing. */
        bool *known = &is_jumped_to[it->operands->index];
        if (yk_ptx_is(it, ":"))
            open_loops -= *known && open_loops > 0;
        else
            open_loops += !*known;
        *known = true;
    }
}

void yk_ptx_plan_sync(struct yk_ptx_writer *writer)
{
    struct yk_ptx_code *code = writer->code;
    bool has_sync = false;
    if (writer->is_for_nvidia)
        return;
    yk_ptx_find_labels(code);
    find_polling(code);
    for (struct yk_ptx_instruction *it = code->instructions; it < code->instructions + code->count;
         it++) {
        it->syncs = yk_ptx_is(it, "bar barrier shfl vote match redux activemask") ||
                    is_lockstep_access(code, it);
        has_sync |= it->syncs;
    }
    writer->is_stepped = has_sync && !yk_ptx_syncs_uniformly(code);
    if (writer->is_stepped)
        yk_ptx_cut_entered_loops(code);
    code->kernel.has_board = writer->is_stepped;
}

/* Afterwards `seen` has the posted values, and `partners` the lanes that took part. */
static void gather(struct yk_ptx_writer *writer, enum wait wait, const char *mask,
                   const char *value)
{
    if (writer->is_stepped) {
        uint32_t pause = ++writer->pauses;
        yk_ptx_line(writer,
                    "state = %u << 8 | %d; mask = %s; posted = %s;\ngoto pause;\nresume%u:;", pause,
                    wait, mask, value, pause);
        return;
    }
    writer->code->kernel.has_board = true;
    yk_ptx_line(writer, "board[thread] = %s; partners = %s & yk_lanes(thread);\n" BARRIER, value,
                mask);
}

static void release(struct yk_ptx_writer *writer)
{
    if (!writer->is_stepped)
        yk_ptx_line(writer, BARRIER);
}

static void wait_only(struct yk_ptx_writer *writer, enum wait wait, const char *mask)
{
    if (writer->is_stepped)
        gather(writer, wait, mask, "0");
    release(writer);
}

void yk_ptx_keep_warp_in_step(struct yk_ptx_writer *writer)
{
    if (!writer->is_for_nvidia && is_lockstep_access(writer->code, writer->it))
        wait_only(writer, FOR_NOBODY, "0");
}

static const char *source(struct yk_ptx_writer *writer, size_t index)
{
    return yk_ptx_read(writer, &writer->it->operands[index], YK_PTX_U32);
}

static const char *truth(struct yk_ptx_writer *writer, size_t index)
{
    return yk_ptx_read(writer, &writer->it->operands[index], YK_PTX_PREDICATE);
}

static void write_barrier(struct yk_ptx_writer *writer)
{
    yk_ptx_take_all(writer, "sync cta aligned");
    bool is_for_warp = yk_ptx_take(writer, "warp");
    const char *reduction = yk_ptx_take(writer, "red") ? yk_ptx_take(writer, "popc and or") : NULL;
    if (!yk_ptx_expect(writer, reduction ? 3 : 1, reduction != NULL))
        return;
    if (!reduction) {
        wait_only(writer, is_for_warp ? FOR_WARP : FOR_BLOCK, source(writer, 0));
        return;
    }
    /* Threads that have ended post 0. */
    gather(writer, FOR_BLOCK, "0",
           yk_ptx_text(writer->code, "%s%s", *reduction == 'a' ? "!" : "", truth(writer, 2)));
    yk_ptx_line(writer, "result = yk_count_block(seen)%s;", *reduction == 'a' ? " == 0" : "");
    release(writer);
}

static void write_shuffle(struct yk_ptx_writer *writer)
{
    const char *mode = yk_ptx_take(writer, "up down bfly idx");
    if (!mode || !yk_ptx_take(writer, "sync") || !yk_ptx_expect(writer, 5, 1)) {
        yk_ptx_refuse(writer);
        return;
    }
    gather(writer, FOR_SHUFFLE, source(writer, 4), source(writer, 1));
    yk_ptx_line(writer, "result = yk_source_lane('%c', thread %% 32, %s, %s);", *mode,
                source(writer, 2), source(writer, 3));
    yk_ptx_line(
        writer,
        "outcome = result < 32;\nresult = seen[outcome ? (thread & ~31u) + result : thread];");
    release(writer);
}

static void write_vote(struct yk_ptx_writer *writer)
{
    const char *mode = yk_ptx_take(writer, "all any uni ballot");
    if (!mode || !yk_ptx_take(writer, "sync") || !yk_ptx_expect(writer, 3, 1)) {
        yk_ptx_refuse(writer);
        return;
    }
    gather(writer, FOR_VOTE, source(writer, 2), truth(writer, 1));
    yk_ptx_line(writer, "result = yk_lanes_with(seen + (thread & ~31u), partners, 1);");
    if (strcmp(mode, "all") == 0 || *mode == 'u')
        yk_ptx_line(writer, "result = result == partners%s;",
                    *mode == 'u' ? " || result == 0" : "");
    release(writer);
}

static void write_match(struct yk_ptx_writer *writer)
{
    const char *mode = yk_ptx_take(writer, "any all");
    if (!mode || !yk_ptx_take(writer, "sync") || !yk_ptx_expect(writer, 3, 1)) {
        yk_ptx_refuse(writer);
        return;
    }
    yk_ptx_line(writer, "result = ~0u;");
    for (unsigned shift = 0; shift < writer->it->types[0].bits; shift += 32) {
        gather(writer, FOR_MATCH, source(writer, 2),
               yk_ptx_text(writer->code, "%s >> %u",
                           yk_ptx_read(writer, &writer->it->operands[1], YK_PTX_U64), shift));
        yk_ptx_line(writer,
                    "result &= yk_lanes_with(seen + (thread & ~31u), partners, seen[thread]);");
        release(writer);
    }
    if (strcmp(mode, "all") == 0)
        yk_ptx_line(writer, "outcome = result == partners;\nresult = outcome ? partners : 0;");
}

static void write_reduction(struct yk_ptx_writer *writer)
{
    const char *operation = yk_ptx_take(writer, "add min max and or xor");
    if (!operation || writer->it->types[0].kind == 'f' || !yk_ptx_take(writer, "sync") ||
        !yk_ptx_expect(writer, 3, 1)) {
        yk_ptx_refuse(writer);
        return;
    }
    bool compares = *operation == 'm';
    const char *sign = strcmp(operation, "add") == 0 ? "+"
                       : *operation == 'a'           ? "&"
                       : *operation == 'o'           ? "|"
                                                     : "^";
    gather(writer, FOR_REDUCTION, source(writer, 2), source(writer, 1));
    yk_ptx_line(writer, "result = seen[thread];\nfor (uint other = thread & ~31u; other <= (thread "
                        "| 31); other++)\nif (other != thread && partners >> other %% 32 & 1) {");
    yk_ptx_line(writer, "%s a = result, b = seen[other];",
                compares ? yk_ptx_type_name(writer->it->types[0]) : "uint");
    yk_ptx_line(writer, compares ? "result = %s(a, b); }" : "result = a %s b; }",
                compares ? operation : sign);
    release(writer);
}

static void write_active_mask(struct yk_ptx_writer *writer)
{
    if (writer->is_stepped)
        gather(writer, FOR_NOBODY, "0", "0");
    yk_ptx_line(writer, "result = %s;", writer->is_stepped ? "partners" : "yk_lanes(thread)");
}

bool yk_ptx_write_sync(struct yk_ptx_writer *writer)
{
    static const struct {
        const char *opcodes;
        void (*write)(struct yk_ptx_writer *writer);
    } KINDS[] = {{"bar barrier", write_barrier}, {"shfl", write_shuffle},
                 {"vote", write_vote},           {"match", write_match},
                 {"redux", write_reduction},     {"activemask", write_active_mask}};
    const struct yk_ptx_instruction *it = writer->it;
    size_t kind = 0, before = yk_bytes_size(writer->text);
    while (!yk_ptx_is(it, KINDS[kind].opcodes))
        if (++kind == YK_COUNT_OF(KINDS))
            return false;
    KINDS[kind].write(writer);
    if (writer->is_for_nvidia && (it->defines || yk_ptx_has(it, "warp") ||
                                  (yk_ptx_is(it, "barrier") && !yk_ptx_has(it, "aligned")))) {
        writer->text->end = writer->text->start + before;
        writer->code->kernel.has_board = false;
        yk_ptx_write_as_it_is(writer, YK_PTX_U32, it->types[0].bits == 64 ? YK_PTX_U64 : YK_PTX_U32,
                              true);
        return true;
    }
    for (uint32_t i = 0; it->defines && i < YK_MIN(yk_ptx_width(it->operands), 2); i++)
        yk_ptx_assign(writer, yk_ptx_element(it->operands, i), YK_PTX_U32,
                      i ? "outcome" : "result");
    return true;
}

/* A round posts on one half of the board while others still read the other. A half has the values,
 * the states, the masks, and the last rounds in which any thread lived and any waited for less than
 * the block. */
void yk_ptx_open_steps(struct yk_ptx_writer *writer)
{
    yk_ptx_line(writer, "uint thread = yk_thread(), partners = 0, result = 0, outcome = 0;");
    if (!writer->is_stepped) {
        if (writer->code->kernel.has_board)
            yk_ptx_line(writer, "local uint *seen = board;");
        return;
    }
    yk_ptx_line(writer,
                "uint state = %d, mask = 0, posted = 0, room = (yk_threads() + 31) & ~31u, "
                "half_size = 3 * room + 2;",
                AT_START);
    yk_ptx_line(writer, "if (thread == 0)\nboard[half_size - 2] = board[half_size - 1] = board[2 * "
                        "half_size - 2] = board[2 * half_size - 1] = 0;\n" BARRIER);
}

void yk_ptx_close_steps(struct yk_ptx_writer *writer, struct yk_span body)
{
    if (writer->is_stepped) {
        yk_ptx_line(writer, "for (uint round = 1;; round++) {");
        yk_ptx_line(writer, "local uint *seen = board + (~round & 1) * half_size, *told = board + "
                            "(round & 1) * half_size;");
        yk_ptx_line(writer,
                    "if (state != %d) {\npartners = yk_partners(seen, room, round - 1, thread, "
                    "state, mask);",
                    AT_START);
        yk_ptx_line(writer, "switch (partners ? state >> 8 : 0) {\ndefault: goto pause;");
        for (uint32_t pause = 1; pause <= writer->pauses; pause++)
            yk_ptx_line(writer, "case %u: goto resume%u;", pause, pause);
        yk_ptx_line(writer, "}\n}");
    }
    yk_bytes_append(writer->text, body.data, body.size);
    yk_ptx_line(writer, "end:;");
    if (!writer->is_stepped)
        return;
    yk_ptx_line(writer, "state = %d; posted = 0;\npause:", ENDED);
    yk_ptx_line(
        writer,
        "told[thread] = posted; told[room + thread] = state; told[2 * room + thread] = mask;");
    yk_ptx_line(writer, "if (state != %d) told[3 * room] = round;", ENDED);
    yk_ptx_line(writer, "if ((state & 255) > %d) told[3 * room + 1] = round;\n" BARRIER, FOR_BLOCK);
    yk_ptx_line(writer, "if (told[3 * room] != round) break;\n}");
}
