#!/usr/bin/env bash
# yoke analyze, and the divisible form that it prints.
samples=$(realpath "$(dirname "$0")/../study")
# shellcheck source-path=SCRIPTDIR source=cli_checks.sh
source "$(dirname "$0")/cli_checks.sh" "$1"

[[ -x $build/libexec/yoke/yoke-analyser ]] || skip "Yoke was built without the analyser"

cat >two.cl <<'EOF'
kernel void copy(global int *to, const global int *from)
{
    to[get_global_id(0)] = from[get_global_id(0)];
}
kernel void count(global int *bins)
{
    atomic_inc(bins);
}
EOF

has() {
    grep -Eq -- "$2" "$1" || fail "no '$2' in $1"
}

test_patterns_and_the_line_that_prevents_dividing_are_shown() {
    exits 0 yoke analyze two.cl
    has out '^copy: can be divided$'
    has out '^  from \(argument 1\): exact$'
    has out '^    must-write .*\(line 3\)$'
    has out '^count: runs whole: line 7: '
    has_no_temporary_files || fail "a folder is left"
}

test_a_file_from_windows_reads_alike_under_any_name() {
    local name=$'-a "b"\\.cl'
    sed 's/$/\r/; 1s/^/\xef\xbb\xbf/' two.cl >"./$name"
    exits 0 yoke analyze --json -- "$name"
    equal "$(jq -r .file out)" "$name"
    equal "$(jq -c '[.kernels[] | [.name, .divisible, .obstacle_line]]' out)" \
        '[["copy",true,null],["count",false,7]]'
    equal "$(jq -c '.kernels[0].arguments[1] | [.name, .patterns[0].kind, .patterns[0].line]' out)" \
        '["from","read",3]'
}

test_macros_and_headers_come_from_the_flags_and_from_beside_the_file() {
    mkdir -p source "it's mine"
    echo '#define BESIDE beside' >source/near.h
    echo '#define FAR far' >"it's mine/far.h"
    cat >source/main.cl <<'EOF'
#include "near.h"
#include <far.h>
#define JOIN(a, b) a##b
#if SUM == 3 && defined FLAG && !defined __NV_CL_C_VERSION && JOIN(__OPENCL_C, _VERSION__) == 120
kernel void BESIDE(void) {}
kernel void FAR(void) {}
#endif
EOF
    exits 0 yoke analyze source/main.cl -D 'SUM=1 + 2' -DFLAG -I "it's mine" --json
    equal "$(jq -c '[.kernels[].name]' out)" '["beside","far"]'
    equal "$(jq -c '.macros | [.__NV_CL_C_VERSION, .__OPENCL_C_VERSION__, .SUM]' out)" '[false,true,null]'
}

test_an_error_in_the_source_reads_like_a_compilers() {
    printf '#define BAD missing\nkernel void k(global int *p)\n{\n    *p = BAD;\n}\n' >bad.cl
    exits 1 yoke analyze -DUNUSED bad.cl
    equal "$(<out)" ""
    equal "$(head -n 2 err)" $'bad.cl:4:10: error: use of undeclared identifier \'missing\'\n    *p = BAD;'
    echo '#include "absent.h"' >bad.cl
    exits 1 yoke analyze bad.cl
    has err "^bad.cl:1:10: fatal error: 'absent.h' file not found"
}

test_a_macro_of_the_device_that_is_pasted_is_not_taken_for_undefined() {
    cat >pasted.cl <<'EOF'
#define SECOND(a, b, ...) b
#define CHOOSE(x) SECOND(x 1, 0, 0)
#define PASTE(value) CHOOSE(COMMA_##value)
#define IS_ON(name) PASTE(name)
#define COMMA_1 0,
kernel void k(global int *p) { p[IS_ON(cl_khr_fp64)] = 1; }
EOF
    exits 1 yoke analyze pasted.cl
    has err '^pasted.cl:6:.* error: pasting'
}

test_bad_input_is_refused() {
    refuses 2 'no file' yoke analyze
    refuses 2 "unknown option '--fast'" yoke analyze --fast two.cl
    refuses 2 '-D needs a value' yoke analyze two.cl -D
    refuses 2 "-D cannot be '1x'" yoke analyze two.cl -D 1x
    refuses 2 "'nowhere' is no folder" yoke analyze two.cl -I nowhere
    refuses 1 'absent.cl: No such file' yoke analyze absent.cl
    refuses 1 'not text' yoke analyze "$build/bin/yoke"
    refuses 1 "YOKE_CLANG is 'nothing'" env YOKE_CLANG=nothing yoke analyze two.cl
    refuses 1 'is not clang 16' env YOKE_CLANG=true yoke analyze two.cl
    refuses 1 "TIMEOUT cannot be 'soon'" env YOKE_ANALYSIS_TIMEOUT=soon yoke analyze two.cl
    refuses 1 TMPDIR env TMPDIR="$scratch/missing" yoke analyze two.cl
    mkdir bin
    cp "$build/bin/yoke" bin
    refuses 1 'analyser .* is not installed' bin/yoke analyze two.cl
}

test_chunks_of_the_divisible_form_give_the_bytes_of_the_whole_launch() {
    local options=(-DROUNDS=3 -Dtwice=twice_too)
    exits 0 yoke analyze --divisible "${options[@]}" "$samples/awkward.cl"
    mv out divisible.cl
    has divisible.cl 'FLT_MAX .* M_PI_F'
    has divisible.cl '^#pragma unroll TURNS'
    has divisible.cl '^#pragma OPENCL FP_CONTRACT OFF'
    ! grep -E '__builtin|#include' divisible.cl || fail "other drivers may not take that"
    cp "$samples"/awkward.* .
    exits 0 chunks awkward.cl divisible.cl "${options[*]} -I. -cl-kernel-arg-info"
    equal "$(sort out | xargs)" 'callee caller geometry'
}

test_a_computed_dimension_does_not_keep_the_divisible_form_from_loading() {
    cat >turned.cl <<'EOF'
kernel void turned(global int *out, global int *in, int one)
{
    int d = one >> 1 & 1;
    out[get_global_id(1 - d) * 64 + get_global_id(d)] = get_group_id(1 - d);
}
EOF
    exits 0 yoke analyze --divisible turned.cl
    mv out divisible.cl
    prints turned chunks turned.cl divisible.cl -cl-kernel-arg-info
    echo 'size_t id(int d) { return get_group_id(d); } kernel void k(global int *p) { p[id(1)] = 1; }' >fixed.cl
    exits 0 yoke analyze --divisible fixed.cl
    ! grep volatile out || fail "a constant dimension is made slow"
}

run_tests
