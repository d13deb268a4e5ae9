/* The analyser's messages, and what it reads of options, directives and preprocessed text itself.
 */
#include "analyser/job.h"
#include "study/probe.h"

#include <string.h>

static void require(bool condition)
{
    if (!condition)
        abort();
}

static void check_messages(struct yk_span input)
{
    struct yk_arena arena = {0};
    struct yk_bytes bytes = {0};
    struct yk_inquiry inquiry;
    struct yk_reply reply;
    if (yk_inquiry_decode(input, &arena, &inquiry)) {
        yk_inquiry_encode(&inquiry, &bytes);
        require(yk_inquiry_decode(yk_write_end(&bytes, &arena), &arena, &inquiry));
    }
    if (yk_reply_decode(input, &arena, &reply)) {
        yk_probe_write(reply.macros, &bytes);
        yk_probe_hear(reply.macros, yk_write_string(&arena, YK_PROBE_PREFIX "%s", reply.text));
    }
    yk_bytes_free(&bytes);
    yk_arena_free(&arena);
}

static void forget_name(void *name)
{
    free(((struct yk_name *)name)->meanings.items);
}

static void check_texts(const char *start, const char *text)
{
    struct yk_job job = {.clang = "clang"};
    struct yk_bytes prelude = {0};
    job.inquiry.sources.options = yk_span_of_text(yk_write_string(&job.arena, "-D%s", text));
    job.inquiry.sources.text = yk_span_of_text(yk_write_string(&job.arena, "%s%s", start, text));
    yk_job_read_options(&job);
    for (size_t i = 0; i < job.defines.count; i++)
        require(!strpbrk(job.defines.items[i], "\r\n"));
    for (size_t i = 0; i < job.searches.count; i++)
        require(!strncmp(job.searches.items[i], "-I/", 3) ||
                !strncmp(job.searches.items[i], "-I./", 4));
    yk_job_scan_conditionals(&job);
    yk_expand_write_prelude(&job, &prelude);
    yk_write(&prelude, "%s%s", start, text);
    yk_expand(&job, (const char *)yk_write_end(&prelude, &job.arena).data);
    yk_table_free(&job.names, forget_name);
    yk_bytes_free(&job.flags);
    free(job.asked.items);
    free(job.defines.items);
    free(job.searches.items);
    yk_arena_free(&job.arena);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    /* Short runs would seldom find these words by chance. */
    static const char *const starts[] = {"#define A(B) B C\n#if A ", "#define A A\n#pragma A ",
                                         "#define ", ("(1+" YK_EXPAND_MARK)};
    check_messages((struct yk_span){data, size});
    char *text = yk_duplicate(data, size);
    check_texts(starts[size % YK_COUNT_OF(starts)], text);
    free(text);
    return 0;
}
