/* A program sees an OpenCL 3.0 platform that lacks some features, whatever its driver is. This
 * makes the driver's compiler agree. */
#include "device/opencl/driver.h"

#include "model/extensions.h"

#include <ctype.h>
#include <string.h>

static bool starts_with_version(const char *text)
{
    return isdigit((unsigned char)text[0]) && text[1] == '.' && isdigit((unsigned char)text[2]);
}

/* The first "D.D" of the text, as 120 for 1.2; or 0. */
static unsigned version_in(const char *text)
{
    for (; *text; text++)
        if (starts_with_version(text))
            return (unsigned)(text[0] - '0') * 100 + (unsigned)(text[2] - '0') * 10;
    return 0;
}

unsigned yk_driver_version(const struct yk_device *device)
{
    char text[1024] = "";
    clGetPlatformInfo(device->platform, CL_PLATFORM_VERSION, sizeof text - 1, text, NULL);
    return version_in(text);
}

void yk_driver_find_function(const struct yk_device *device, const char *name, void *function)
{
    void *address = clGetExtensionFunctionAddressForPlatform(device->platform, name);
    memcpy(function, &address, sizeof address);
}

/* Programs take -cl-std from the platform's version. On an older driver they would have asked for
 * less, so they get the most that the device has. */
const char *yk_driver_adapt_options(const struct yk_device *device, struct yk_span options,
                                    struct yk_arena *arena)
{
    static const char FLAG[] = "-cl-std=CL";
    char *text = (char *)yk_arena_copy(arena, options).data;
    unsigned most = version_in(yk_answers_text(&device->answers, CL_DEVICE_OPENCL_C_VERSION));
    bool is_quoted = false;
    for (char *at = text; most != 0 && *at; at++) {
        is_quoted ^= *at == '"';
        if (is_quoted || (at > text && !isspace((unsigned char)at[-1])) ||
            strncmp(at, FLAG, strlen(FLAG)) != 0)
            continue;
        char *number = at + strlen(FLAG);
        if (starts_with_version(number) && version_in(number) <= 300 &&
            version_in(number) > yk_driver_version(device)) {
            number[0] = (char)('0' + most / 100);
            number[2] = (char)('0' + most / 10 % 10);
        }
    }
    return text;
}

static bool has(struct yk_span text, struct yk_span name)
{
    return text.size > 0 && memmem(text.data, text.size, name.data, name.size);
}

static void hide_macro(const struct yk_build_request *request, struct yk_span name,
                       struct yk_bytes *prologue)
{
    bool is_mentioned = has(request->text, name);
    for (uint32_t i = 0; i < request->file_count; i++)
        is_mentioned = is_mentioned || has(request->files[i].text, name);
    for (uint32_t i = 0; i < request->header_count; i++)
        is_mentioned = is_mentioned || has(request->headers[i].text, name);
    if (!is_mentioned)
        return;
    yk_bytes_append(prologue, "#undef ", strlen("#undef "));
    yk_bytes_append(prologue, name.data, name.size);
    yk_bytes_append(prologue, "\n", 1);
}

/* Kernels test the macros of extensions and features. Nearly every source is left as it is. */
struct yk_span yk_driver_adapt_source(const struct yk_device *device,
                                      const struct yk_build_request *request,
                                      struct yk_arena *arena)
{
    static const char BOM[] = "\xef\xbb\xbf", FIRST_LINE[] = "#line 1\n";
    struct yk_bytes adapted = {0};
    struct yk_span name, features = {0}, text = request->text;
    const char *extensions = yk_answers_text(&device->answers, CL_DEVICE_EXTENSIONS);
    while (yk_extensions_next(&extensions, &name))
        if (!yk_extension_carried(name))
            hide_macro(request, name, &adapted);
    yk_answers_find(&device->answers, CL_DEVICE_OPENCL_C_FEATURES, &features);
    cl_name_version feature;
    for (size_t at = 0; at + sizeof feature <= features.size; at += sizeof feature) {
        memcpy(&feature, features.data + at, sizeof feature);
        name =
            (struct yk_span){(uint8_t *)feature.name, strnlen(feature.name, sizeof feature.name)};
        if (!yk_feature_is_carried(name))
            hide_macro(request, name, &adapted);
    }
    if (yk_bytes_size(&adapted) == 0)
        return text;
    size_t skipped = strncmp((const char *)text.data, BOM, strlen(BOM)) == 0 ? strlen(BOM) : 0;
    yk_bytes_append(&adapted, FIRST_LINE, strlen(FIRST_LINE));
    yk_bytes_append(&adapted, text.data + skipped, text.size - skipped);
    text = yk_arena_copy(arena, yk_bytes_span(&adapted));
    yk_bytes_free(&adapted);
    return text;
}
