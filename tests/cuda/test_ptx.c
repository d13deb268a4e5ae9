/* What the translator finds out about a kernel, and what it refuses. It needs no toolkit;
 * test_instructions.sh runs what it writes. */
#include "base/alloc.h"
#include "front/cuda/fatbin.h"
#include "front/cuda/print.h"
#include "front/cuda/ptx/translate.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>
#include <lz4.h>
#include <zstd.h>

struct outcome {
    char roots[16]; /* a letter for each parameter or variable that memory is reached through; ? for
                       any */
    bool is_stepped, pauses_twice;
    struct yk_error error;
};

/* The kernel has loaded its parameters a, b and n. */
static struct outcome translate(const char *body)
{
    char *text =
        yk_format(".global .u32 v;\n.func (.param .b64 r) same(.param .b64 x) { .reg .b64 %%t; "
                  "ld.param.u64 %%t, [x]; st.param.b64 [r], %%t; ret; }\n"
                  ".func again() { call again; ret; }\n.extern .func malloc();\n"
                  ".entry k(.param .u64 a, .param .u64 b, .param .u64 n) { .reg .pred %%p; .reg "
                  ".b32 %%r<2>; .reg .b64 %%a, %%b, %%n, %%x, %%y;"
                  "ld.param.u64 %%a, [a]; ld.param.u64 %%b, [b]; ld.param.u64 %%n, [n];\n%s }",
                  body);
    struct outcome it = {0};
    struct yk_ptx_module module;
    struct yk_ptx_kernel kernel;
    struct yk_bytes source = {0};
    assert_int_equal(yk_ptx_module_read(yk_span_of_text(text), &module, NULL), YK_OK);
    if (yk_ptx_translate(&module, yk_ptx_module_find(&module, "k"), "k", false, &source, &kernel,
                         &it.error) == YK_OK) {
        size_t count = 0;
        for (uint32_t i = 0; i < kernel.value_count; i++)
            if (kernel.values[i].is_root)
                it.roots[count++] = "abnv"[kernel.values[i].is_bank ? 3 : kernel.values[i].index];
        it.roots[count] = kernel.has_table ? '?' : 0;
        it.is_stepped =
            memmem(yk_bytes_data(&source), yk_bytes_size(&source), "pause:", strlen("pause:"));
        it.pauses_twice =
            memmem(yk_bytes_data(&source), yk_bytes_size(&source), "resume2:", strlen("resume2:"));
        free(kernel.values);
    }
    yk_bytes_free(&source);
    yk_ptx_module_free(&module);
    free(text);
    return it;
}

#define POINTERS "cvta.to.global.u64 %a, %a; cvta.to.global.u64 %b, %b;"
#define STORE "st.global.u32 [%x], 1;"

static void an_address_is_traced_to_the_arguments_that_it_may_come_from(void **state)
{
    static const char *const CASES[][2] = {
        {POINTERS "add.s64 %x, %a, %n;" STORE, "a"},
        {POINTERS "ld.global.u64 %y, [%b]; add.s64 %x, %y, %a;" STORE, "ab"},
        {POINTERS "selp.b64 %x, %a, %b, %p;" STORE, "ab"},
        {POINTERS "mov.u64 %x, %a; L:" STORE "mov.u64 %x, %b; @%p bra L;", "ab"},
        {POINTERS "sub.s64 %y, %a, %b; add.s64 %x, %b, %y;" STORE, "ab"},
        {POINTERS "sub.s64 %y, %a, %b; add.s64 %x, %n, %y;" STORE, "an"},
        {POINTERS "add.s64 %y, %a, 15; and.b64 %x, %y, -16;" STORE, "a"},
        {POINTERS "div.u64 %y, %a, 24; mul.lo.u64 %y, %y, 24; selp.b64 %x, %b, %y, %p;" STORE,
         "ab"},
        {"add.s64 %x, %a, %n; st.u32 [%x], 1;", "an"},
        {"mov.u64 %y, v; add.s64 %x, %y, %n;" STORE, "v"},
        {"{ .param .b64 in; .param .b64 out; st.param.b64 [in], %b; call (out), same, (in); "
         "ld.param.b64 %x, [out]; }" STORE,
         "b"},
        {"mov.b64 %y, b; ld.param.u64 %x, [%y];" STORE, "b"},
        {POINTERS "ld.global.u64 %x, [%a];" STORE, "a?"},
        {POINTERS "mov.b64 %y, {%r0, %r1}; selp.b64 %x, %a, %y, %p;" STORE, "?"},
    };
    (void)state;
    for (size_t i = 0; i < YK_COUNT_OF(CASES); i++) {
        struct outcome it = translate(CASES[i][0]);
        if (strcmp(it.roots, CASES[i][1]) != 0)
            fail_msg("%s reaches '%s' %s", CASES[i][0], it.roots, it.error.text);
    }
}

