/* The built-ins whose results are terms. */
#include "kernel/walk.h"

#include "base/alloc.h"

#include <string.h>

static const struct work_item_function {
    const char *name;
    enum yk_term_kind kind;
    bool sees_groups, sees_whole;
    bool is_size;
} work_item_functions[] = {
    {"get_global_id", YK_TERM_GLOBAL_ID, false, false, false},
    {"get_local_id", YK_TERM_LOCAL_ID, true, false, false},
    {"get_group_id", YK_TERM_GROUP_ID, true, true, false},
    {"get_global_size", YK_TERM_GLOBAL_SIZE, false, true, true},
    {"get_local_size", YK_TERM_LOCAL_SIZE, true, false, true},
    {"get_enqueued_local_size", YK_TERM_ENQUEUED_SIZE, true, false, true},
    {"get_num_groups", YK_TERM_GROUP_COUNT, true, true, true},
    {"get_global_offset", YK_TERM_GLOBAL_OFFSET, false, true, false},
};

static void note_sight(struct yk_footprint *footprint, uint32_t dimensions, bool is_size)
{
    if (is_size)
        footprint->sees_only_start &= ~dimensions;
    else
        footprint->sees_only_start |= dimensions & ~footprint->sees_whole;
    footprint->sees_whole |= dimensions;
}

static yk_node ask(struct yk_walk *walk, const struct work_item_function *function,
                   yk_node dimension)
{
    struct yk_terms *terms = &walk->terms;
    /* Past the third dimension the standard has sizes of 1, and PoCL of 0. */
    yk_node answer = function->is_size ? yk_terms_leaf(terms, function->kind, 64, YK_NO_DIMENSION)
                                       : yk_terms_constant(terms, 64, 0);
    walk->footprint->sees_groups |= function->sees_groups;
    walk->footprint->computes_dimensions |= dimension->kind != YK_TERM_CONSTANT;
    for (uint32_t i = 3; i-- > 0;) {
        yk_node is_asked = yk_terms_binary(terms, YK_TERM_EQUAL, false, dimension,
                                           yk_terms_constant(terms, dimension->bits, i));
        if (yk_node_is(is_asked, 0))
            continue;
        note_sight(walk->footprint, (uint32_t)function->sees_whole << i, function->is_size);
        answer =
            yk_terms_select(terms, is_asked, yk_terms_leaf(terms, function->kind, 64, i), answer);
    }
    return answer;
}

static yk_node linear_id(struct yk_walk *walk, bool is_global)
{
    struct yk_terms *terms = &walk->terms;
    yk_node sum = yk_terms_constant(terms, 64, 0);
    walk->footprint->sees_groups |= !is_global;
    note_sight(walk->footprint, is_global ? 7 : 0, true);
    for (uint32_t i = 3; i-- > 0;) {
        yk_node id = yk_terms_leaf(terms, is_global ? YK_TERM_GLOBAL_ID : YK_TERM_LOCAL_ID, 64, i);
        yk_node size =
            yk_terms_leaf(terms, is_global ? YK_TERM_GLOBAL_SIZE : YK_TERM_LOCAL_SIZE, 64, i);
        if (is_global)
            id = yk_terms_binary(terms, YK_TERM_SUBTRACT, false, id,
                                 yk_terms_leaf(terms, YK_TERM_GLOBAL_OFFSET, 64, i));
        sum = yk_terms_add(terms, yk_terms_binary(terms, YK_TERM_MULTIPLY, false, sum, size), id);
    }
    return sum;
}

bool yk_walk_work_item_function(struct yk_walk *walk, const struct yk_callee *callee,
                                struct yk_value *result)
{
    LLVMTypeRef type = LLVMTypeOf(walk->instruction);
    if (LLVMGetTypeKind(type) != LLVMIntegerTypeKind || LLVMGetIntTypeWidth(type) > 64)
        return false;
    yk_node answer = NULL;
    for (size_t i = 0; i < YK_COUNT_OF(work_item_functions); i++)
        if (strcmp(callee->name, work_item_functions[i].name) == 0 &&
            strcmp(callee->parameters, "j") == 0 && yk_walk_operand(walk, 0).count == 1)
            answer = ask(walk, &work_item_functions[i], yk_walk_operand(walk, 0).lanes[0]);
    if (strcmp(callee->name, "get_work_dim") == 0)
        answer = yk_terms_leaf(&walk->terms, YK_TERM_DIMENSIONS, 64, 0);
    else if (strcmp(callee->name, "get_global_linear_id") == 0)
        answer = linear_id(walk, true);
    else if (strcmp(callee->name, "get_local_linear_id") == 0)
        answer = linear_id(walk, false);
    if (answer)
        *result = (struct yk_value){
            1, {yk_terms_resize(&walk->terms, answer, LLVMGetIntTypeWidth(type), false)}};
    return answer != NULL;
}

