#!/usr/bin/env bash
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"

# is_refused LINE PATTERN SOURCE
is_refused() {
    printf '%b\n' "$3" >wrong.cl
    exits 1 yoke synth wrong.cl -o refused --no-resources
    grep -q "^wrong.cl:$1:.*error: .*$2" err || fail "no error in line $1 with '$2'"
    [[ ! -e refused ]] || fail "there is a circuit"
}

reports() {
    grep -qE "$1" verilog/report.txt || fail "the report lacks '$1': $(<verilog/report.txt)"
}

test_the_report_shows_loops_and_the_memory_of_each_buffer() {
    lints "$here/samples.cl"
    reports '^  loop of line 13: depth [0-9]+, initiation interval 1, holds 128 work-items$'
    reports '^  loop of line 23: .* in whole groups$'
    equal "$(sed -n 's/^  memory of //p' verilog/report.txt | head -n 9 | paste -sd '|')" \
        "a: 1 burst stream|b: 1 burst stream|c: 1 write stream|a: 1 read cache|b: 1 read cache|\
c: 1 write stream|a: 1 burst stream|sum: a shared cache of 8192 bytes, for 1 access|\
parts: local, 1024 bytes in 4 banks, for 5 accesses"
    has_no_temporary_files || fail "a folder is left"
}

test_a_buffer_that_is_read_back_has_a_cache_whose_accesses_take_turns() {
    printf 'kernel void k(global int *a, global int *b) {\nwhile (a[0] < 9) a[a[1]]++;\nb[b[0]]++; }' >k.cl
    lints k.cl
    reports 'line 2: .* interval 4,'
    reports 'of a: a shared cache'
    reports 'of b: 1 read cache, 1 burst stream, 1 write stream'
    lints k.cl --may-alias
    reports 'of a, b: a shared cache'
}

test_every_shape_of_circuit_passes_the_linter() {
    echo 'kernel void nothing(void) {} kernel void module(int wire) { while (wire); }' >empty.cl
    lints empty.cl
    lints "$here/kernels.cl" -DLANGUAGE -DBUILT_INS -DTOGETHER -DUNRULY --bus-bytes 8 --latency 1
    YOKE_TEST_SEED=5 fpga_random --print >random.cl
    lints random.cl --copies 3 --bus-bytes=128 --group-size 1
}

test_what_is_not_covered_is_refused_with_its_line() {
    is_refused 2 'a call of .printf' 'kernel void k(void) {\nprintf("x"); }'
    is_refused 2 'the image2d_t .picture' '\nkernel void k(read_only image2d_t picture) {}'
    is_refused 2 'calls itself' 'int f(int n) { return n < 2 ? 1 : f(n - 1) + f(n - 2); }\nkernel void k(global int *a) { *a = f(*a); }'
    is_refused 3 'a call of .helper' 'int helper(void);\nkernel void k(global int *a) {\n*a = helper(); }'
    is_refused 2 'assembler' 'kernel void k(void) {\n__asm__ volatile("nop"); }'
    is_refused 3 'a buffer or to a constant' 'constant int T[] = {1, 2};\nkernel void k(constant int *a, global int *b) {\n*b = (*b ? a : T)[b[1]]; }'
    is_refused 1 'bytes of local memory' 'kernel void k(global int *a) { local int big[9000]; big[*a] = 1; a[1] = big[a[2]]; }'
    is_refused 1 'bytes of private memory' 'kernel void k(global int *a) { int big[90000]; big[*a] = 1; a[1] = big[a[2]]; }'
    is_refused 2 'undeclared' 'kernel void k(global int *a) {\n*a = b; }'
}

test_wrong_options_are_refused() {
    echo 'int f(void) { return 1; }' >plain.cl
    refuses 2 'add -o' yoke synth plain.cl
    refuses 2 '-o needs' yoke synth plain.cl -o
    refuses 2 "copies cannot be '0'" yoke synth plain.cl -o out.d --copies 0
    refuses 2 "copies cannot be ''" yoke synth plain.cl -o out.d --copies
    refuses 2 'power of two' yoke synth plain.cl -o out.d --bus-bytes 24
    refuses 2 'unknown option' yoke synth plain.cl -o out.d --fast
    refuses 1 'missing.cl' yoke synth missing.cl -o out.d
    refuses 1 'has no kernel' yoke synth plain.cl -o out.d
    refuses 1 'cannot (make|write)' yoke synth "$here/samples.cl" -o plain.cl --no-resources
}

test_a_file_from_windows_and_an_odd_folder_give_the_same_circuit() {
    head -n 7 "$here/samples.cl" >clean.cl
    { printf '\xef\xbb\xbf' && sed 's/$/\r/' clean.cl; } >saved.cl
    exits 0 yoke synth clean.cl -o clean --no-resources
    exits 0 yoke synth saved.cl -o "it's; odd" --no-resources
    diff -r clean "it's; odd" || fail "they differ"
}

test_yosys_counts_resources() {
    command -v yosys >/dev/null || return 0
    head -n 7 "$here/samples.cl" >small.cl
    seconds_allowed=150 exits 0 yoke synth small.cl -o verilog --bus-bytes 8
    reports 'no board: [1-9][0-9]{2,} LUTs, [1-9][0-9]{2,} flip-flops, .* 0 latches$'
    cmp out verilog/report.txt || fail "the report differs from the output"
}

run_tests
