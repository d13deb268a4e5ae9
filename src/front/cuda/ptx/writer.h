/* Writes instructions as OpenCL C. Each modifier of an instruction has to be taken by whoever
 * writes it, so one that nobody knows is refused and never ignored. */
#ifndef YK_PTX_WRITER_H
#define YK_PTX_WRITER_H

#include "front/cuda/ptx/code.h"

/* Generic addresses of shared and local memory begin at these, where no allocation can. */
#define YK_PTX_SHARED_WINDOW "0x100000000000000ul"
#define YK_PTX_LOCAL_WINDOW "0x200000000000000ul"

struct yk_ptx_writer {
    struct yk_ptx_code *code;
    struct yk_bytes *text;
    bool is_for_nvidia;
    bool is_stepped; /* see write_sync.c */
    uint32_t pauses;
    const struct yk_ptx_instruction *it;
    uint32_t taken; /* a bit for each of its modifiers */
};

static const struct yk_ptx_type YK_PTX_PREDICATE = {'p', 1}, YK_PTX_U32 = {'u', 32},
                                YK_PTX_U64 = {'u', 64};

/* writer.c */

void yk_ptx_line(struct yk_ptx_writer *writer, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
void yk_ptx_refuse(struct yk_ptx_writer *writer);

/* Takes the first of these modifiers that the instruction has, and returns it; or NULL. */
const char *yk_ptx_take(struct yk_ptx_writer *writer, const char *names);
void yk_ptx_take_all(struct yk_ptx_writer *writer, const char *names);

/* Refuses the instruction unless it has so many operands and types. */
bool yk_ptx_expect(struct yk_ptx_writer *writer, unsigned operands, unsigned types);

const char *yk_ptx_type_name(struct yk_ptx_type type);

/* An expression of the type. A wider register gives its low bits. */
const char *yk_ptx_read(struct yk_ptx_writer *writer, const struct yk_ptx_operand *operand,
                        struct yk_ptx_type type);

/* Converts the expression to the type, and then extends it to the register. */
void yk_ptx_assign(struct yk_ptx_writer *writer, const struct yk_ptx_operand *target,
                   struct yk_ptx_type type, const char *expression);

/* Each of these returns false if the instruction is none of its own. */
bool yk_ptx_write_integer(struct yk_ptx_writer *writer);
bool yk_ptx_write_float(struct yk_ptx_writer *writer);
bool yk_ptx_write_choice(struct yk_ptx_writer *writer);
bool yk_ptx_write_memory(struct yk_ptx_writer *writer);
bool yk_ptx_write_sync(struct yk_ptx_writer *writer);

/* write_assembly.c: for NVIDIA's devices. `to` is the type of its result, and `from` that of its
 * first source and of all sources that are floating-point numbers. */
void yk_ptx_write_as_it_is(struct yk_ptx_writer *writer, struct yk_ptx_type to,
                           struct yk_ptx_type from, bool has_effects);

/* write_sync.c */

/* Decides how the threads of a block work together. */
void yk_ptx_plan_sync(struct yk_ptx_writer *writer);
void yk_ptx_open_steps(struct yk_ptx_writer *writer);
void yk_ptx_close_steps(struct yk_ptx_writer *writer, struct yk_span body);

/* Before an access or a jump: lets the other threads catch up, if it yields or if old code may
 * count on a warp's lockstep there. */
void yk_ptx_keep_warp_in_step(struct yk_ptx_writer *writer);

#endif
