#include "cli/status_view.h"

#include "base/alloc.h"

#include <jansson.h>
#include <time.h>

/* Jansson's integers are signed. */
static json_int_t integer(uint64_t value)
{
    return (json_int_t)YK_MIN(value, (uint64_t)INT64_MAX);
}

static json_t *devices_to_json(const struct yk_sample *sample)
{
    json_t *devices = json_array();
    for (size_t i = 0; i < sample->device_count; i++) {
        const struct yk_sample_device *device = &sample->devices[i];
        json_array_append_new(devices,
                              json_pack("{ss ss sI sI}", "type", device->type, "name", device->name,
                                        "compute_units", integer(device->compute_units),
                                        "memory_bytes", integer(device->memory_bytes)));
    }
    return devices;
}

static void add_census(json_t *node, const struct yk_census *census)
{
    const struct {
        const char *key;
        uint64_t value;
    } figures[] = {
        {"uptime_ms", census->uptime_ms},
        {"clients", census->clients},
        {"clients_served", census->clients_served},
        {"buffer_bytes", census->buffer_bytes},
        {"memory_bytes", census->memory_bytes},
        {"available_bytes", census->available_bytes},
        {"launches", census->launches},
        {"bytes_sent", census->bytes_sent},
        {"bytes_received", census->bytes_received},
    };
    for (size_t i = 0; i < YK_COUNT_OF(figures); i++)
        json_object_set_new(node, figures[i].key, json_integer(integer(figures[i].value)));
}

static json_t *node_to_json(const struct yk_sample *sample)
{
    json_t *node = json_pack("{ss sb ss}", "name", sample->name, "answered", sample->has_answered,
                             "problem", sample->problem.text);
    if (!sample->has_answered)
        return node;
    json_object_set_new(node, "devices", devices_to_json(sample));
    add_census(node, &sample->census);
    if (sample->has_rates)
        json_object_set_new(node, "per_second",
                            json_pack("{sf sf sf}", "launches", sample->launches_per_second,
                                      "bytes_sent", sample->sent_per_second, "bytes_received",
                                      sample->received_per_second));
    return node;
}

static int append(const char *text, size_t size, void *output)
{
    yk_bytes_append(output, text, size);
    return 0;
}

void yk_status_json(const struct yk_sample *samples, size_t count, bool with_rates,
                    struct yk_bytes *output)
{
    json_t *nodes = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(nodes, node_to_json(&samples[i]));
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    json_t *json = json_pack("{sI so}", "time_ms",
                             (json_int_t)now.tv_sec * 1000 + now.tv_nsec / 1000000, "nodes", nodes);
    json_dump_callback(json, append, output,
                       JSON_REAL_PRECISION(12) | (with_rates ? JSON_COMPACT : JSON_INDENT(2)));
    json_decref(json);
    yk_bytes_append(output, "\n", 1);
}
