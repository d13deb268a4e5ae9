#include "front/cuda/ptx/module.h"

#include "base/alloc.h"

#include <string.h>

#define LARGEST_VARIABLE (UINT64_C(1) << 40)
enum { LARGEST_ALIGNMENT = 1 << 16 };

uint64_t yk_ptx_hash(const char *name, size_t length)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < length; i++)
        hash = (hash + (uint8_t)name[i]) * UINT64_C(0x9e3779b97f4a7c15);
    return hash;
}

struct yk_ptx_symbol *yk_ptx_module_find(const struct yk_ptx_module *module, const char *name)
{
    struct yk_ptx_symbol *symbol = yk_table_find(&module->by_hash, yk_ptx_hash(name, strlen(name)));
    while (symbol && strcmp(symbol->declaration.name, name) != 0)
        symbol = symbol->same_hash;
    return symbol;
}

static struct yk_ptx_symbol *add_symbol(struct yk_ptx_module *module, const char *name)
{
    struct yk_ptx_symbol *symbol = yk_arena_take(&module->arena, 1, sizeof *symbol);
    uint64_t hash = yk_ptx_hash(name, strlen(name));
    symbol->declaration.name = name;
    symbol->same_hash = yk_table_remove(&module->by_hash, hash);
    yk_table_insert(&module->by_hash, hash, symbol);
    symbol->next = module->symbols;
    return module->symbols = symbol;
}

enum yk_ptx_space yk_ptx_space_of(const char *name)
{
    static const char *const NAMES[] = {"", "global", "const", "shared", "local", "param"};
    for (enum yk_ptx_space space = YK_PTX_GLOBAL; space <= YK_PTX_PARAMETER; space++)
        if (strcmp(name, NAMES[space]) == 0)
            return space;
    return strcmp(name, "shared::cta") == 0 ? YK_PTX_SHARED : YK_PTX_GENERIC;
}

uint64_t yk_ptx_place(uint64_t *size, const struct yk_ptx_declaration *declaration)
{
    uint64_t offset =
        (*size + declaration->alignment - 1) / declaration->alignment * declaration->alignment;
    *size = YK_MIN(offset + declaration->size, LARGEST_VARIABLE);
    return offset;
}

bool yk_ptx_read_declaration(struct yk_ptx_cursor *cursor, struct yk_ptx_declaration *declaration)
{
    struct yk_ptx_number number;
    uint64_t count = 1;
    bool is_of_target = false; /* the alignment after .ptr */
    *declaration = (struct yk_ptx_declaration){0};
    while (*cursor->at->text == '.') {
        const char *word = yk_ptx_next(cursor) + 1;
        is_of_target |= strncmp(word, "ptr", 3) == 0;
        if (strstr(word, "align") && yk_ptx_accept_number(cursor, &number) && !is_of_target)
            declaration->alignment = number.value;
        if (strcmp(word, "v2") == 0 || strcmp(word, "v4") == 0)
            count = (uint64_t)(word[1] - '0');
        if (strcmp(word, "attribute") == 0 && yk_ptx_accept(cursor, "(")) {
            declaration->is_managed = yk_ptx_sees(cursor, ".managed");
            yk_ptx_skip_past(cursor, ")");
        }
        if (yk_ptx_type_of(word).bits > 1)
            declaration->type = yk_ptx_type_of(word);
    }
    declaration->name = yk_ptx_next(cursor);
    declaration->size = count * declaration->type.bits / 8;
    if (declaration->alignment == 0)
        declaration->alignment = YK_MAX(1, declaration->size);
    while (yk_ptx_accept(cursor, "[")) {
        declaration->is_open_array = !yk_ptx_accept_number(cursor, &number);
        if (__builtin_mul_overflow(declaration->size, declaration->is_open_array ? 0 : number.value,
                                   &declaration->size) ||
            !yk_ptx_accept(cursor, "]"))
            return false;
    }
    return *declaration->name && declaration->size < LARGEST_VARIABLE &&
           declaration->alignment <= LARGEST_ALIGNMENT;
}

