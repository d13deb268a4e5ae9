/* yoke-bench: runs measuring programs on Yoke and on its baselines, and compares what they say. */
#include "applications.h"
#include "child.h"
#include "fail.h"
#include "growth.h"
#include "idle.h"
#include "settings.h"
#include "speed.h"
#include "start.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool measure(const struct settings *settings, json_t *json)
{
    if (settings->idle)
        return idle_run(settings, json);
    if (settings->growth)
        return growth_run(settings, json);
    if (settings->start)
        return start_run(settings, json);
    bool good = !settings->rows || speed_run(settings, json);
    return (!settings->applications || applications_run(settings, json)) && good;
}

int main(int argc, char **argv)
{
    struct settings settings;
    settings_parse(&settings, argc, argv);
    /* Opened first, so that a bad path does not cost a whole measurement. */
    FILE *file = settings.json ? fopen(settings.json, "we") : NULL;
    if (settings.json && !file)
        fail(EXIT_USAGE, "cannot write --json %s: %s", settings.json, strerror(errno));
    child_catch_signals();

    json_t *json = json_pack("{ss ss ss sb}", "version", YOKE_VERSION, "cores", settings.cores,
                             "devices", settings.devices, "quick", settings.quick);
    bool good = measure(&settings, json);

    if (file && (json_dumpf(json, file, JSON_INDENT(2) | JSON_REAL_PRECISION(6)) != 0 ||
                 fputc('\n', file) == EOF || fclose(file) != 0))
        fail(EXIT_FAILURE, "cannot write %s: %s", settings.json, strerror(errno));
    json_decref(json);
    return good ? EXIT_SUCCESS : EXIT_FAILURE;
}
