#!/usr/bin/env bash
# The balancer on other platforms and devices, in long iterations, and in its example and benchmark.
# shellcheck source-path=SCRIPTDIR source=cli_checks.sh
source "$(dirname "$0")/cli_checks.sh" "$1"

test_the_link_library_works_on_a_native_driver() {
    exits 0 env POCL_DEVICES='pthread pthread' OCL_ICD_VENDORS=/etc/OpenCL/vendors/pocl.icd \
        api_balancer '*_runs_*'
}

test_long_iterations_are_dealt_out_and_a_lost_node_ends_them() {
    exits 0 yoke run -n 2 --devices cpu balanced
    equal "$(grep -c '^yoke: lost node' err)" 1
}

test_a_cpu_begins_with_little_beside_a_gpu() {
    yoke keygen key
    LD_PRELOAD=$build/tests/libdiscrete.so serve gpu --key key
    local gpu=$node gpu_address=$address
    serve cpu --key key --devices cpu
    exits 0 yoke run --nodes "$gpu_address,$address" --key key balanced 'beside_a_gpu*'
    grep -q ' OK ] beside' out || fail "the first device is no GPU"
    kill "$gpu" "$node"
    ends_with 0 "$gpu"
    ends_with 0 "$node"
}

test_the_example_draws_the_same_on_one_node_and_on_three() {
    exits 0 yoke run -n 1 --devices cpu "$build/examples/mandelbrot"
    grep -v ^frame out >picture
    grep -q '^#\{48\}' picture || fail "the real axis is not in the set"
    exits 0 yoke run -n 3 --devices cpu "$build/examples/mandelbrot"
    equal "$(grep -v ^frame out)" "$(<picture)"
}

test_the_benchmark_checks_its_results_and_gives_figures() {
    local bench=$build/libexec/yoke-bench-balance
    [[ -e $bench ]] && (($(nproc) > 1)) || return 0
    exits 0 yoke run --cores 1,1 --devices cpu -- "$bench" --runs 1 --scale 0.0005
    equal "$(grep -cE '^(nbody|matrix|mandelbrot) +(at first|loaded)( +[0-9.]+){7}$' out)" 6
    exits 2 "$bench" --runs 0
}

run_tests
