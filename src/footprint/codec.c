/* One description of the format yields both the writer and the reader. Numbers are base-128
 * varints, lowest digits first. */
#include "footprint/codec.h"

#include "base/alloc.h"
#include "footprint/formulas.h"

#include <string.h>

#define MAGIC UINT64_C(0x6b6f79) /* "yok" */

struct coder {
    struct yk_bytes *output; /* NULL in a reader */
    struct yk_span input;
    struct yk_arena *arena;
    bool failed;
};

static void write_number(struct yk_bytes *output, uint64_t value)
{
    do {
        uint8_t digit = (uint8_t)(value > 127 ? value | 128 : value);
        yk_bytes_append(output, &digit, 1);
    } while (value >>= 7);
}

/* Returns `value` in a writer. A reader that has failed yields zeros. */
static uint64_t code_number(struct coder *coder, uint64_t value, uint64_t most)
{
    if (coder->output) {
        write_number(coder->output, value);
        return value;
    }
    value = 0;
    for (uint32_t shift = 0; !coder->failed && shift < 64 && coder->input.size; shift += 7) {
        uint64_t digit = *coder->input.data++;
        coder->input.size--;
        value |= (digit & 127) << shift;
        if ((shift == 63 && digit > 1) || (shift > 0 && digit == 0) || value > most)
            break;
        if (digit < 128)
            return value;
    }
    coder->failed = true;
    return 0;
}

static uint32_t code_small(struct coder *coder, uint32_t value, uint32_t most)
{
    return (uint32_t)code_number(coder, value, most);
}

/* Every item takes a byte or more, which bounds what a reader allocates. */
static uint32_t code_count(struct coder *coder, size_t count, size_t most)
{
    return (uint32_t)code_number(coder, count, YK_MIN(most, coder->input.size));
}

static void *room_for(struct coder *coder, void *items, uint32_t count, size_t size)
{
    return coder->output ? items : yk_arena_take(coder->arena, count, size);
}

static struct yk_span code_span(struct coder *coder, struct yk_span span)
{
    size_t size = code_count(coder, span.size, UINT32_MAX);
    if (coder->output) {
        yk_bytes_append(coder->output, span.data, size);
        return span;
    }
    coder->failed |= size > coder->input.size;
    if (coder->failed)
        return yk_span_of_text("");
    span = yk_arena_copy(coder->arena, (struct yk_span){coder->input.data, size});
    coder->input.data += size;
    coder->input.size -= size;
    return span;
}

static const char *code_text(struct coder *coder, const char *text)
{
    struct yk_span span = code_span(coder, yk_span_of_text(text));
    coder->failed |= !coder->output && memchr(span.data, 0, span.size);
    return (const char *)span.data;
}

static const char *code_optional_text(struct coder *coder, const char *text)
{
    return code_small(coder, text != NULL, 1) ? code_text(coder, text) : NULL;
}

static struct yk_term code_term(struct coder *coder, struct yk_term term)
{
    term.kind = code_small(coder, term.kind, YK_TERM_KIND_COUNT - 1);
    term.bits = code_small(coder, term.bits, 64);
    for (uint32_t i = 0; i < yk_term_operand_count(term.kind); i++)
        term.operands[i] = code_small(coder, term.operands[i], YK_MAX_TERMS);
    term.value = code_number(coder, term.value, UINT64_MAX);
    return term;
}

static struct yk_site code_site(struct coder *coder, struct yk_site site)
{
    site.argument = code_small(coder, site.argument, YK_MAX_ARGUMENTS);
    site.kind = code_small(coder, site.kind, YK_PATTERN_MUST_WRITE);
    site.precision = code_small(coder, site.precision, YK_PRECISION_UNKNOWN);
    site.offset = code_small(coder, site.offset, YK_MAX_TERMS);
    site.guard = code_small(coder, site.guard, YK_MAX_TERMS);
    site.bytes = code_small(coder, site.bytes, YK_MAX_SITE_BYTES);
    site.grain = code_small(coder, site.grain, YK_MAX_GRAIN);
    site.line = code_small(coder, site.line, UINT32_MAX);
    return site;
}

