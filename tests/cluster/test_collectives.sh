#!/usr/bin/env bash
# Every collective against its model, on each link and shape of cluster.
bench=$(realpath "$(dirname "$0")/../../bench")
# shellcheck source-path=SCRIPTDIR source=cli_checks.sh
source "$(dirname "$0")/cli_checks.sh" "$1"

transports=(shm tcp tls)
[[ ! -x $build/libexec/yoke/yoke-rank ]] || transports+=(mpi)

had_devices() {
    grep -qx "$1 devices" out || fail "there were not $1 devices"
}

test_nine_nodes_over_every_link() {
    local transport seed=0
    for transport in "${transports[@]}"; do
        YOKE_TEST_SEED=$((++seed)) exits 0 yoke run -n 9 --transport "$transport" --devices cpu collectives 1 1024
        had_devices 9
    done
}

test_three_devices_on_each_of_three_nodes() {
    POCL_DEVICES='pthread pthread pthread' exits 0 yoke run -n 3 --devices cpu collectives 1 4096
    had_devices 9
}

test_devices_with_memory_of_their_own_reduce_with_a_kernel() {
    exits 0 env LD_PRELOAD="$build/tests/libdiscrete.so" POCL_DEVICES='pthread pthread pthread' \
        yoke run -n 2 --devices gpu -- env -u LD_PRELOAD collectives 1 1
    had_devices 3
}

test_a_local_and_a_remote_node_through_the_relay() {
    yoke keygen key
    serve remote --key key --devices cpu
    local remote=$address remote_node=$node
    listen=@yoke-collectives-test-$$ serve local --devices cpu
    exits 0 yoke run --nodes "$remote,$address" --key key collectives 1 4096
    grep -q 'cannot reach each other' err || fail "nothing was relayed"
    kill "$node" "$remote_node"
    wait
}

test_the_benchmark_shows_no_payload_through_the_host() {
    [[ -x $build/libexec/yoke-bench-mpi-collectives ]] || return 0
    exits 0 "$bench/collectives.sh" --nodes 3 --bytes 3145728 --calls 1 --runs 1 "$build" allreduce
    equal "$(awk '$1 == "allreduce" { print $5, $6 }' out)" '12 1.33'
}

test_the_trace_has_the_sums_of_a_node_that_ends_no_command() {
    exits 0 yoke run -n 2 --devices cpu --trace trace.json api_collectives 'sources_of_one*'
    grep -q '"collective"' trace.json || fail "it lacks them"
}

test_the_example_is_right() {
    exits 0 yoke run -n 3 --devices cpu --trace trace.json "$build/examples/power_iteration"
    grep -q correct out || fail "it does not say so"
    grep -q '"collective"' trace.json || fail "the trace lacks the sums"
}

run_tests
