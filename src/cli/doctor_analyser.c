#include "cli/analyze.h"
#include "cli/doctor.h"
#include "cli/finding.h"

#include "base/clock.h"

#define SAMPLE "kernel void sample(global int *out) { out[get_global_id(0)] = get_group_id(0); }\n"

static const char *find_fault(const struct yk_analysis *analysis)
{
    if (analysis->failure)
        return analysis->failure;
    if (analysis->kernel_count != 1 || analysis->kernels[0].obstacle || !analysis->divisible.size)
        return "the analyser cannot divide the simplest kernel; install Yoke and clang-16 again";
    return NULL;
}

void yk_doctor_check_analyser(bool is_needed)
{
    struct yk_arena arena = {0};
    struct yk_analyzed result;
    struct yk_error error;
    uint64_t start = yk_clock_now();
    const char *fault =
        yk_analyze_source(yk_span_of_text(SAMPLE), "", &arena, &result, &error) == YK_OK
            ? find_fault(&result.analysis)
            : error.text;
    if (fault)
        yk_finding_report(is_needed ? YK_FINDING_PROBLEM : YK_FINDING_WARNING, "span",
                          "no kernel can be divided: %s", fault);
    else
        yk_finding_report(YK_FINDING_OK, "span",
                          "the analyser works, and took %.2f s for a small kernel",
                          (double)(yk_clock_now() - start) / 1e9);
    yk_arena_free(&arena);
}
