#!/usr/bin/env bash
# Clusters other than two CPU nodes, and nodes that fail.
# shellcheck source-path=SCRIPTDIR source=cli_checks.sh
source "$(dirname "$0")/cli_checks.sh" "$1"

# on_gpus TRANSPORT PROGRAM...: on two nodes, which are dealt two devices that act like GPUs.
on_gpus() {
    exits 0 env LD_PRELOAD="$build/tests/libdiscrete.so" POCL_DEVICES='pthread pthread' \
        yoke run -n 2 --transport "$1" --devices gpu -- env -u LD_PRELOAD "${@:2}"
}

test_devices_with_memory_of_their_own_get_the_same_bytes() {
    local program
    for program in transfers rectangles random image_random image_kernels; do
        on_gpus shm api_$program
    done
    # A job stages its transfers as tcp does, and runs the random programs below.
    on_gpus tcp sh -c 'api_transfers && api_rectangles'
}

test_devices_with_memory_of_their_own_get_the_same_bytes_in_a_job() {
    [[ -x $build/libexec/yoke/yoke-rank ]] || return 0
    on_gpus mpi sh -c 'api_transfers && api_rectangles && api_random && api_image_random'
}

test_no_gpu_is_dealt_to_a_node_that_is_asked_for_its_cpu() {
    exits 0 env LD_PRELOAD="$build/tests/libdiscrete.so" POCL_DEVICES='pthread pthread' \
        yoke run -n 3 --devices cpu,gpu,cpu -- env -u LD_PRELOAD clinfo -l
    equal "$(grep -c 'Device #' out)" 2
}

test_two_devices_of_one_node_share_buffers() {
    exits 0 env POCL_DEVICES='pthread pthread' yoke run --devices cpu api_random
}

test_five_nodes_run_the_demo() {
    exits 0 yoke run -n 5 --transport tls --devices cpu "$build/examples/nbody" 1280
}

test_failures_reach_the_program_as_errors() {
    local transport
    for transport in shm tcp tls; do
        on_gpus $transport faults
        equal "$(grep -c '^yoke: lost node' err)" 1
    done
    exits 0 yoke run -n 2 --devices cpu faults 'a_dead_node*'
}

test_nodes_of_one_machine_compile_and_link_at_once_in_one_cache() {
    exits 0 env POCL_CACHE_DIR=cache yoke run -n 2 --devices cpu api_programs 'objects_and*'
    exits 0 env POCL_CACHE_DIR=ring yoke run -n 8 --devices cpu \
        "$build/libexec/yoke-bench-relay" 8
    equal "$(find ring -name program.bc | wc -l)" 1
}

test_nodes_that_may_be_on_different_machines_keep_their_caches_apart() {
    yoke keygen key
    POCL_CACHE_DIR=apart serve node --key key --devices cpu
    exits 0 yoke run --nodes "$address,$address" --key key cli_client
    equal "$(find apart -name program.bc | wc -l) $(cd apart && echo yoke-node-*)" '2 yoke-node-2'
    kill "$node"
    ends_with 0 "$node"
}

test_clinfo_gets_every_answer() {
    exits 0 yoke run -n 2 --devices cpu clinfo
    equal "$(sed -n 's/^Number of devices *//p' out)" 2
    equal "$(grep -c ': error' out || true)" 0
}

test_the_library_offers_nothing_without_nodes() {
    echo "$build/lib/libyoke.so" >yoke.icd
    prints '' env OCL_ICD_VENDORS="$PWD" clinfo -l
}

run_tests
