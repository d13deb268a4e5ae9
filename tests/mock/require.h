#ifndef YK_TESTS_MOCK_REQUIRE_H
#define YK_TESTS_MOCK_REQUIRE_H

#include <stdio.h>
#include <stdlib.h>

/* An assertion that no build leaves out. */
#define REQUIRE(condition) ((condition) ? (void)0 : mock_give_up(#condition, __FILE__, __LINE__))

static inline _Noreturn void mock_give_up(const char *condition, const char *file, int line)
{
    fprintf(stderr, "%s:%d: the node has broken this rule: %s\n", file, line, condition);
    abort();
}

#endif
