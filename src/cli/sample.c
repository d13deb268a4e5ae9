#include "cli/sample.h"

#include "cli/display.h"

#include "base/alloc.h"

#include <CL/cl.h>
#include <string.h>

/* A device is of the first type that it matches, or else of the last. */
static const struct {
    cl_device_type bit;
    const char *name;
} types[] = {
    {CL_DEVICE_TYPE_GPU, "gpu"},
    {CL_DEVICE_TYPE_CPU, "cpu"},
    {CL_DEVICE_TYPE_ACCELERATOR, "fpga"},
    {0, "other"},
};

const char *yk_sample_type_name(uint64_t bits)
{
    size_t type = 0;
    while (types[type].bit && !(types[type].bit & bits))
        type++;
    return types[type].name;
}

static void describe(struct yk_sample_device *device, const struct yk_answers *answers)
{
    device->type = yk_sample_type_name(yk_answers_number(answers, CL_DEVICE_TYPE, 0));
    yk_display_clean(yk_span_of_text(yk_answers_text(answers, CL_DEVICE_NAME)), device->name,
                     sizeof device->name);
    device->compute_units = yk_answers_number(answers, CL_DEVICE_MAX_COMPUTE_UNITS, 0);
    device->memory_bytes = yk_answers_number(answers, CL_DEVICE_GLOBAL_MEM_SIZE, 0);
}

void yk_sample_take_welcome(struct yk_sample *sample, const struct yk_welcome *welcome)
{
    yk_display_clean(welcome->problem, sample->problem.text, sizeof sample->problem.text);
    free(sample->devices);
    sample->device_count = welcome->device_count;
    sample->devices = yk_alloc_array(sample->device_count, sizeof *sample->devices);
    for (size_t i = 0; i < sample->device_count; i++)
        describe(&sample->devices[i], &welcome->devices[i]);
}

static double rate(uint64_t before, uint64_t now, uint64_t milliseconds)
{
    return now > before ? (double)(now - before) * 1000 / (double)milliseconds : 0;
}

/* By the node's own clock, so that an answer that was slow to arrive does not bend the rates. */
void yk_sample_take_census(struct yk_sample *sample, const struct yk_census *census)
{
    const struct yk_census *before = &sample->census;
    sample->has_rates = sample->has_answered && census->uptime_ms > before->uptime_ms;
    if (sample->has_rates) {
        uint64_t time = census->uptime_ms - before->uptime_ms;
        sample->launches_per_second = rate(before->launches, census->launches, time);
        sample->sent_per_second = rate(before->bytes_sent, census->bytes_sent, time);
        sample->received_per_second = rate(before->bytes_received, census->bytes_received, time);
    }
    sample->census = *census;
    sample->has_answered = true;
}

void yk_sample_take_failure(struct yk_sample *sample, const struct yk_error *error)
{
    free(sample->devices);
    *sample = (struct yk_sample){.name = sample->name};
    yk_display_clean(yk_span_of_text(error->text), sample->problem.text,
                     sizeof sample->problem.text);
}

void yk_sample_copy(struct yk_sample *to, const struct yk_sample *from)
{
    free(to->devices);
    *to = *from;
    if (from->devices)
        to->devices = yk_duplicate(from->devices, from->device_count * sizeof *from->devices);
}

/* Frees both. */
static char *join(char *list, char *item)
{
    if (!list)
        return item;
    char *longer = yk_format("%s, %s", list, item);
    free(item);
    free(list);
    return longer;
}

char *yk_sample_device_types(const struct yk_sample *sample)
{
    char *list = NULL;
    for (size_t type = 0; type < YK_COUNT_OF(types); type++) {
        size_t count = 0;
        for (size_t i = 0; i < sample->device_count; i++)
            count += sample->devices[i].type == types[type].name;
        if (count > 0)
            list = join(list, yk_format("%zu %s", count, types[type].name));
    }
    return list ? list : yk_duplicate_text("none");
}

char *yk_sample_device_names(const struct yk_sample *sample)
{
    char *list = NULL;
    for (size_t first = 0, end = 0; first < sample->device_count; first = end) {
        const char *name = sample->devices[first].name;
        while (end < sample->device_count && strcmp(sample->devices[end].name, name) == 0)
            end++;
        list = join(list, end - first > 1 ? yk_format("%zu x %s", end - first, name)
                                          : yk_duplicate_text(name));
    }
    return list ? list : yk_duplicate_text("-");
}
