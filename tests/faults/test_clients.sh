#!/usr/bin/env bash
# What is no fault, and what a fault must not harm. The tests mostly wait, so they run side by side.
# shellcheck source-path=SCRIPTDIR source=common.sh
source "$(dirname "$0")/common.sh" "$@"

export YOKE_NODE_TIMEOUT=1
long=3

test_a_crashing_kernel_harms_only_its_own_client() {
    start_nodes 1
    start_client steady tls steady_client 1 64 0 20000
    local steady=$client
    await_ready steady "$steady"
    start_client crash tls odd_client crash
    ends_with 0 "$client"
    equal "$(grep -c "lost node $address" crash.err)" 1
    eventually grep -q 'died of signal 11' node-1.err
    start_client later tcp steady_client 2 64 5
    ends_well later "$client"
    kill "$steady"
    ends_well steady "$steady"
}

test_an_endless_kernel_ends_with_its_client() {
    start_nodes 1
    start_client endless tcp odd_client endless
    await_ready endless "$client"
    sleep 0.2
    has_workers 1 || fail "there is no worker"
    kill -KILL "$client"
    ends_with 137 "$client"
    eventually has_workers 0
}

test_a_long_kernel_is_no_fault() {
    start_nodes 1
    start_client long tls odd_client long-kernel "$long"
    ends_well long "$client"
}

test_a_long_build_is_no_fault() {
    start_nodes 1
    start_client long tls odd_client long-build "$long" "$POCL_CACHE_DIR"/yoke-builds-*.lock
    ends_well long "$client"
}

# The nodes then have bytes for it that its full sockets do not take.
test_a_client_that_is_stopped_in_a_transfer_is_no_fault() {
    start_nodes 2
    local transport
    local -A stopped
    for transport in tcp tls; do
        start_client "$transport" "$transport" odd_client pump
        await_ready "$transport" "$client"
        kill -STOP "$client"
        stopped[$transport]=$client
    done
    sleep "$long"
    kill -CONT "${stopped[@]}"
    sleep 0.1
    kill "${stopped[@]}"
    for transport in tcp tls; do
        ends_well "$transport" "${stopped[$transport]}"
    done
}

# side_by_side NAME: runs a test in a folder of its own, with a cache of its own.
side_by_side() {
    trap 'jobs -p | xargs -r kill -KILL' EXIT
    mkdir "$1"
    cp -rp key cache "$1"
    cd "$1"
    POCL_CACHE_DIR=$PWD/cache
    "$1"
    stop_nodes
    echo "${1#test_}" | tr _ ' '
}

warm_cache
exits 0 yoke run --devices cpu -- odd_client long-kernel 0 # compiled once, for all the tests
tests=() status=0
for name in $(compgen -A function test_); do
    side_by_side "$name" &
    tests+=($!)
done
for process in "${tests[@]}"; do
    wait "$process" || status=1
done
((status == 0))
