#!/usr/bin/env bash
# The limit on a client's memory, set by the client or by the node.
# shellcheck source-path=SCRIPTDIR source=cli_checks.sh
source "$(dirname "$0")/cli_checks.sh" "$1"

# passes COUNT COMMAND...
passes() {
    exits 0 "${@:2}"
    equal "$(grep -c ' OK ' out)" "$1"
}

# explains COUNT PATTERN: so many lines came from Yoke, and all of them match.
explains() {
    equal "$(grep -c '^yoke: ' err) $(grep -c "^yoke: node .*: $2\$" err)" "$1 $1"
}

test_a_full_node_says_so_once() {
    passes 1 yoke run -n 2 --devices cpu --memory-limit 4M -- memory_limit 'a_full*'
    explains 1 '1 bytes do not fit in the memory limit of 4194304, of which 4194304 are in use; release some buffers, or raise --memory-limit'
}

test_a_collective_names_the_node_that_is_full() {
    passes 1 yoke run -n 2 --devices cpu --memory-limit 4M -- memory_limit 'collectives*'
    explains 2 '[0-9]* bytes do not fit in the memory limit of 4194304, .*'
    grep -q ': 1048576 bytes .* of which 3145729 are in use' err || fail "the figures are not those of the second node"
}

test_a_refusal_leaves_shared_host_pointers_current() {
    passes 1 yoke run -n 2 --devices cpu --memory-limit 4M -- memory_limit 'a_refusal*'
}

test_the_smaller_of_the_two_limits_counts() {
    local nodes=() processes=() limit
    for limit in 4M 8M; do
        listen=@yoke-limit-$$-$limit serve "$limit" --devices cpu --memory-limit "$limit"
        nodes+=("$address") processes+=("$node")
    done
    passes 1 yoke run --nodes "${nodes[0]},${nodes[0]}" memory_limit 'buffers_above*'
    explains 2 '4194305 bytes .*; use smaller buffers, or raise --memory-limit of .* yoke serve'
    passes 1 yoke run --nodes "${nodes[0]},${nodes[0]}" --memory-limit 8M memory_limit 'buffers_*'
    passes 1 yoke run --nodes "${nodes[1]},${nodes[1]}" --memory-limit 4M memory_limit 'buffers_*'
    explains 2 '4194305 bytes .*; use smaller buffers, or raise --memory-limit'
    kill "${processes[@]}"
    wait "${processes[@]}"
}

test_a_device_with_memory_of_its_own_keeps_to_the_limit() {
    passes 5 env LD_PRELOAD="$build/tests/libdiscrete.so" POCL_DEVICES='pthread pthread' \
        yoke run -n 2 --devices gpu --memory-limit 4M -- env -u LD_PRELOAD memory_limit
}

run_tests
