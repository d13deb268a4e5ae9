/* What the steps of one inquiry share. The process ends with the job, and frees little before.
 *
 * The program is preprocessed with the device's macros and none of clang's. That expanded text has
 * no conditionals left, and names the macros of a driver's headers, such as FLT_MAX, as the source
 * did. Both the bitcode and the divisible form are made of it, so they are the same program. */
#ifndef YK_ANALYSER_JOB_H
#define YK_ANALYSER_JOB_H

#include "base/alloc.h"
#include "base/table.h"
#include "footprint/analysis.h"
#include "study/inquiry.h"
#include "study/writing.h"

/* What messages call a source that has no name. */
#define YK_JOB_SOURCE_NAME "program.cl"

struct yk_strings {
    const char **items;
    size_t count, capacity;
};

/* All that is known of one identifier. */
struct yk_name {
    const char *text;
    const struct yk_macro *answer; /* the device's, or NULL */
    bool is_asked, needs_value;
    bool is_constant;           /* it is among the job's */
    bool is_option;             /* -D defines it */
    unsigned owners;            /* #define and #undef lines that are sure to have come before */
    struct yk_strings meanings; /* what follows the name in each of its #define lines */
    const char *meaning;        /* the one that holds at this point of the expanded text */
    bool is_in_code;            /* of the expanded text */
    uint64_t visit;
};

struct yk_job {
    struct yk_inquiry inquiry;
    const char *folder; /* private and temporary */
    struct yk_reply reply;
    struct yk_analysis analysis;
    struct yk_arena arena;

    struct yk_table names;
    struct yk_strings asked;
    struct yk_strings constants; /* OpenCL C's own, such as INT_MAX, that # or ## could use up */
    bool has_open_questions;
    uint64_t visits;

    const char *clang, *clang_headers;
    const char *standard;       /* -cl-std=..., or NULL */
    bool has_float_constants;   /* -cl-single-precision-constant */
    struct yk_bytes flags;      /* the options but for -D and -I, as a probe gets them */
    struct yk_strings defines;  /* each as what follows "#define " */
    struct yk_strings searches; /* -I, for clang */
    bool must_stay_whole;       /* a rewritten text might not mean the same */

    struct yk_span expanded; /* ends with a zero byte */
    size_t expanded_start;   /* what comes before is for clang alone */
};

/* A step that returns false has called one of these two. */
static inline bool yk_job_refuse(struct yk_job *job, const char *failure)
{
    job->analysis = (struct yk_analysis){.failure = failure};
    return false;
}

static inline bool yk_job_give_up(struct yk_job *job, enum yk_reply_kind kind, const char *text)
{
    job->reply = (struct yk_reply){.kind = kind, .text = text};
    return false;
}

/* job.c */
void yk_job_do(struct yk_job *job);

/* names.c */
void yk_strings_add(struct yk_strings *strings, const char *string);
struct yk_name *yk_names_find(struct yk_job *job, struct yk_span text);
/* Moves to just after the next identifier of the line; literals and numbers have none. */
bool yk_names_next(const char **at, struct yk_span *identifier);
bool yk_names_is(struct yk_span identifier, const char *text);
bool yk_names_is_among(struct yk_span identifier, const char *list); /* with spaces between */
void yk_names_ask(struct yk_job *job, struct yk_name *name, bool needs_value);

/* options.c */
bool yk_job_read_options(struct yk_job *job);

/* conditionals.c: asks for each macro that they may test and that the program has not set. */
bool yk_job_scan_conditionals(struct yk_job *job);

/* clang.c */
struct yk_clang_run {
    bool has_succeeded;
    struct yk_span output; /* ends with a zero byte */
    const char *messages;
};
bool yk_clang_find(struct yk_job *job);
/* Adds what chooses the language and the target. */
void yk_clang_add_language(const struct yk_job *job, struct yk_strings *arguments);
/* Returns false only for a mishap. Frees `arguments`. */
bool yk_clang_run(struct yk_job *job, struct yk_strings *arguments, struct yk_span source,
                  struct yk_clang_run *run);
/* Fails the analysis with the first error. */
bool yk_clang_refuse(struct yk_job *job, const char *messages);

/* preprocess.c */
bool yk_job_enter_sources(struct yk_job *job);
bool yk_job_preprocess(struct yk_job *job, const char **output);
bool yk_job_answer_for_no_device(struct yk_job *job);
/* Has clang say what is wrong with the source as it was written. */
void yk_job_explain(struct yk_job *job);

/* expand.c */
#define YK_EXPAND_MARK "yoke_device_macro_"
void yk_expand_write_prelude(struct yk_job *job, struct yk_bytes *source);
/* The name that a mark stands for, or else the word itself. */
struct yk_span yk_expand_unmark(struct yk_span word);
bool yk_expand(struct yk_job *job, const char *preprocessed);
/* Whether devices may differ in the value of a macro that OpenCL C or clang has. */
bool yk_expand_varies(const char *name);

#endif
