/* How this library takes the place of libc's functions, and reaches them. */
#ifndef YK_MIRROR_WRAP_H
#define YK_MIRROR_WRAP_H

#include <stddef.h>

_Static_assert(sizeof(long) == 8, "the functions that end in 64 are taken to be the plain ones");

#define YK_EXPORTED __attribute__((visibility("default")))

/* Begins the definition of libc's `name`. Its name in C is another, so that the promises of libc's
 * headers, such as that a pointer is not NULL, do not hold for it. */
#define YK_WRAP(type, name, parameters)                                                            \
    YK_EXPORTED __attribute__((noinline)) type yk_wrapped_##name parameters __asm__(#name);        \
    type yk_wrapped_##name parameters

#define YK_ALIAS(other, name)                                                                      \
    YK_EXPORTED __typeof__(yk_wrapped_##name) yk_wrapped_##other __asm__(#other)                   \
        __attribute__((alias(#name)))

/* For use in a wrapper's own body. */
#define YK_CALLER __builtin_return_address(0)

struct yk_mirror_next {
    const char *name;
    void *function;
};

/* The function that a wrapper hides. The linker gathers these, and all are looked up at the start,
 * because dlsym is not safe in a signal handler. */
#define YK_NEXT(name)                                                                              \
    (__extension__({                                                                               \
        static struct yk_mirror_next next_ __attribute__((section("yk_next"))) = {#name, NULL};    \
        (__typeof__(&yk_wrapped_##name))(next_.function ? next_.function                           \
                                                        : yk_mirror_look_up(&next_));              \
    }))

/* `arguments` bring their own parentheses. */
#define YK_CALL_NEXT(name, arguments) YK_NEXT(name) arguments // NOLINT(bugprone-macro-parentheses)

void *yk_mirror_look_up(struct yk_mirror_next *next);
void yk_mirror_look_up_all(void);

#endif
