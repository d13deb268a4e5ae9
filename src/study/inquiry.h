/* What the analyser is asked, and what it replies. Pure.
 *
 * The first inquiry about a program has no macros. If the program depends on some that a device may
 * predefine, the reply lists them, and the next inquiry brings the device's answers. */
#ifndef YK_STUDY_INQUIRY_H
#define YK_STUDY_INQUIRY_H

#include "base/arena.h"
#include "model/build.h"

enum {
    YK_INQUIRY_VERSION = 1,
    YK_INQUIRY_MAX_BYTES = 256 << 20, /* of an inquiry or a reply */
    YK_INQUIRY_MAX_MACROS = 8192,
    YK_INQUIRY_MAX_ROUNDS = 5,
};

struct yk_macro {
    const char *name; /* an identifier */
    bool needs_value; /* and not only whether it is defined */
    /* The answer. The value is what #if makes of it. */
    bool is_defined, is_unsigned;
    uint64_t value;
};

struct yk_macros {
    uint32_t count;
    struct yk_macro *items;
};

struct yk_inquiry {
    struct yk_build_request sources; /* its text, options, folder, files and headers */
    uint32_t address_bits;
    bool has_no_device; /* clang answers for the macros itself, and its messages come back */
    struct yk_macros macros;
};

enum yk_reply_kind {
    YK_REPLY_ANALYSIS,  /* `analysis`, which may hold a failure that the program is to blame for */
    YK_REPLY_QUESTIONS, /* `macros` need answers, from a build with the options in `text` */
    YK_REPLY_MISHAP,    /* `text` says what went wrong this time */
    YK_REPLY_ABSENT,    /* `text` says what is not installed */
};

struct yk_reply {
    enum yk_reply_kind kind;
    const char *text;        /* with an analysis: the compiler's messages, or "" */
    struct yk_macros macros; /* with an analysis: those that it took for granted */
    struct yk_span analysis; /* as footprint/codec.h has it */
};

/* Both append. The decoders are safe on any bytes, and point into those and into the arena. */
void yk_inquiry_encode(const struct yk_inquiry *inquiry, struct yk_bytes *output);
void yk_reply_encode(const struct yk_reply *reply, struct yk_bytes *output);
bool yk_inquiry_decode(struct yk_span input, struct yk_arena *arena, struct yk_inquiry *inquiry);
bool yk_reply_decode(struct yk_span input, struct yk_arena *arena, struct yk_reply *reply);

#endif