static struct yk_loop code_loop(struct coder *coder, struct yk_loop loop)
{
    loop.parent = code_small(coder, loop.parent, YK_MAX_LOOPS);
    loop.runs = code_small(coder, loop.runs, YK_MAX_TERMS);
    loop.cost = code_small(coder, loop.cost, UINT32_MAX);
    return loop;
}

static struct yk_parameter_note code_parameter(struct coder *coder, struct yk_parameter_note note)
{
    note.name = code_text(coder, note.name);
    note.is_buffer = code_small(coder, note.is_buffer, 1);
    return note;
}

/* A writer stores nothing, since others may be reading the analysis. */
#define CODE_ARRAY(coder, items, count, most, code_item)                                           \
    do {                                                                                           \
        (count) = code_count(coder, count, most);                                                  \
        (items) = room_for(coder, items, count, sizeof *(items));                                  \
        for (uint32_t i = 0; i < (count); i++) {                                                   \
            __typeof__(*(items)) item = code_item(coder, (items)[i]);                              \
            if (!(coder)->output)                                                                  \
                (items)[i] = item;                                                                 \
        }                                                                                          \
    } while (0)

static struct yk_formulas code_formulas(struct coder *coder, struct yk_formulas formulas)
{
    formulas.obstacle_line = code_small(coder, formulas.obstacle_line, UINT32_MAX);
    CODE_ARRAY(coder, formulas.parameters, formulas.parameter_count, YK_MAX_ARGUMENTS,
               code_parameter);
    CODE_ARRAY(coder, formulas.terms, formulas.term_count, YK_MAX_TERMS, code_term);
    CODE_ARRAY(coder, formulas.sites, formulas.site_count, YK_MAX_SITES, code_site);
    CODE_ARRAY(coder, formulas.loops, formulas.loop_count, YK_MAX_LOOPS, code_loop);
    return formulas;
}

static struct yk_footprint code_footprint(struct coder *coder, struct yk_footprint footprint)
{
    if (coder->failed)
        return footprint;
    footprint.name = code_text(coder, footprint.name);
    footprint.obstacle = code_optional_text(coder, footprint.obstacle);
    footprint.sees_groups = code_small(coder, footprint.sees_groups, 1);
    footprint.sees_whole = code_small(coder, footprint.sees_whole, 7);
    footprint.sees_only_start = code_small(coder, footprint.sees_only_start, 7);
    footprint.computes_dimensions = code_small(coder, footprint.computes_dimensions, 1);
    if (coder->output) {
        code_formulas(coder, *footprint.formulas);
        return footprint;
    }
    struct yk_formulas *formulas = yk_arena_take(coder->arena, 1, sizeof *formulas);
    *formulas = code_formulas(coder, *formulas);
    coder->failed = coder->failed || !yk_formulas_are_well_formed(formulas);
    footprint.formulas = formulas;
    return footprint;
}

static struct yk_analysis code_analysis(struct coder *coder, struct yk_analysis analysis)
{
    if (code_number(coder, MAGIC, UINT64_MAX) != MAGIC ||
        code_small(coder, YK_ANALYSIS_VERSION, UINT32_MAX) != YK_ANALYSIS_VERSION)
        coder->failed = true;
    analysis.failure = code_optional_text(coder, analysis.failure);
    CODE_ARRAY(coder, analysis.kernels, analysis.kernel_count, UINT32_MAX, code_footprint);
    analysis.divisible = code_span(coder, analysis.divisible);
    return analysis;
}

void yk_analysis_encode(const struct yk_analysis *analysis, struct yk_bytes *output)
{
    code_analysis(&(struct coder){.output = output}, *analysis);
}

bool yk_analysis_decode(struct yk_span input, struct yk_arena *arena, struct yk_analysis *analysis)
{
    struct coder coder = {.input = input, .arena = arena};
    struct yk_analysis read = code_analysis(&coder, (struct yk_analysis){0});
    if (coder.failed || coder.input.size)
        return false;
    *analysis = read;
    return true;
}
