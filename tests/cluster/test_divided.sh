#!/usr/bin/env bash
# Launches on the spanning device are divided, give the right bytes, and move no others.
# shellcheck source-path=SCRIPTDIR source=cli_checks.sh
source "$(dirname "$0")/cli_checks.sh" "$1"

[[ -x $build/libexec/yoke/yoke-analyser ]] || skip "the analyser was not built"
# Compiling takes most of the time, and these spare much of it.
export POCL_WORK_GROUP_SPECIALIZATION=0 POCL_EXTRA_BUILD_FLAGS=-cl-opt-disable
span=(yoke run --devices cpu --span=always --stats stats.json)

# passes COUNT COMMAND...
passes() {
    exits 0 "${@:2}"
    equal "$(grep -c ' OK ' out)" "$1"
}

# stats FILTER
stats() {
    jq -r "$1" stats.json
}

all_were_divided() {
    equal "$(stats '[.kernels[] | select(.name | startswith("whole") | not)
                     | select(.split_launches != .launches)] | tojson')" '[]'
}

# ran_whole KERNEL PATTERN: with a reason that matches.
ran_whole() {
    local line
    line=$(stats ".kernels[] | select(.name == \"$1\") | \"\(.split_launches) \(.unsplit_reason)\"")
    [[ $line =~ ^0\ .*$2 ]] || fail "$1 did not run whole for '$2': $line"
}

test_each_pattern_gives_the_native_bytes_on_any_number_of_nodes() {
    local native count
    native=$(timeout 60 divided_patterns)
    equal "$(wc -l <<<"$native")" 13
    for count in 2 3 7; do
        prints "$native" "${span[@]}" -n "$count" divided_patterns
        all_were_divided
        equal "$(stats '[.nodes[] | select(.launches >= 20)] | length')" "$count"
        ran_whole whole_counts 'line [0-9]+.*atomic_add'
        ran_whole whole_scatter 'line [0-9]+.*out'
    done
}

test_commands_around_divided_launches_mean_what_they_did() {
    passes 8 "${span[@]}" -n 3 divided_commands 'any_*'
    # One launch waits for a user event that fails.
    equal "$(stats '.kernels[0] | .launches - .split_launches <= 1 and .split_launches > 20')" true
}

test_commands_around_dealt_launches_mean_what_they_did() {
    DEALS=1 OPTIONS=-DSEEMS_LONG passes 8 "${span[@]}" -n 2 divided_commands 'any_*'
    # Otherwise a launch has a part on each node.
    # shellcheck disable=SC2016
    equal "$(stats '.kernels[0] as $it | $it.launches - $it.split_launches <= 1
                    and ([.nodes[].launches] | add) > 2 * $it.launches + 30')" true
}

# No work-group size suits rows of a prime length, so the driver would pick one for each portion.
test_a_launch_is_dealt_only_if_its_portions_have_one_work_group_size() {
    SIDE=260 OPTIONS=-DSEEMS_LONG passes 1 "${span[@]}" -n 2 divided_commands no_local_size
    equal "$(stats '[.nodes[].launches] | add > 4')" true
    SIDE=263 OPTIONS=-DSEEMS_LONG passes 1 "${span[@]}" -n 2 divided_commands no_local_size
    equal "$(stats '[.nodes[].launches] | add <= 4')" true
    all_were_divided
}

# Until the probe has answered, the analysis sees a kernel without a halo.
test_a_wrong_guess_of_the_macros_changes_no_byte() {
    POCL_CACHE_DIR=${POCL_CACHE_DIR-$HOME/.cache/pocl} XDG_CACHE_HOME=$PWD/fresh OPTIONS=-DSEEMS_LONG passes 1 yoke run --devices cpu --span -n 2 \
        --stats stats.json divided_commands 'any_map*'
    equal "$(stats '.kernels[0].split_launches > 0')" true
}

test_a_kernel_with_an_image_runs_whole() {
    passes 1 "${span[@]}" -n 2 divided_commands image
    ran_whole sample image
}

# traffic_of STEPS NODES
traffic_of() {
    STEPS=$1 passes 1 "${span[@]}" -n "$2" divided_commands stencil
    all_were_divided
    stats '"\(.bytes_host_to_node + .bytes_node_to_host) \(.bytes_node_to_node)"'
}

test_a_stencil_moves_only_its_halos() {
    local count short long row=512
    for count in 2 7; do
        read -ra short <<<"$(traffic_of 2 $count)"
        read -ra long <<<"$(traffic_of 6 $count)"
        equal "${long[0]}" "${short[0]}"
        # A row goes each way at each cut, perhaps without its ends.
        local each=$(((long[1] - short[1]) / 4 / (count - 1) / 2))
        ((each >= row - 8 && each <= row + 8)) || fail "a halo of $row bytes moved as $each"
    done
}

test_an_ordinary_program_moves_only_what_its_kernels_touch() {
    passes 1 yoke run -n 2 --devices cpu --stats stats.json divided_commands halves
    # The input goes up once, and 128 bytes of it twice. Those pass between nodes at each later step.
    equal "$(stats '"\(.bytes_host_to_node) \(.bytes_node_to_node) \(.bytes_node_to_host)"')" \
        "$((1048576 + 128)) $((3 * 128)) 1048576"
}

test_buffers_may_be_three_times_the_limit_of_a_node() {
    passes 2 "${span[@]}" -n 4 --memory-limit 4M divided_commands 'large_*'
    equal "$(grep -c '^yoke: ' err) $(grep -c '^yoke: .*tally.*; ' err)" "1 1"
    passes 1 yoke run --devices cpu --span -n 4 --memory-limit 4M divided_commands 'large_buffers*'
}

test_a_program_that_the_analysis_cannot_parse_runs_whole() {
    OPTIONS=-DUNPARSABLE passes 1 "${span[@]}" -n 2 divided_commands stencil
    ran_whole heat _cl_fabs
}

test_without_the_analyser_it_says_so_once_and_runs() {
    mkdir -p bare/bin bare/lib
    cp "$build/bin/yoke" bare/bin
    cp "$build/lib/libyoke.so" bare/lib
    passes 2 bare/bin/yoke "${span[@]:1}" -n 2 divided_commands '*_across_members'
    equal "$(grep -c '^yoke: ' err) $(grep -c '^yoke: .*analyser.*not installed; ' err)" "1 1"
    ran_whole smear 'not installed'
}

test_a_killed_member_gives_errors_or_right_bytes() {
    local nodes=() processes=() victim client
    for victim in 0 1 2; do
        listen=@yoke-divided-$$-$victim serve "node$victim" --devices cpu
        nodes+=("$address") processes+=("$node")
    done
    for victim in 0 2; do
        : >out
        timeout -k 5 60 "${span[@]}" --nodes "${nodes[0]},${nodes[1]},${nodes[2]}" \
            divided_commands 'loss_*' >out 2>err &
        client=$!
        eventually grep -q ready out
        children_of "${processes[victim]}" | xargs kill -KILL
        ends_with 0 $client
    done
    kill "${processes[@]}"
    wait "${processes[@]}"
}

run_tests
