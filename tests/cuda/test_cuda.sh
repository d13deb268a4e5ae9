#!/usr/bin/env bash
# CUDA programs run on Yoke's runtime, their kernels are divided, and what it lacks is refused by
# name. Each run of nvcc costs seconds, so the tests share three.
here=$(realpath "$(dirname "$0")")
# shellcheck source-path=SCRIPTDIR source=../cluster/cli_checks.sh
source "$here/../cluster/cli_checks.sh" "$1"

[[ -e $build/lib/yoke/cuda/libcudart.so.13 ]] || skip "the CUDA runtime was not built"
PATH=$PATH:${CUDA_HOME:-/usr/local/cuda}/bin
command -v nvcc >/dev/null || skip "nvcc was not found"
# Compiling takes most of the time, and these spare much of it.
export POCL_WORK_GROUP_SPECIALIZATION=0 POCL_EXTRA_BUILD_FLAGS=-cl-opt-disable
run=(yoke run --devices cpu)

# By itself, nvcc would embed no PTX for that target, and link the static runtime.
exits 0 yoke nvcc -gencode arch=compute_75,code=sm_75 -cudart static -lcudart_static -nodlink \
    -DWITH_MANAGED_VARIABLE -o runtime "$here/runtime.cu"
exits 0 nvcc -nodlink -c -o refused.o "$here/refused.cu"
exits 0 nvcc -nodlink -cudart shared -o refused refused.o

# stats KERNEL FILTER
stats() {
    jq -r ".kernels[] | select(.name == \"cuda_$1\") | $2" stats.json
}

# is_refused PATTERN COMMAND...
is_refused() {
    exits 69 "${run[@]}" "${@:2}"
    [[ ! -s out && $(wc -l <err) == 1 && $(<err) == "yoke: "* && $(<err) =~ $1 ]] ||
        fail "no single line with '$1' from: ${*:2}"
}

# faults SETTING: of the iterative program, whose output is left in SETTING.out.
faults() {
    local report='^yoke: managed memory: ([0-9]+) faults, [0-9]+ bytes to the device, [0-9]+ bytes to the host$'
    YOKE_CUDA_REPORT=1 YOKE_CUDA_PREFETCH=$1 exits 0 "${run[@]}" ./runtime managed_steps
    mv out "$1.out"
    [[ $(<err) =~ $report ]] || fail "no report with prefetching $1"
    echo "${BASH_REMATCH[1]}"
}

test_every_case_passes_on_one_device() {
    exits 0 "${run[@]}" ./runtime all managed
    equal "$(<err)" ""
    equal "$(grep -v '^ok ' out)" 'thread 3 of block 1: text  1.50 -1099511627776 0xff z 100%'
    equal "$(tail -n 1 out)" "ok managed"
}

test_kernels_are_divided_where_that_is_safe() {
    local kernel
    [[ -x $build/libexec/yoke/yoke-analyser ]] || return 0
    exits 0 "${run[@]}" -n 2 --span=always --stats stats.json ./runtime plain interior struct atomics
    for kernel in scale stencil blend; do
        equal "$kernel $(stats "$kernel" '.split_launches == .launches')" "$kernel true"
    done
    equal "$(stats histogram '.split_launches == 0 and .unsplit_reason != ""')" true
}

test_every_case_passes_on_the_spanning_device() {
    exits 0 "${run[@]}" -n 2 --span=always ./runtime all managed
}

# The node's first worker has opened that device before the program calls.
test_a_device_with_memory_of_its_own_serves_too() {
    LD_PRELOAD="$build/tests/libdiscrete.so" exits 0 yoke run --devices gpu ./runtime plain copies
}

test_a_kernel_that_stops_gives_an_error() {
    exits 0 "${run[@]}" ./runtime assert
    grep -q 'wanted != ASSERTS' out err || fail "the assertion is not named"
    exits 0 "${run[@]}" ./runtime trap
}

test_prefetching_spares_most_faults() {
    local without with
    without=$(faults off) with=$(faults on)
    ((without > 0 && with * 10 <= without)) || fail "$with faults with prefetching, $without without"
    equal "$(<on.out)" "$(<off.out)"
}

test_a_launch_moves_only_the_pages_that_it_touches() {
    [[ -x $build/libexec/yoke/yoke-analyser ]] || return 0
    YOKE_CUDA_REPORT=1 YOKE_CUDA_PREFETCH=static exits 0 "${run[@]}" ./runtime managed_part
    equal "$(<err)" 'yoke: managed memory: 1 faults, 4096 bytes to the device, 4096 bytes to the host'
}

test_system_calls_reach_managed_memory() {
    prints 'ok managed_calls' "${run[@]}" ./runtime managed_calls
}

test_a_closed_library_leaves_no_memory_on_the_device() {
    exits 0 nvcc -nodlink -cudart shared -arch=compute_75 -code=compute_75 -shared -Xcompiler -fPIC \
        -o plugin.so "$here/plugin.cu"
    prints 'ok plugin' "${run[@]}" ./runtime plugin
}

test_a_real_fault_still_kills_the_program() {
    exits 11 "${run[@]}" ./runtime managed_signals
    exits 139 "${run[@]}" ./runtime managed_crash
}

test_a_program_from_plain_nvcc_needs_no_relinking() {
    prints 'cudaSuccess 42' "${run[@]}" ./refused plain
}

test_what_the_runtime_lacks_is_refused_by_name() {
    is_refused tex ./refused texture
    is_refused %clock ./refused clock
    is_refused recursion ./refused recursion
    is_refused cudaGraphCreate ./refused graph
}

test_a_program_without_ptx_is_refused() {
    exits 0 nvcc -nodlink -cudart shared -gencode arch=compute_75,code=sm_75 -o bare "$here/refused.cu"
    is_refused PTX ./bare plain
}

# An empty library of that name is enough, and the toolkit need not have the real one.
test_a_program_with_cublas_is_refused() {
    exits 0 cc -shared -Wl,-soname,libcublas.so.13 -o libcublas.so.13 -x c /dev/null
    exits 0 nvcc -nodlink -cudart shared -o algebra refused.o \
        -Xlinker "--no-as-needed,libcublas.so.13,-rpath,$scratch"
    is_refused libcublas ./algebra plain
}

run_tests
