/* Calls: the built-ins that touch memory, and those that keep a kernel whole. */
#include "kernel/walk.h"

#include "base/alloc.h"

#include <stdio.h>
#include <string.h>

enum { COST_OF_FUNCTION = 8 };

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

/* The list's names lie between spaces. */
static bool is_among(const char *name, const char *list)
{
    size_t length = strlen(name);
    for (const char *at = list; length && (at = strstr(at + 1, name));)
        if (at[-1] == ' ' && at[length] == ' ')
            return true;
    return false;
}

static struct yk_callee demangle(LLVMValueRef function)
{
    size_t size;
    const char *name = LLVMGetValueName2(function, &size);
    struct yk_callee callee = {.parameters = ""};
    char *end = NULL;
    size_t length = starts_with(name, "_Z") ? strtoul(name + 2, &end, 10) : 0;
    if (length > 0 && length <= strlen(end)) {
        callee.parameters = end + length;
        name = end;
        size = length;
    }
    (void)snprintf(callee.name, sizeof callee.name, "%.*s", (int)size, name);
    return callee;
}

static LLVMValueRef argument(const struct yk_walk *walk, unsigned index)
{
    return LLVMGetOperand(walk->instruction, index);
}

/* Whether the arguments are as many as the letters, with pointers at 'p' and sizes at 'n'. */
static bool has_arguments(const struct yk_walk *walk, const char *letters)
{
    if (LLVMGetNumArgOperands(walk->instruction) != strlen(letters))
        return false;
    for (unsigned i = 0; letters[i]; i++) {
        LLVMTypeRef type = LLVMTypeOf(argument(walk, i));
        bool is_size =
            LLVMGetTypeKind(type) == LLVMIntegerTypeKind && LLVMGetIntTypeWidth(type) <= 64;
        if (letters[i] == 'n' ? !is_size : yk_type_is_pointer(type) != (letters[i] == 'p'))
            return false;
    }
    return true;
}

static yk_node size_argument(struct yk_walk *walk, unsigned index, uint64_t factor)
{
    yk_node size = yk_walk_operand(walk, index).lanes[0];
    return yk_terms_scale(&walk->terms,
                          yk_terms_resize(&walk->terms, size, walk->pointer_bits, false), factor);
}

/* vloadN, vload_halfN, vloada_halfN, and the stores that are named alike. */
static bool move_vector(struct yk_walk *walk, const char *name)
{
    bool stores = starts_with(name, "vstore");
    if (stores ? !has_arguments(walk, "-np")
               : !starts_with(name, "vload") || !has_arguments(walk, "np"))
        return false;
    LLVMTypeRef type = LLVMTypeOf(stores ? argument(walk, 0) : walk->instruction);
    if (!LLVMTypeIsSized(type))
        return false;
    uint64_t element =
        strstr(name, "_half") ? 2 : LLVMStoreSizeOfType(walk->layout, yk_type_element(type));
    enum yk_access_kind kind = stores ? yk_walk_kind_of_store(walk, argument(walk, 0)) : YK_LOADS;
    struct yk_transfer transfer = {
        .kind = kind, .bytes = element * yk_type_lanes(type), .grain = element};
    transfer.padding = strstr(name, "a_half3") ? element : 0;
    transfer.offset = size_argument(walk, stores, transfer.bytes + transfer.padding);
    yk_walk_access(walk, argument(walk, stores + 1U), transfer);
    return true;
}

static bool store_second_result(struct yk_walk *walk, const char *name)
{
    bool is_integer = is_among(name, " frexp remquo lgamma_r ");
    LLVMTypeRef type = LLVMTypeOf(walk->instruction);
    if ((!is_integer && !is_among(name, " fract sincos modf ")) || !LLVMTypeIsSized(type) ||
        !(has_arguments(walk, "-p") || has_arguments(walk, "--p")))
        return false;
    if (is_integer) {
        LLVMTypeRef integer = LLVMInt32TypeInContext(LLVMGetTypeContext(type));
        type = yk_type_lanes(type) > 1 ? LLVMVectorType(integer, yk_type_lanes(type)) : integer;
    }
    yk_walk_access(walk, argument(walk, LLVMGetNumArgOperands(walk->instruction) - 1),
                   yk_walk_transfer_of(walk, YK_STORES, type));
    return true;
}

/* An item of the type that the first parameter points to, such as "PU3AS3Dv4_f". */
static bool find_copied_item(const char *parameters, struct yk_transfer *item)
{
    static const char letters[] = "cahstijflmd";
    static const uint8_t sizes[] = {1, 1, 1, 2, 2, 4, 4, 4, 8, 8, 8};
    if (!starts_with(parameters, "PU3AS") || !parameters[5])
        return false;
    char *type = (char *)parameters + 6;
    uint64_t lanes = 1;
    if (starts_with(type, "Dv")) {
        lanes = strtoul(type + 2, &type, 10);
        type += *type == '_';
    }
    const char *letter = *type ? strchr(letters, *type) : NULL;
    if ((!letter && !starts_with(type, "Dh")) || lanes > YK_MAX_LANES)
        return false;
    item->grain = letter ? sizes[letter - letters] : 2;
    item->bytes = item->grain * lanes;
    item->padding = lanes == 3 ? item->grain : 0;
    return true;
}

