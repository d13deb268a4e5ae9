/* A program for the tests to replicate. A scene requires what it can know beforehand, and prints
 * the rest, which must then be equal in all copies. */
#ifndef YK_TESTS_WITNESS_H
#define YK_TESTS_WITNESS_H

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#define REQUIRE(condition) require(condition, #condition, __LINE__)
#define FAILS(call, error) REQUIRE((call) == -1 && errno == (error))
#define SHOW(value) printf("%s: %lld\n", #value, (long long)(value))

struct scene {
    const char *name;
    void (*play)(void);
};

/* Each list ends with zeros. */
extern const struct scene file_scenes[], process_scenes[];

static inline void require(int holds, const char *text, int line)
{
    if (holds)
        return;
    printf("line %d: not so: %s (errno %d)\n", line, text, errno);
    fflush(stdout);
    exit(1);
}

void show_bytes(const void *bytes, size_t size);

/* The number of this copy, by which a scene can diverge on purpose. */
unsigned own_copy(void);

/* A function of the preloaded library's, or of a library that has been loaded since. */
void *function_named(const char *name);

#endif