enum integer_function { MIN, MAX, CLAMP, MUL24, MAD24, ABS, ABS_DIFF, SELECT, CONVERT, NONE };

static enum integer_function identify(const char *name, unsigned argument_count)
{
    static const struct {
        const char *name;
        unsigned argument_count;
    } functions[] = {
        [MIN] = {"min", 2},           [MAX] = {"max", 2},       [CLAMP] = {"clamp", 3},
        [MUL24] = {"mul24", 2},       [MAD24] = {"mad24", 3},   [ABS] = {"abs", 1},
        [ABS_DIFF] = {"abs_diff", 2}, [SELECT] = {"select", 3},
    };
    for (size_t i = 0; i < YK_COUNT_OF(functions); i++)
        if (strcmp(name, functions[i].name) == 0 && argument_count == functions[i].argument_count)
            return (enum integer_function)i;
    bool converts = strncmp(name, "convert_", strlen("convert_")) == 0 && !strstr(name, "_sat");
    return converts && argument_count == 1 ? CONVERT : NONE;
}

/* Of the first parameter, such as "i" or "Dv4_j". */
static bool has_sign(const char *parameters)
{
    const char *element = strncmp(parameters, "Dv", 2) == 0 ? strchr(parameters, '_') : NULL;
    return !strchr("htjm", element ? element[1] : parameters[0]);
}

static yk_node distance(struct yk_terms *terms, bool is_signed, yk_node a, yk_node b)
{
    yk_node is_less = yk_terms_binary(terms, YK_TERM_LESS, is_signed, a, b);
    yk_node up = yk_terms_binary(terms, YK_TERM_SUBTRACT, false, b, a);
    return yk_terms_select(terms, is_less, up,
                           yk_terms_binary(terms, YK_TERM_SUBTRACT, false, a, b));
}

static yk_node apply(struct yk_terms *terms, enum integer_function function, bool is_signed,
                     bool is_vector, const yk_node *x)
{
    yk_node zero = yk_terms_constant(terms, x[0]->bits, 0);
    switch (function) {
    case MIN:
    case MAX:
        return yk_terms_binary(terms, function == MIN ? YK_TERM_MIN : YK_TERM_MAX, is_signed, x[0],
                               x[1]);
    case CLAMP:
        return yk_terms_binary(terms, YK_TERM_MIN, is_signed,
                               yk_terms_binary(terms, YK_TERM_MAX, is_signed, x[0], x[1]), x[2]);
    case MUL24:
    case MAD24:
        return yk_terms_add(terms,
                            yk_terms_binary(terms, YK_TERM_MULTIPLY_24, is_signed, x[0], x[1]),
                            function == MAD24 ? x[2] : zero);
    case ABS:
    case ABS_DIFF:
        return distance(terms, is_signed, x[0], function == ABS ? zero : x[1]);
    default: /* a vector selects by the sign, and a scalar by any bit */
        return yk_terms_select(
            terms,
            yk_terms_binary(terms, is_vector ? YK_TERM_LESS : YK_TERM_EQUAL, true, x[2], zero),
            x[is_vector], x[!is_vector]);
    }
}

bool yk_walk_integer_function(struct yk_walk *walk, const struct yk_callee *callee,
                              struct yk_value *result)
{
    unsigned count = LLVMGetNumArgOperands(walk->instruction);
    enum integer_function function = identify(callee->name, count);
    LLVMTypeRef type = LLVMTypeOf(walk->instruction);
    if (function == NONE || yk_type_is_pointer(type))
        return false;
    struct yk_value value = yk_walk_any(walk, type), arguments[3];
    for (unsigned i = 0; i < 3; i++) {
        arguments[i] = yk_walk_operand(walk, i < count ? i : 0);
        const struct yk_value *given = &arguments[i];
        if (value.count == 0 || (given->count != 1 && given->count != value.count) ||
            yk_type_is_pointer(LLVMTypeOf(LLVMGetOperand(walk->instruction, i < count ? i : 0))) ||
            (function != CONVERT && given->lanes[0]->bits != value.lanes[0]->bits))
            return false;
    }
    bool is_signed = has_sign(callee->parameters);
    for (uint32_t lane = 0; lane < value.count; lane++) {
        yk_node x[3];
        for (unsigned i = 0; i < 3; i++)
            x[i] = arguments[i].lanes[arguments[i].count > 1 ? lane : 0];
        value.lanes[lane] =
            function == CONVERT
                ? yk_terms_resize(&walk->terms, x[0], value.lanes[lane]->bits, is_signed)
                : apply(&walk->terms, function, is_signed, value.count > 1, x);
    }
    *result = value;
    return true;
}
