/* A program on the spanning device has a part for each member, and shows them as one. */
#include "icd/program.h"

#include "model/extensions.h"

#include <string.h>

static bool is_lost(const struct yk_program_part *part)
{
    return yk_device_is_lost(part->device);
}

static int merit(const struct yk_program_part *part)
{
    return (part->status == CL_BUILD_SUCCESS) * 8 +
           (part->type != CL_PROGRAM_BINARY_TYPE_NONE) * 4 + !is_lost(part) * 2 +
           (part->build != NULL);
}

struct yk_program_part *yk_span_leading_part(cl_program program)
{
    struct yk_program_part *leader = program->parts;
    for (cl_uint i = 1; i < program->part_count; i++)
        if (merit(&program->parts[i]) > merit(leader))
            leader = &program->parts[i];
    return leader;
}

cl_int yk_span_settle_build(cl_program program, cl_int first_failure)
{
    const struct yk_program_part *leader = yk_span_leading_part(program), *failed = NULL;
    if (leader->status != CL_BUILD_SUCCESS)
        return leader->build ? yk_public_status(leader->build->result.status) : first_failure;
    cl_uint failures = 0;
    for (cl_uint i = program->part_count; i-- > 0;) {
        if (program->parts[i].status == CL_BUILD_ERROR && !is_lost(&program->parts[i])) {
            failed = &program->parts[i];
            failures++;
        }
    }
    if (failed)
        yk_warn("a program runs without %u of %u devices, since it does not build for %s on node "
                "%s; its build log says why",
                failures, program->part_count,
                yk_answers_text(&failed->device->answers, CL_DEVICE_NAME),
                failed->device->remote->node_name);
    return CL_SUCCESS;
}

/* ---- The log */

/* Like devices say the same, but for the names of their temporary files. */
static bool repeats(const struct yk_program_part *part, const struct yk_program_part *earlier)
{
    return part->status == earlier->status &&
           (yk_devices_are_alike(part->device, earlier->device) ||
            strcmp(yk_part_log(part), yk_part_log(earlier)) == 0);
}

char *yk_span_log(cl_program program)
{
    const struct yk_program_part **shown = yk_alloc_array(program->part_count, sizeof *shown);
    cl_uint count = 0;
    for (cl_uint i = 0; i < program->part_count; i++) {
        const struct yk_program_part *part = &program->parts[i];
        bool is_new = *yk_part_log(part);
        for (cl_uint j = 0; is_new && j < count; j++)
            is_new = !repeats(part, shown[j]);
        if (is_new)
            shown[count++] = part;
    }
    struct yk_bytes log = {0};
    for (cl_uint i = 0; i < count; i++) {
        const char *text = yk_part_log(shown[i]);
        cl_device_id device = shown[i]->device;
        char *entry = count == 1 && shown[i]->status == yk_span_leading_part(program)->status
                          ? yk_duplicate_text(text)
                          : yk_format("On %s, node %s:\n%s%s",
                                      yk_answers_text(&device->answers, CL_DEVICE_NAME),
                                      device->remote->node_name, text,
                                      text[strlen(text) - 1] == '\n' ? "" : "\n");
        yk_bytes_append(&log, entry, strlen(entry));
        free(entry);
    }
    char *text = yk_duplicate(yk_bytes_data(&log), yk_bytes_size(&log));
    yk_bytes_free(&log);
    free(shown);
    return text;
}

/* ---- Macros of features that not all members have */

static bool has(struct yk_span text, const char *name)
{
    return text.data && memmem(text.data, text.size, name, strlen(name));
}

static bool mentions(const struct yk_build_request *request, const char *name)
{
    bool is_found = has(request->text, name);
    for (uint32_t i = 0; i < request->file_count; i++)
        is_found = is_found || has(request->files[i].text, name);
    for (uint32_t i = 0; i < request->header_count; i++)
        is_found = is_found || has(request->headers[i].text, name);
    return is_found;
}

static void hide(const struct yk_build_request *request, const char *name, struct yk_bytes *lines)
{
    char *line = yk_format("#undef %s\n", name);
    if (!has(yk_bytes_span(lines), line) && mentions(request, name))
        yk_bytes_append(lines, line, strlen(line));
    free(line);
}

static bool has_feature(cl_device_id device, const char *name)
{
    struct yk_span list = {0};
    yk_answers_find(&device->answers, CL_DEVICE_OPENCL_C_FEATURES, &list);
    return list.size > 0 && memmem(list.data, list.size, name, strlen(name) + 1);
}

static void hide_unshared(cl_device_id span, cl_device_id member,
                          const struct yk_build_request *request, struct yk_bytes *lines)
{
    const char *extensions = yk_answers_text(&member->answers, CL_DEVICE_EXTENSIONS);
    for (struct yk_span word; yk_extensions_next(&extensions, &word);) {
        char *name = yk_duplicate(word.data, word.size);
        if (!yk_extensions_have(yk_answers_text(&span->answers, CL_DEVICE_EXTENSIONS), name))
            hide(request, name, lines);
        free(name);
    }
    struct yk_span features = {0};
    yk_answers_find(&member->answers, CL_DEVICE_OPENCL_C_FEATURES, &features);
    cl_name_version feature;
    for (size_t at = 0; at + sizeof feature <= features.size; at += sizeof feature) {
        memcpy(&feature, features.data + at, sizeof feature);
        if (!has_feature(span, feature.name))
            hide(request, feature.name, lines);
    }
}

void yk_span_hide_macros(cl_device_id span, struct yk_build_request *request, struct yk_bytes *text)
{
    static const char BOM[] = "\xef\xbb\xbf", FIRST_LINE[] = "#line 1\n";
    for (cl_uint i = 0; i < span->member_count; i++)
        if (i == 0 || !yk_devices_are_alike(span->members[i], span->members[i - 1]))
            hide_unshared(span, span->members[i], request, text);
    if (yk_bytes_size(text) == 0)
        return;
    size_t skipped = strncmp((const char *)request->text.data, BOM, strlen(BOM)) ? 0 : strlen(BOM);
    yk_bytes_append(text, FIRST_LINE, strlen(FIRST_LINE));
    yk_bytes_append(text, request->text.data + skipped, request->text.size - skipped);
    request->text = yk_bytes_span(text);
}