/* Every work-item of the group makes the call, so each counts as making the whole copy. */
static bool copy_for_group(struct yk_walk *walk, const struct yk_callee *callee)
{
    bool is_strided = strcmp(callee->name, "async_work_group_strided_copy") == 0;
    struct yk_transfer transfer = {0};
    if ((!is_strided && strcmp(callee->name, "async_work_group_copy") != 0) ||
        !has_arguments(walk, is_strided ? "ppnnp" : "ppnp") ||
        !find_copied_item(callee->parameters, &transfer))
        return false;
    uint64_t item = transfer.bytes + transfer.padding;
    walk->footprint->sees_groups = true;
    transfer.count = size_argument(walk, 2, 1);
    transfer.stride = is_strided ? size_argument(walk, 3, item)
                                 : yk_terms_constant(&walk->terms, walk->pointer_bits, item);
    transfer.kind = YK_STORES;
    yk_walk_access(walk, argument(walk, 0), transfer);
    transfer.kind = YK_LOADS;
    yk_walk_access(walk, argument(walk, 1), transfer);
    return true;
}

static void copy_bytes(struct yk_walk *walk, bool has_source)
{
    struct yk_transfer transfer = {.kind = YK_STORES, .bytes = 1, .grain = 1};
    yk_node count = size_argument(walk, 2, 1);
    if (has_source)
        transfer.kind = yk_walk_kind_of_copy(walk, argument(walk, 1));
    if (count->kind == YK_TERM_CONSTANT && count->value <= YK_MAX_SITE_BYTES) {
        transfer.bytes = transfer.grain = count->value;
        transfer.grain |= 4;
    } else {
        transfer.count = count;
        transfer.stride = yk_terms_constant(&walk->terms, walk->pointer_bits, 1);
    }
    yk_walk_access(walk, argument(walk, 0), transfer);
    transfer.kind = YK_LOADS;
    if (has_source)
        yk_walk_access(walk, argument(walk, 1), transfer);
}

static bool has_no_effects(LLVMValueRef function)
{
    LLVMAttributeRef memory =
        LLVMGetEnumAttributeAtIndex(function, (LLVMAttributeIndex)LLVMAttributeFunctionIndex,
                                    LLVMGetEnumAttributeKindForName("memory", strlen("memory")));
    return memory && LLVMGetEnumAttributeValue(memory) == 0;
}

static bool takes_shared_pointer(struct yk_walk *walk)
{
    for (unsigned i = 0; i < LLVMGetNumArgOperands(walk->instruction); i++)
        if (yk_walk_may_be_shared(walk, argument(walk, i)))
            return true;
    return false;
}

static bool call_intrinsic(struct yk_walk *walk, LLVMValueRef function, const char *name)
{
    if (LLVMIsAMemIntrinsic(walk->instruction)) {
        copy_bytes(walk, !LLVMIsAMemSetInst(walk->instruction));
        return true;
    }
    return starts_with(name, "llvm.lifetime.") || starts_with(name, "llvm.dbg.") ||
           starts_with(name, "llvm.experimental.noalias.") ||
           is_among(name, " llvm.assume llvm.stacksave llvm.stackrestore ") ||
           (has_no_effects(function) && !takes_shared_pointer(walk));
}

static bool call_atomic(struct yk_walk *walk, const char *name)
{
    if (!starts_with(name, "atomic_") && !starts_with(name, "atom_"))
        return false;
    for (unsigned i = 0; i < LLVMGetNumArgOperands(walk->instruction); i++)
        yk_walk_atomic(walk, argument(walk, i), name);
    return true;
}

static bool call_fence(struct yk_walk *walk, const char *name)
{
    if (!is_among(name, " mem_fence read_mem_fence write_mem_fence atomic_work_item_fence "))
        return false;
    yk_walk_fence(walk);
    return true;
}

static bool call_in_group(struct yk_walk *walk, const char *name)
{
    if (is_among(name, " prefetch get_fence "))
        return true;
    bool is_of_group = is_among(name, " barrier wait_group_events get_max_sub_group_size "
                                      "get_num_sub_groups get_enqueued_num_sub_groups ") ||
                       starts_with(name, "work_group_") || starts_with(name, "sub_group_") ||
                       starts_with(name, "get_sub_group_");
    walk->footprint->sees_groups |= is_of_group;
    return is_of_group && !takes_shared_pointer(walk);
}

