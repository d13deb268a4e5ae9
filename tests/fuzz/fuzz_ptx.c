/* Any bytes as a fat binary, as a format of printf, and as PTX. Random letters seldom get past a
 * kernel's first line, so the bytes also choose instructions and operands. */
#include "base/alloc.h"
#include "front/cuda/fatbin.h"
#include "front/cuda/print.h"
#include "front/cuda/ptx/translate.h"

#include <string.h>

static const char HEAD[] = ".global .u64 g; .const .b8 c[8] = {1}; .global .u64 pg = generic(g)+8; "
                           ".extern .shared .b8 d[];"
                           ".extern .func (.param .b32 r) vprintf(.param .b64 a, .param .b64 b);"
                           ".func (.param .b64 r) f(.param .b8 a[16]) { .reg .b64 %x; ld.param.u64 "
                           "%x, [a+4]; st.param.b64 [r], %x; ret; }"
                           ".entry k(.param .u64 p, .param .b8 s[20]) { .reg .pred %p<2>; .reg "
                           ".b32 %r<2>; .reg .b64 %d<3>; .reg .f32 %f;"
                           ".local .b8 l[8]; .shared .b8 t[8]; .param .b8 q[16]; .param .b64 w; T: "
                           ".branchtargets A, B; A: ";

static const char *const OPCODES[] = {"add.s64",
                                      "sub.cc.u32",
                                      "madc.hi.cc.u64",
                                      "mul.wide.s16",
                                      "and.pred",
                                      "mov.b64",
                                      "mov",
                                      "cvt.rzi.s32.f32",
                                      "cvt.rp.f32.u64",
                                      "cvt.sat.u8.s32",
                                      "fma.rm.ftz.f32",
                                      "div.rz.f64",
                                      "dp4a.u32.s32",
                                      "setp.lt.or.s32",
                                      "set.eq.f32.b32",
                                      "selp.b64",
                                      "slct.u32.f32",
                                      "testp.normal.f32",
                                      "cvta.to.global.u64",
                                      "cvta.shared.u64",
                                      "cvta.param.u64",
                                      "isspacep.const",
                                      "ld.param.u64",
                                      "ld.param.v2.u32",
                                      "st.param.b32",
                                      "ld.u64",
                                      "ld.const.u8",
                                      "st.v2.b32",
                                      "ld.volatile.shared.u32",
                                      "atom.cas.b64",
                                      "red.add.f32",
                                      "bar.sync",
                                      "bar.red.popc.u32",
                                      "shfl.sync.idx.b32",
                                      "vote.sync.all.pred",
                                      "match.all.sync.b64",
                                      "redux.sync.min.s32",
                                      "activemask.b32",
                                      "bra",
                                      "@%p1 bra",
                                      "brx.idx",
                                      "@!%p0 exit",
                                      "ret",
                                      "trap",
                                      "call (w), f, (q)",
                                      "call (w), vprintf, (w, q)",
                                      "call k, (p, s)",
                                      "{",
                                      "}",
                                      "B:"};

static const char *const OPERANDS[] = {
    "%p0",      "!%p1", "%r0",    "%r1",        "%d0", "%d1",     "%d2",        "%f", "%tid.x",
    "%ctaid.y", "0",    "-1",     "0f3f800000", "_",   "%r0|%p0", "{%r0, %r1}", "{}", "[%d0]",
    "[%d1+8]",  "[p]",  "[s+16]", "[q+4]",      "[w]", "[t]",     "[pg]",       "s",  "q",
    "g",        "c",    "d",      "l",          "f",   "A",       "B",          "T"};

static void translate(struct yk_span text)
{
    struct yk_ptx_module module;
    bool is_read = yk_ptx_module_read(text, &module, NULL) == YK_OK;
    for (const struct yk_ptx_symbol *it = module.symbols; is_read && it; it = it->next) {
        for (int is_for_nvidia = 0;
             is_for_nvidia < 2 && it->function && it->function->is_kernel && it->function->body;
             is_for_nvidia++) {
            struct yk_bytes source = {0};
            struct yk_ptx_kernel kernel;
            struct yk_error error = {""};
            if (yk_ptx_translate(&module, it, "k", is_for_nvidia, &source, &kernel, &error) !=
                YK_OK) {
                if (!*error.text || yk_bytes_size(&source) > 0)
                    abort();
                continue;
            }
            for (uint32_t i = 0; i < kernel.value_count; i++) {
                struct yk_ptx_value value = kernel.values[i];
                if (value.is_bank
                        ? value.index >= module.bank_count
                        : value.offset + value.size > it->function->parameters[value.index].size)
                    abort();
            }
            free(kernel.values);
            yk_bytes_free(&source);
        }
    }
    yk_ptx_module_free(&module);
}

static void add(struct yk_bytes *text, const char *part)
{
    yk_bytes_append(text, part, strlen(part));
}

static void invent_kernel(const uint8_t *at, const uint8_t *end, struct yk_bytes *text)
{
    add(text, HEAD);
    while (end - at >= 2) {
        add(text, OPCODES[*at++ % YK_COUNT_OF(OPCODES)]);
        for (int count = *at++ % 6, i = 0; i < count && at < end; i++) {
            add(text, i ? ", " : " ");
            add(text, OPERANDS[*at++ % YK_COUNT_OF(OPERANDS)]);
        }
        add(text, ";\n");
    }
    add(text, "B: ret; }");
}

static const char *fetch_text(void *owner, uint64_t address)
{
    (void)address;
    return owner;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static FILE *nowhere;
    struct yk_span input = {data, size};
    struct yk_bytes text = {0}, unpacked = {0};
    char *format = yk_duplicate(data, size);
    nowhere = nowhere ? nowhere : fopen("/dev/null", "we");
    yk_cuda_print(nowhere, format, input, fetch_text, "text");
    free(format);
    yk_fatbin_find_ptx(input, &unpacked, NULL);
    yk_bytes_free(&unpacked);
    translate(input);
    invent_kernel(data, data + size, &text);
    translate(yk_bytes_span(&text));
    /* The same with one letter changed, which reaches the declarations. */
    if (size >= 3) {
        yk_bytes_data(&text)[(size_t)(data[0] << 8 | data[1]) % yk_bytes_size(&text)] = data[2];
        translate(yk_bytes_span(&text));
    }
    yk_bytes_free(&text);
    return 0;
}
