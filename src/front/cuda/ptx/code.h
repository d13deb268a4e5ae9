/* A kernel as one list of instructions, with every call inlined. Names are resolved, and
 * parameters, variables and special registers have become registers. */
#ifndef YK_PTX_CODE_H
#define YK_PTX_CODE_H

#include "base/alloc.h"
#include "front/cuda/ptx/translate.h"

enum { YK_PTX_MOST_OPERANDS = 6, YK_PTX_MOST_MODIFIERS = 10, YK_PTX_MOST_TYPES = 3 };

enum yk_ptx_operand_kind {
    YK_PTX_SINK,
    YK_PTX_REGISTER,
    YK_PTX_NUMBER,
    YK_PTX_LABEL,
    YK_PTX_VECTOR,
    YK_PTX_PAIR,
    YK_PTX_SLOTS
};

struct yk_ptx_operand {
    enum yk_ptx_operand_kind kind;
    bool is_negated;
    uint32_t index;              /* of a register or label; the count of elements */
    struct yk_ptx_number number; /* also what is added to a register in an address */
    struct yk_ptx_operand *elements;
    struct yk_ptx_slots *slots;
};

/* Where an address may lead: a bit for each of the first values, and these. */
__extension__ typedef unsigned __int128 yk_ptx_roots;
enum {
    YK_PTX_MOST_ROOTS = 125,
    YK_PTX_IN_SHARED = YK_PTX_MOST_ROOTS,
    YK_PTX_IN_LOCAL,
    YK_PTX_ANYWHERE
};

static inline yk_ptx_roots yk_ptx_root(uint32_t bit)
{
    return (yk_ptx_roots)1 << bit;
}

struct yk_ptx_register {
    struct yk_ptx_type type;
    const char *initial; /* OpenCL C for one that has a value from the start */
    uint32_t value;      /* the kernel's value that it stands for, from 1 */
    uint32_t definitions;
    size_t defined_at; /* by the last of those */
    bool is_used, is_divergent;
    bool is_invariant; /* it keeps one value for each thread, from the start */
    /* provenance.c's */
    bool is_tainted, is_negated, is_pointer;
    yk_ptx_roots sure, maybe;
};

struct yk_ptx_instruction {
    const char *text, *opcode; /* with and without its modifiers; a label's are ":" */
    const char *modifiers[YK_PTX_MOST_MODIFIERS];
    struct yk_ptx_type types[YK_PTX_MOST_TYPES];
    uint8_t modifier_count, type_count, operand_count;
    bool defines;      /* its first operand */
    bool is_divergent; /* only some threads of a block may come to it */
    bool yields;       /* in a stepped kernel, other threads run before it */
    bool syncs;        /* on other devices than NVIDIA's */
    bool is_hoisted;
    enum yk_ptx_space space;
    uint32_t line;
    struct yk_ptx_operand guard, operands[YK_PTX_MOST_OPERANDS];
};

struct yk_ptx_code {
    const struct yk_ptx_module *module;
    struct yk_arena arena;
    struct yk_ptx_instruction *instructions;
    size_t count, capacity;
    struct yk_ptx_register *registers;
    size_t register_count, register_capacity, value_capacity;
    uint32_t label_count;
    size_t *labels; /* their instructions, once flow.c has found them */
    struct yk_ptx_kernel kernel;
    /* The first failure. Work goes on after it, to no effect, until somebody looks. */
    bool has_failed;
    uint32_t line;
    struct yk_error error;
};

/* code.c */

void yk_ptx_fail(struct yk_ptx_code *code, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
const char *yk_ptx_text(struct yk_ptx_code *code, const char *format, ...)
    __attribute__((format(printf, 2, 3), returns_nonnull));

struct yk_ptx_operand yk_ptx_add_register(struct yk_ptx_code *code, struct yk_ptx_type type,
                                          const char *initial);
struct yk_ptx_operand yk_ptx_add_label(struct yk_ptx_code *code);

/* The register of a scalar argument, which is added if it is new. */
struct yk_ptx_operand yk_ptx_value_register(struct yk_ptx_code *code, struct yk_ptx_value value);

struct yk_ptx_instruction yk_ptx_parse_opcode(struct yk_ptx_code *code, const char *text);
void yk_ptx_append(struct yk_ptx_code *code, const struct yk_ptx_instruction *instruction);
void yk_ptx_add(struct yk_ptx_code *code, const char *text, struct yk_ptx_operand guard,
                const struct yk_ptx_operand *operands, size_t count);
#define YK_PTX_ADD(code, text, ...)                                                                \
    yk_ptx_add(code, text, (struct yk_ptx_operand){0}, (struct yk_ptx_operand[]){__VA_ARGS__},     \
               YK_COUNT_OF(((struct yk_ptx_operand[]){__VA_ARGS__})))

static inline struct yk_ptx_operand yk_ptx_constant(uint64_t value)
{
    return (struct yk_ptx_operand){YK_PTX_NUMBER, .number = {value, 0}};
}

/* `names` has spaces between. */
bool yk_ptx_is_among(const char *name, const char *names);
bool yk_ptx_is(const struct yk_ptx_instruction *instruction, const char *opcodes);
bool yk_ptx_has(const struct yk_ptx_instruction *instruction, const char *modifier);

/* An operand's elements, or itself. */
uint32_t yk_ptx_width(const struct yk_ptx_operand *operand);
const struct yk_ptx_operand *yk_ptx_element(const struct yk_ptx_operand *operand, uint32_t index);

/* NULL if it is no register. */
struct yk_ptx_register *yk_ptx_register_of(const struct yk_ptx_code *code,
                                           const struct yk_ptx_operand *operand);

/* NULL if it reaches no memory. */
const struct yk_ptx_operand *yk_ptx_address_of(const struct yk_ptx_instruction *instruction);

/* body.c: reads the kernel's instructions. */
void yk_ptx_read_kernel(struct yk_ptx_code *code, const struct yk_ptx_symbol *kernel);

/* provenance.c */
void yk_ptx_trace_pointers(struct yk_ptx_code *code);
yk_ptx_roots yk_ptx_roots_of(const struct yk_ptx_code *code,
                             const struct yk_ptx_instruction *access);

#endif
