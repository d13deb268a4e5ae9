#!/usr/bin/env bash
# The analysis as a program's process gets it: the device's macros, the options, the cache, and the
# analyser's life. A wrapper of clang counts its runs, and hangs while the file `hang` is there.
# shellcheck source-path=SCRIPTDIR source=cli_checks.sh
source "$(dirname "$0")/cli_checks.sh" "$1"

[[ -x $build/libexec/yoke/yoke-analyser ]] || skip "Yoke was built without the analyser"

cat >clang <<EOF
#!/bin/sh
ls -l /proc/\$PPID/fd >>'$scratch/runs'
if [ -e '$scratch/hang' ]; then echo \$\$ >'$scratch/hanging'; exec sleep 100; fi
exec '$(command -v clang-16 || echo /usr/lib/llvm-16/bin/clang)' "\$@"
EOF
chmod +x clang
yoke keygen key
serve node --key key --devices cpu
export YOKE_NODES=$address YOKE_KEY=$scratch/key YOKE_CLANG=$scratch/clang
# After the node's start, so that its driver keeps the usual cache.
export XDG_CACHE_HOME=$scratch/cache TMPDIR=$scratch/own
mkdir "$TMPDIR"

kernel() {
    echo "kernel void $1(global int *p) { p[get_global_id(0)] = ${2:-1}; }"
}

# fails_for PATTERN ARGUMENT...
fails_for() {
    exits 0 study_client plain "${@:2}"
    [[ $(<out) =~ ^failure:.*$1 && ! -s err ]] || fail "no failure with '$1'"
}