/* NAME or generic(NAME), perhaps with an offset, which becomes the number. */
static bool read_address(struct yk_ptx_module *module, struct yk_ptx_cursor *cursor,
                         struct yk_ptx_symbol *variable, uint64_t offset,
                         struct yk_ptx_number *number)
{
    bool is_wrapped = yk_ptx_accept(cursor, "generic") && yk_ptx_accept(cursor, "(");
    const struct yk_ptx_symbol *target = yk_ptx_module_find(module, yk_ptx_next(cursor));
    *number = (struct yk_ptx_number){0};
    if (!target || target->function || target->flaw || target->space == YK_PTX_SHARED ||
        variable->declaration.type.bits != 64 || (is_wrapped && !yk_ptx_accept(cursor, ")")) ||
        (yk_ptx_accept(cursor, "+") && !yk_ptx_accept_number(cursor, number)))
        return false;
    struct yk_ptx_relocation *relocation = yk_arena_take(&module->arena, 1, sizeof *relocation);
    *relocation = (struct yk_ptx_relocation){variable->relocations, offset, target};
    variable->relocations = relocation;
    return true;
}

static bool read_initial_value(struct yk_ptx_module *module, struct yk_ptx_cursor *cursor,
                               struct yk_ptx_symbol *variable)
{
    struct yk_ptx_type type = variable->declaration.type;
    struct yk_bytes bytes = {0};
    bool is_good = true;
    while (is_good && !yk_ptx_sees(cursor, ";")) {
        struct yk_ptx_number number;
        if (yk_ptx_accept(cursor, "{") || yk_ptx_accept(cursor, "}") || yk_ptx_accept(cursor, ","))
            continue;
        is_good = yk_ptx_accept_number(cursor, &number) ||
                  read_address(module, cursor, variable, yk_bytes_size(&bytes), &number);
        for (unsigned shift = 0; is_good && shift < type.bits; shift += 8)
            yk_bytes_append(&bytes, &(uint8_t){(uint8_t)(yk_ptx_bits_of(number, type) >> shift)},
                            1);
    }
    if (variable->declaration.is_open_array)
        variable->declaration.size = yk_bytes_size(&bytes);
    is_good &= yk_bytes_size(&bytes) <= variable->declaration.size;
    if (is_good)
        variable->initial = yk_arena_copy(&module->arena, yk_bytes_span(&bytes));
    else
        variable->relocations = NULL;
    yk_bytes_free(&bytes);
    return is_good;
}

static void add_bank(struct yk_ptx_module *module, bool is_managed)
{
    module->banks = yk_grow(module->banks, &module->bank_capacity, module->bank_count + 1,
                            sizeof *module->banks);
    module->banks[module->bank_count++] = (struct yk_ptx_bank){0, is_managed};
}

static bool read_variable(struct yk_ptx_module *module, struct yk_ptx_cursor *cursor,
                          enum yk_ptx_space space, bool is_extern)
{
    struct yk_ptx_declaration declaration;
    if (!yk_ptx_read_declaration(cursor, &declaration))
        return false;
    struct yk_ptx_symbol *variable = add_symbol(module, declaration.name);
    variable->declaration = declaration;
    variable->space = space;
    if (!declaration.type.kind || space > YK_PTX_SHARED)
        variable->flaw = "is of a kind that is not covered";
    else if (is_extern && space != YK_PTX_SHARED)
        variable->flaw = "is defined in another file";
    else if (yk_ptx_accept(cursor, "=") && !read_initial_value(module, cursor, variable))
        variable->flaw =
            "has an initial value that is not covered, such as the address of a function";
    yk_ptx_skip_past(cursor, ";");
    if (space == YK_PTX_SHARED)
        return true;
    bool is_literal = *declaration.name == '$' || strncmp(declaration.name, "__unnamed", 9) == 0;
    variable->bank = space == YK_PTX_CONSTANT ? YK_PTX_CONSTANT_BANK
                     : is_literal             ? YK_PTX_LITERAL_BANK
                                              : (uint32_t)module->bank_count;
    if (variable->bank == module->bank_count)
        add_bank(module, declaration.is_managed);
    variable->offset = yk_ptx_place(&module->banks[variable->bank].size, &variable->declaration);
    return true;
}

static bool read_parameters(struct yk_ptx_module *module, struct yk_ptx_cursor *cursor,
                            struct yk_ptx_declaration **parameters, uint32_t *count)
{
    if (!yk_ptx_accept(cursor, "("))
        return true;
    size_t most = 1;
    for (const struct yk_ptx_token *token = cursor->at; *token->text && *token->text != ')';
         token++)
        most += *token->text == ',';
    *parameters = yk_arena_take(&module->arena, most, sizeof **parameters);
    while (*count < most && yk_ptx_accept(cursor, ".param")) {
        if (!yk_ptx_read_declaration(cursor, &(*parameters)[(*count)++]))
            return false;
        yk_ptx_accept(cursor, ",");
    }
    return yk_ptx_accept(cursor, ")");
}

