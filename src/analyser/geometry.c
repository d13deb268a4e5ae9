#include "analyser/geometry.h"

#include "analyser/job.h"

#include <string.h>

enum { GROUP_ID = 1, NUM_GROUPS = 2, GLOBAL_SIZE = 4, GLOBAL_OFFSET = 8, LINEAR_ID = 16 };

#define ID_IN(d) "get_global_id(" d ") - @get_global_offset(" d ", " YK_GEOMETRY_ARGUMENTS ")"
#define SIZE_IN(d) "@get_global_size(" d ", " YK_GEOMETRY_ARGUMENTS ")"

static const struct {
    const char *name;
    unsigned bit, needs;
    const char *parameter, *value;
} FUNCTIONS[] = {
    {"get_group_id", GROUP_ID, 0, "uint @d, ",
     "get_group_id(@d) + (size_t)(@d == @cut ? @first : 0)"},
    {"get_num_groups", NUM_GROUPS, 0, "uint @d, ",
     "@d == @cut ? (size_t)@groups : get_num_groups(@d)"},
    {"get_global_size", GLOBAL_SIZE, 0, "uint @d, ",
     "@d == @cut ? (size_t)@size : get_global_size(@d)"},
    {"get_global_offset", GLOBAL_OFFSET, 0, "uint @d, ",
     "@d == @cut ? (size_t)@offset : get_global_offset(@d)"},
    {"get_global_linear_id", LINEAR_ID, GLOBAL_SIZE | GLOBAL_OFFSET, "",
     "((" ID_IN("2") ") * " SIZE_IN("1") " + " ID_IN("1") ") * " SIZE_IN("0") " + " ID_IN("0")},
};

bool yk_geometry_takes_dimension(const char *name)
{
    return yk_names_is_among(yk_span_of_text(name),
                             "get_global_id get_local_id get_group_id get_global_size "
                             "get_local_size get_enqueued_local_size get_num_groups "
                             "get_global_offset");
}

unsigned yk_geometry_find(const char *name)
{
    for (size_t i = 0; i < YK_COUNT_OF(FUNCTIONS); i++)
        if (strcmp(name, FUNCTIONS[i].name) == 0)
            return FUNCTIONS[i].bit | FUNCTIONS[i].needs;
    return 0;
}

/* OpenCL C 1.1 has no static functions. */
void yk_geometry_write(unsigned bits, struct yk_bytes *text)
{
    for (size_t i = 0; i < YK_COUNT_OF(FUNCTIONS); i++)
        if (bits & FUNCTIONS[i].bit)
            yk_write(text, "size_t @%s(%s" YK_GEOMETRY_PARAMETERS ")\n{\n    return %s;\n}\n",
                     FUNCTIONS[i].name, FUNCTIONS[i].parameter, FUNCTIONS[i].value);
}

size_t yk_geometry_count_calls(unsigned bits)
{
    return (size_t)__builtin_popcount(bits & ~(unsigned)LINEAR_ID);
}