#define BY(source) "mov.u32 %r0, " source "; setp.lt.u32 %p, %r0, 5;"

static void a_kernel_is_stepped_only_if_threads_may_miss_a_barrier(void **state)
{
    static const struct {
        const char *body;
        bool is_stepped;
    } CASES[] = {
        {BY("%tid.x") "@%p bra L; add.u32 %r1, %r1, 1; L: bar.sync 0;", false},
        {BY("%ctaid.x") "@%p ret; bar.sync 0;", false},
        {"L: bar.sync 0; add.u32 %r1, %r1, 1; setp.lt.u32 %p, %r1, 9; @%p bra L;", false},
        {BY("%tid.x") "@%p ret;", false},
        {".reg .pred %q; setp.eq.u64 %q, %n, 0; @%q bra L; bar.sync 0;" BY(
             "%tid.x") "@%p bra L; mov.u32 %r1, 1; L:",
         true},
        {".reg .pred %q; setp.eq.u64 %q, %n, 0; @%q bra L; bar.sync 0; L:" BY(
             "%tid.x") "@%p ret; mov.u32 %r1, 1;",
         false},
        {"L: ld.volatile.global.u32 %r1, [v]; setp.eq.u32 %p, %r1, 0; @%p bra L;", true},
        {"L: atom.global.cas.b32 %r1, [v], %r0, 7; setp.ne.u32 %p, %r1, %r0; @%p bra L;", false},
        {BY("%tid.x") "@%p ret; bar.sync 0;", true},
        {BY("%laneid") "@%p bar.warp.sync 31;", true},
        {"L: bar.sync 0;" BY("%tid.y") "@%p bra L;", true},
        {BY("%tid.x") "@%p bra L; mov.u32 %r1, 1; L: setp.eq.u32 %p, %r1, 0; @%p ret; bar.sync 0;",
         true},
        {"atom.global.add.u32 %r1, [v], 1;" BY("%r1") "@%p ret; bar.sync 0;", true},
    };
    (void)state;
    for (size_t i = 0; i < YK_COUNT_OF(CASES); i++) {
        struct outcome it = translate(CASES[i].body);
        if (*it.error.text || it.is_stepped != CASES[i].is_stepped)
            fail_msg("%s: stepped is %d %s", CASES[i].body, it.is_stepped, it.error.text);
    }
}

static void a_loop_that_a_thread_may_resume_within_pauses_at_its_end(void **state)
{
    (void)state;
    assert_true(translate(BY("%tid.x") "L: @%p bra M; bar.sync 0; M: @%p bra L;").pauses_twice);
    assert_false(translate(BY("%tid.x") "L: bar.sync 0; M: @%p bra M; @%p bra L;").pauses_twice);
}