static void read_directives(struct yk_ptx_cursor *cursor, struct yk_ptx_symbol *symbol)
{
    while (*cursor->at->text == '.') {
        const char *word = yk_ptx_next(cursor);
        uint64_t product = 1;
        for (struct yk_ptx_number number; yk_ptx_accept_number(cursor, &number);
             yk_ptx_accept(cursor, ","))
            product *= number.value;
        if (strcmp(word, ".maxntid") == 0 || strcmp(word, ".reqntid") == 0)
            symbol->function->most_threads = product;
        if (strcmp(word, ".pragma") == 0)
            yk_ptx_skip_past(cursor, ";");
        if (strstr(word, "cluster"))
            symbol->flaw = "runs in clusters of blocks, which are not covered";
    }
}

static bool read_function(struct yk_ptx_module *module, struct yk_ptx_cursor *cursor,
                          bool is_kernel)
{
    struct yk_ptx_function *function = yk_arena_take(&module->arena, 1, sizeof *function);
    function->is_kernel = is_kernel;
    if (!read_parameters(module, cursor, &function->results, &function->result_count))
        return false;
    const char *name = yk_ptx_next(cursor);
    const struct yk_ptx_symbol *known = yk_ptx_module_find(module, name);
    struct yk_ptx_symbol repeated = {0};
    struct yk_ptx_symbol *symbol =
        known && known->function && known->function->body ? &repeated : add_symbol(module, name);
    symbol->function = function;
    if (!read_parameters(module, cursor, &function->parameters, &function->parameter_count))
        return false;
    read_directives(cursor, symbol);
    if (!yk_ptx_accept(cursor, "{"))
        return yk_ptx_accept(cursor, ";");
    function->body = cursor->at;
    return yk_ptx_skip_block(cursor);
}

static bool read_statement(struct yk_ptx_module *module, struct yk_ptx_cursor *cursor)
{
    if (yk_ptx_sees(cursor, ".version") || yk_ptx_sees(cursor, ".target") ||
        yk_ptx_sees(cursor, ".file")) {
        yk_ptx_skip_line(cursor);
        return true;
    }
    if (yk_ptx_accept(cursor, ".address_size"))
        return yk_ptx_accept(cursor, "64");
    if (yk_ptx_accept(cursor, ".section")) {
        yk_ptx_skip_past(cursor, "{");
        return yk_ptx_skip_block(cursor);
    }
    if (yk_ptx_accept(cursor, ".pragma") || yk_ptx_accept(cursor, ".alias")) {
        yk_ptx_skip_past(cursor, ";");
        return true;
    }
    bool is_extern = yk_ptx_accept(cursor, ".extern");
    while (yk_ptx_accept(cursor, ".visible") || yk_ptx_accept(cursor, ".weak") ||
           yk_ptx_accept(cursor, ".common"))
        continue;
    const char *word = yk_ptx_next(cursor);
    if (strcmp(word, ".entry") == 0 || strcmp(word, ".func") == 0)
        return read_function(module, cursor, word[1] == 'e');
    return *word == '.' && yk_ptx_space_of(word + 1) != YK_PTX_GENERIC &&
           read_variable(module, cursor, yk_ptx_space_of(word + 1), is_extern);
}

yk_status yk_ptx_module_read(struct yk_span text, struct yk_ptx_module *module,
                             struct yk_error *error)
{
    *module = (struct yk_ptx_module){0};
    while (module->bank_count < YK_PTX_FIRST_OWN_BANK)
        add_bank(module, false);
    module->tokens = yk_ptx_split(text, &module->arena);
    for (struct yk_ptx_cursor cursor = {module->tokens}; *cursor.at->text;) {
        const struct yk_ptx_token *first = cursor.at;
        if (!read_statement(module, &cursor))
            return YK_FAIL(error, YK_ERR_INVALID,
                           "line %u of its PTX, which begins with '%.40s', is not understood",
                           first->line, first->text);
    }
    return YK_OK;
}

void yk_ptx_module_free(struct yk_ptx_module *module)
{
    yk_table_free(&module->by_hash, NULL);
    yk_arena_free(&module->arena);
    free(module->tokens);
    free(module->banks);
}