static bool call_built_in(struct yk_walk *walk, LLVMValueRef function,
                          const struct yk_callee *callee, struct yk_value *result)
{
    const char *name = callee->name;
    if (yk_walk_work_item_function(walk, callee, result) ||
        yk_walk_integer_function(walk, callee, result) || move_vector(walk, name) ||
        copy_for_group(walk, callee) || call_fence(walk, name) || call_atomic(walk, name) ||
        call_in_group(walk, name))
        return true;
    if (!is_among(name, " mad fma fabs fmin fmax min max clamp select dot ") &&
        !starts_with(name, "convert_"))
        walk->loops[walk->loop].cost += COST_OF_FUNCTION;
    return store_second_result(walk, name) ||
           (has_no_effects(function) && !starts_with(name, "get_") && !takes_shared_pointer(walk));
}

/* Pointers reach it in structs and integers too, and it may ask anything about the launch. */
static void call_stranger(struct yk_walk *walk, const char *before, const char *name,
                          const char *after)
{
    yk_walk_obstruct(walk, yk_walk_line(walk), "%s%s%s", before, name, after);
    walk->footprint->sees_groups = true;
    walk->footprint->sees_whole = 7;
    walk->footprint->sees_only_start = 0;
    yk_walk_access_everything(walk, YK_MAY_STORE);
}

/* Inline PTX that only computes, or passes values within a work-group. Special registers begin with
 * a percent sign and addresses with a bracket, so it then can neither ask about the launch nor
 * reach memory. */
static bool call_plain_ptx(struct yk_walk *walk, LLVMValueRef assembly)
{
    static const char ALONE[] = " add sub mul fma mad div rcp sqrt rsqrt sin cos lg2 ex2 tanh abs "
                                "neg copysign min max cvt setp selp mov reg ";
    static const char TOGETHER[] = " shfl vote match redux activemask bar barrier ";
    char *printed = LLVMPrintValueToString(assembly), *rest = strchr(printed, '"');
    rest = rest ? strsep(&(char *){rest + 1}, "\"") : NULL;
    bool is_plain = rest && strchr(rest, ';') && !strpbrk(rest, "%[\\/") && !strstr(printed, "*"),
         is_shared = false;
    for (char *statement; is_plain && (statement = strsep(&rest, ";"));) {
        statement += strspn(statement, " {}.$()");
        bool has_modifier =
            statement[strcspn(statement, ". ")] == '.' || starts_with(statement, "reg .");
        statement[strcspn(statement, ". ")] = 0;
        is_shared |= *statement && is_among(statement, TOGETHER);
        is_plain = !*statement ||
                   (has_modifier && (is_among(statement, ALONE) || is_among(statement, TOGETHER)));
    }
    LLVMDisposeMessage(printed);
    for (unsigned i = 0; i < LLVMGetNumArgOperands(walk->instruction); i++)
        is_plain &= LLVMGetTypeKind(LLVMTypeOf(argument(walk, i))) != LLVMPointerTypeKind;
    walk->footprint->sees_groups |= is_plain && is_shared;
    return is_plain;
}

static void call_printf(struct yk_walk *walk)
{
    yk_walk_obstruct(walk, yk_walk_line(walk), "printf");
    for (unsigned i = 0; i < LLVMGetNumArgOperands(walk->instruction); i++) {
        yk_node anywhere = yk_terms_data(&walk->terms, walk->pointer_bits);
        yk_walk_access(walk, argument(walk, i),
                       (struct yk_transfer){.kind = YK_LOADS, .bytes = 1, .offset = anywhere});
    }
}

static bool is_of_image(const struct yk_callee *callee)
{
    return strstr(callee->parameters, "ocl_image") != NULL;
}

struct yk_value yk_walk_call(struct yk_walk *walk)
{
    struct yk_value result = {0};
    LLVMValueRef function = LLVMGetCalledValue(walk->instruction);
    if (LLVMIsAInlineAsm(function) && call_plain_ptx(walk, function))
        return result;
    if (!LLVMIsAFunction(function)) {
        call_stranger(walk, "", LLVMIsAInlineAsm(function) ? "inline assembly" : "an indirect call",
                      "");
        return result;
    }
    struct yk_callee callee = demangle(function);
    const char *name = callee.name;
    if (!LLVMIsDeclaration(function))
        call_stranger(walk, "`", name, "` is recursive, or cannot be inlined");
    else if (strcmp(name, "printf") == 0)
        call_printf(walk);
    else if (is_of_image(&callee))
        yk_walk_obstruct(walk, yk_walk_line(walk), "%s on an image", name);
    else if (strstr(name, "_pipe"))
        call_stranger(walk, "a pipe", "", "");
    else if (starts_with(name, "__enqueue_kernel"))
        call_stranger(walk, "enqueue_kernel", "", "");
    else if (strcmp(name, "__translate_sampler_initializer") != 0 &&
             !(LLVMGetIntrinsicID(function) && call_intrinsic(walk, function, name)) &&
             !(*callee.parameters && call_built_in(walk, function, &callee, &result)))
        call_stranger(walk, "a call of `", name, "`, whose effects are unknown");
    return result;
}
