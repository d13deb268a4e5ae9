#include "cli/analyze.h"

#include "cli/display.h"
#include "footprint/describe.h"

#include <jansson.h>
#include <stdio.h>
#include <string.h>

enum { JSON_VERSION = 1 };

static const char *clean(const char *raw, struct yk_arena *arena)
{
    size_t room = strlen(raw) + 1;
    char *text = yk_arena_take(arena, room, 1);
    yk_display_clean(yk_span_of_text(raw), text, room);
    return text;
}

/* ---- Text */

static void print_pointer(const struct yk_pointer_description *pointer, struct yk_arena *arena)
{
    printf("  %s (argument %u): %s\n", clean(pointer->name, arena), pointer->argument,
           pointer->pattern_count ? yk_precision_name(pointer->precision) : "not touched");
    for (uint32_t i = 0; i < pointer->pattern_count; i++) {
        const struct yk_pattern *pattern = &pointer->patterns[i];
        printf("    %-10s  %s", yk_pattern_kind_name(pattern->kind), clean(pattern->text, arena));
        if (pattern->line)
            printf("  (line %u)", pattern->line);
        putchar('\n');
    }
}

static void print_kernel(const struct yk_footprint *kernel, bool has_divisible_form,
                         struct yk_arena *arena)
{
    printf("%s: ", clean(kernel->name, arena));
    if (kernel->obstacle)
        printf("runs whole: %s\n", clean(kernel->obstacle, arena));
    else if (kernel->sees_whole && !has_divisible_form)
        puts("can be divided, but in no dimension whose groups, size or offset it asks for");
    else
        puts("can be divided");
    struct yk_description description = yk_footprint_describe(kernel, arena);
    for (uint32_t i = 0; i < description.pointer_count; i++)
        print_pointer(&description.pointers[i], arena);
}

static void print_macros(struct yk_macros macros, bool are_defined, struct yk_arena *arena)
{
    size_t count = 0;
    for (uint32_t i = 0; i < macros.count; i++) {
        if (macros.items[i].is_defined != are_defined)
            continue;
        if (count++ == 0)
            printf("Macros taken to be %s:", are_defined ? "predefined" : "undefined");
        printf(" %s", clean(macros.items[i].name, arena));
    }
    if (count > 0)
        puts("\n");
}

void yk_analyze_print_text(const struct yk_analyzed *result, struct yk_arena *arena)
{
    const struct yk_analysis *analysis = &result->analysis;
    print_macros(result->macros, true, arena);
    print_macros(result->macros, false, arena);
    if (analysis->kernel_count == 0)
        puts("The file defines no kernel.");
    for (uint32_t i = 0; i < analysis->kernel_count; i++) {
        if (i > 0)
            putchar('\n');
        print_kernel(&analysis->kernels[i], analysis->divisible.size > 0, arena);
    }
}

/* ---- JSON */

static json_t *line_to_json(uint32_t line)
{
    return line ? json_integer(line) : json_null();
}

static json_t *pointer_to_json(const struct yk_pointer_description *pointer, struct yk_arena *arena)
{
    json_t *patterns = json_array();
    for (uint32_t i = 0; i < pointer->pattern_count; i++) {
        const struct yk_pattern *pattern = &pointer->patterns[i];
        json_array_append_new(
            patterns, json_pack("{ss ss so ss}", "kind", yk_pattern_kind_name(pattern->kind),
                                "precision", yk_precision_name(pattern->precision), "line",
                                line_to_json(pattern->line), "text", clean(pattern->text, arena)));
    }
    return json_pack("{sI ss ss so}", "index", (json_int_t)pointer->argument, "name",
                     clean(pointer->name, arena), "precision",
                     yk_precision_name(pointer->precision), "patterns", patterns);
}

static json_t *kernel_to_json(const struct yk_footprint *kernel, struct yk_arena *arena)
{
    struct yk_description description = yk_footprint_describe(kernel, arena);
    json_t *arguments = json_array();
    for (uint32_t i = 0; i < description.pointer_count; i++)
        json_array_append_new(arguments, pointer_to_json(&description.pointers[i], arena));
    return json_pack("{ss sb ss? so ss so}", "name", clean(kernel->name, arena), "divisible",
                     !kernel->obstacle, "obstacle",
                     kernel->obstacle ? clean(kernel->obstacle, arena) : NULL, "obstacle_line",
                     line_to_json(description.obstacle_line), "precision",
                     yk_precision_name(description.precision), "arguments", arguments);
}

void yk_analyze_print_json(const char *path, const struct yk_analyzed *result,
                           struct yk_arena *arena)
{
    const struct yk_analysis *analysis = &result->analysis;
    json_t *kernels = json_array(), *macros = json_object();
    for (uint32_t i = 0; i < analysis->kernel_count; i++)
        json_array_append_new(kernels, kernel_to_json(&analysis->kernels[i], arena));
    for (uint32_t i = 0; i < result->macros.count; i++)
        json_object_set_new(macros, clean(result->macros.items[i].name, arena),
                            json_boolean(result->macros.items[i].is_defined));
    json_t *all =
        json_pack("{si ss so sb so}", "version", JSON_VERSION, "file", clean(path, arena), "macros",
                  macros, "has_divisible_form", analysis->divisible.size > 0, "kernels", kernels);
    json_dumpf(all, stdout, JSON_INDENT(2));
    putchar('\n');
    json_decref(all);
}