static void what_is_not_covered_is_refused_by_name_and_line(void **state)
{
    static const char *const CASES[][2] = {
        {"fns.b32 %r0, %r1, 0, 1;", "'fns.b32' is not covered (line 6 "},
        {"min.relu.s32 %r0, %r1, 1;", "'min.relu.s32'"},
        {"min.NaN.f32 %r0, %r1, %r1;", "'min.NaN.f32'"},
        {"cvt.rn.f16.f32 %r0, %r1;", "'cvt.rn.f16.f32'"},
        {"prmt.b32.f4e %r0, %r1, %r1, 1;", "'prmt.b32.f4e'"},
        {"bar.sync 1, 64;", "'bar.sync'"},
        {"bar.arrive 1;", "'bar.arrive'"},
        {"mov.u32 %r0, %smid;", "'%smid'"},
        {"call again;", "recursion"},
        {"call malloc;", "'malloc'"},
        {"call %a;", "function pointer"},
        {"ld.param.u64 %x, [a+4];", "outside the parameter 'a'"},
    };
    (void)state;
    for (size_t i = 0; i < YK_COUNT_OF(CASES); i++) {
        struct outcome it = translate(CASES[i][0]);
        if (!strstr(it.error.text, CASES[i][1]))
            fail_msg("%s gives '%s'", CASES[i][0], it.error.text);
    }
}

static void ptx_is_found_however_it_is_packed(void **state)
{
    enum { PLAIN = 0, LZ4 = 0x2000, ZSTD = 0x8000, ROOM = 64 };
    static const char TEXT[ROOM] = ".version 9.0";
    static const uint64_t PACKINGS[] = {PLAIN, LZ4, ZSTD};
    (void)state;
    for (size_t i = 0; i < YK_COUNT_OF(PACKINGS); i++) {
        uint64_t words[18] = {0x100001ba55ed50,  sizeof words - 16, 1 | UINT64_C(64) << 32, ROOM,
                              [7] = PACKINGS[i], [9] = ROOM};
        char *payload = memcpy(&words[10], TEXT, ROOM);
        words[4] = PACKINGS[i] == ZSTD ? ZSTD_compress(payload, ROOM, TEXT, ROOM, 1)
                   : PACKINGS[i]       ? (uint64_t)LZ4_compress_default(TEXT, payload, ROOM, ROOM)
                                       : 0;
        struct yk_span container = {(const uint8_t *)words, yk_fatbin_size((const uint8_t *)words)};
        struct yk_bytes text = {0};
        struct yk_error error;
        assert_int_equal(yk_fatbin_find_ptx(container, &text, &error), YK_OK);
        assert_string_equal((const char *)yk_bytes_data(&text), TEXT);
        words[2]++; /* machine code */
        assert_int_not_equal(yk_fatbin_find_ptx(container, &text, &error), YK_OK);
        assert_non_null(strstr(error.text, "no PTX"));
        yk_bytes_free(&text);
    }
}

static const char *fetch_text(void *owner, uint64_t address)
{
    return (const char *)owner + address;
}

static void printf_takes_each_argument_at_its_alignment(void **state)
{
    const struct {
        int small;
        double real;
        int width, letter;
        uint64_t text;
        long long large;
    } arguments = {-7, 2.5, -3, 'x', 2, -5000000000};
    char *text;
    size_t size;
    FILE *output = open_memstream(&text, &size);
    (void)state;
    yk_cuda_print(output, "%+04d %.2f [%*c] %s %lld %% %n %d %",
                  (struct yk_span){(const uint8_t *)&arguments, sizeof arguments}, fetch_text,
                  "%s%n");
    fclose(output);
    assert_string_equal(text, "-007 2.50 [x  ] %n -5000000000 % %n %d %");
    free(text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_address_is_traced_to_the_arguments_that_it_may_come_from),
        cmocka_unit_test(a_kernel_is_stepped_only_if_threads_may_miss_a_barrier),
        cmocka_unit_test(a_loop_that_a_thread_may_resume_within_pauses_at_its_end),
        cmocka_unit_test(what_is_not_covered_is_refused_by_name_and_line),
        cmocka_unit_test(ptx_is_found_however_it_is_packed),
        cmocka_unit_test(printf_takes_each_argument_at_its_alignment),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
