/* What the tests of options share: the latest result, and an environment that holds nothing else.
 */
#ifndef YK_TESTS_OPTIONS_FIXTURE_H
#define YK_TESTS_OPTIONS_FIXTURE_H

#include "base/alloc.h"
#include "base/options.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cmocka.h>

#define WORDS(...) ((char *[]){__VA_ARGS__, NULL})

static struct yk_options options;
static char **rest;

static inline int start_clean(void **state)
{
    (void)state;
    yk_options_free(&options);
    return clearenv() || setenv("YOKE_CONFIG", "/dev/null", 1);
}

static inline void accept_as(enum yk_scope scope, char **words)
{
    struct yk_error error;
    yk_options_free(&options);
    if (yk_options_from_arguments(scope, words, &options, &rest, &error) != YK_OK)
        fail_msg("refused: %s", error.text);
}

static inline void refuse_as(enum yk_scope scope, char **words, const char *cause)
{
    struct yk_options untouched = {.local_count = 77};
    struct yk_error error;
    assert_int_equal(yk_options_from_arguments(scope, words, &untouched, &rest, &error),
                     YK_ERR_INVALID);
    assert_int_equal(untouched.local_count, 77);
    if (!strstr(error.text, cause) || !strstr(error.text, "; ") || strchr(error.text, '\n'))
        fail_msg("wanted one line with \"%s\" and a cure, got: %s", cause, error.text);
}

/* The path of a file with these bytes, which lasts until the next call. */
static inline char *file_with_bytes(const void *bytes, size_t size)
{
    static int file = -1;
    static char path[32];
    if (file < 0)
        file = memfd_create("options", MFD_CLOEXEC);
    assert_int_equal(ftruncate(file, 0), 0);
    assert_int_equal(pwrite(file, bytes, size, 0), size);
    snprintf(path, sizeof path, "/dev/fd/%d", file);
    return path;
}

static inline char *file_with(const char *text)
{
    return file_with_bytes(text, strlen(text));
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, start_clean, start_clean)

#endif