test_the_branch_is_the_one_that_the_devices_compiler_takes() {
    local source
    source="#if defined(POCL_DEVICE_ADDRESS_BITS) && POCL_DEVICE_ADDRESS_BITS == 64 && !defined __SPIR__
#if defined __FAST_RELAXED_MATH__ && LONG_MIN < 0 && ULONG_MAX > 0 && !defined __NV_CL_C_VERSION
#if __OPENCL_C_VERSION__ == 110
$(kernel right POCL_DEVICE_ADDRESS_BITS)
#endif
#endif
#endif"
    YOKE_NODES=$address,localhost:${address##*:} prints $'right divisible\nsame' \
        study_client plain '-cl-fast-relaxed-math -cl-std=CL1.1' "$source"
}

test_a_second_run_starts_nothing_until_a_header_changes_or_the_cache_is_damaged() {
    kernel first >cached.h
    prints 'first divisible' study_client ignoring '' '#include "cached.h"'
    ! grep /dev/zero runs || fail "the analyser has a file of the program's"
    rm runs
    prints 'first divisible' study_client plain '' '#include "cached.h"'
    [[ ! -e runs ]] || fail "clang ran again"
    kernel other >cached.h
    prints 'other divisible' study_client reaping '' '#include "cached.h"'
    find cache -type f -exec truncate -s -1 {} +
    prints 'other divisible' study_client forking '' '#include "cached.h"'
    rm runs
    prints 'other divisible' study_client plain '' '#include "cached.h"'
    [[ ! -e runs ]] || fail "the damaged file was not replaced"
    has_no_temporary_files || fail "a folder is left"
}

test_options_are_read_as_drivers_read_them_and_never_reach_clang() {
    mkdir '@my headers'
    echo '#define FROM_FOLDER 1' >'@my headers/folder.h'
    prints 'named divisible' study_client plain \
        '-cl-nv-maxrregcount=32 -Werror -D NAME=named -DSUM="1 + 2" -I "@my headers"' \
        "#include \"folder.h\"
#include \"given/header.h\"
$(kernel NAME 'SUM + FROM_FOLDER + GIVEN')" given/header.h '#define GIVEN 1'
    fails_for 'does not know the option -o' '-o written' "$(kernel k)"
    fails_for 'does not know the option -Wp,' '-Wp,-MD,written' "$(kernel k)"
    fails_for 'defines no macro' '-D @written' "$(kernel k)"
    [[ ! -e written ]] || fail "an option made a file"
    fails_for 'sets a macro of OpenCL C' -DM_PI_F=3 "$(kernel k M_PI_F)"
}

test_a_constant_that_the_driver_would_expand_is_not_pasted_or_made_a_string() {
    local macros=$'#define JOIN(a, b) a##b\n#define PASTE(a, b) JOIN(a, b)\n#define TEXT(a) #a\n'
    macros+=$'#define SPELL(a) TEXT(a)\nenum { x_8, x_CHAR_BIT };\n'
    fails_for pasting '' "$macros$(kernel k 'PASTE(x_, CHAR_BIT)')"
    fails_for 'makes a string' '' "$macros$(kernel k 'sizeof SPELL(FLT_MAX)')"
    prints 'k divisible' study_client plain '' "$macros#if PASTE(CHAR_, BIT) == 8
$(kernel k 'JOIN(x_, CHAR_BIT) + sizeof TEXT(FLT_MAX) + PASTE(INT_, MAX) / M_PI_F')
#endif"
}

test_a_program_that_asks_about_its_own_text_is_not_rewritten() {
    fails_for 'uses __builtin_LINE' '' "$(kernel k '__builtin_LINE()')"
}

test_a_program_that_asks_about_types_is_not_guessed() {
    fails_for 'uses _Generic' '' "$(kernel k '_Generic((int *)0, private int *: 1, default: 2)')"
}

test_an_integer_is_not_made_of_doubles_for_a_device_without_them() {
    cat >single <<EOF
#!/bin/bash
exec '$YOKE_CLANG' "\${@/+cl_khr_fp64,+__opencl_c_fp64,/}"
EOF
    chmod +x single
    kernel k '0.29 * 100' >folded.cl
    kernel k '0.29 * *p > 0.5' >computed.cl
    prints 'k divisible' study_client plain '' "$(<folded.cl)"
    YOKE_CLANG=$scratch/single exits 0 yoke analyze computed.cl
    YOKE_CLANG=$scratch/single exits 1 yoke analyze folded.cl
    [[ $(<err) == *'has no double'* ]] || fail "not the reason"
}

test_a_header_that_drivers_would_choose_differently_is_not_guessed() {
    mkdir other
    kernel here >twin.h
    kernel there >other/twin.h
    fails_for 'header of the same name' '-I other' '#include "twin.h"'
}

test_a_compiler_that_hangs_is_ended_at_the_limit_or_with_the_program() {
    touch hang
    YOKE_ANALYSIS_TIMEOUT=0.3 fails_for 'took more than 0.3 s' '' "$(kernel slow)"
    [[ ! -s hanging ]] || has_ended "$(<hanging)" || fail "clang is left"
    has_no_temporary_files || fail "a folder is left"
    rm -f hanging
    study_client leaving '' "$(kernel slow)" &
    eventually test -s hanging
    touch leave
    ends_with 0 $!
    eventually has_ended "$(<hanging)"
    eventually has_no_temporary_files
    rm hang
    prints 'slow divisible' study_client plain '' "$(kernel slow)"
}

test_only_span_says_what_is_not_installed_and_says_it_once() {
    local two=$address,localhost:${address##*:}
    mkdir -p bare/bin
    cp "$build/tests/study_client" bare/bin
    YOKE_CLANG=nothing fails_for YOKE_CLANG '' "$(kernel k)"
    exits 0 env YOKE_NODES="$two" YOKE_SPAN=auto YOKE_CLANG=nothing study_client plain '' "$(kernel k)"
    [[ $(wc -l <err) == 1 && $(<err) == *'runs whole: YOKE_CLANG'* ]] || fail "not one warning"
    exits 0 env YOKE_NODES="$two" YOKE_SPAN=auto bare/bin/study_client plain '' "$(kernel k)"
    [[ $(wc -l <err) == 1 && $(<err) == *'is not installed; '* ]] || fail "not one warning"
}

run_tests
kill "$node"
ends_with 0 "$node"
