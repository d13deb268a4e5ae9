#!/usr/bin/env bash
# Under --replicate a program gives its own results once, or is stopped with the reason.
# shellcheck source-path=SCRIPTDIR source=job_checks.sh
source "$(dirname "$0")/job_checks.sh" "$1"

copies=(yoke run --replicate --devices cpu)

# passes COUNT COMMAND...
passes() {
    exits 0 "${@:2}"
    equal "$(grep -c ' OK ' out)" "$1"
}

# is_stopped CASE PATTERN
is_stopped() {
    refuses 70 "$2" "${copies[@]}" -n 3 replicated "$1"
}

test_clocks_input_files_statuses_and_times_are_agreed() {
    prints correct "${copies[@]}" -n 4 replicated seeds_from_the_clock \
        reads_input_and_appends_to_a_file branches_on_statuses_and_times \
        leaves_the_padding_of_a_vector_unset has_threads_that_take_turns \
        awaits_a_destructor_that_a_callback_sets_off \
        has_callbacks_beside_a_host_pointer <<<hello
    equal "$(<appended)" "6 bytes"
}

test_all_copies_are_refused_the_same_memory() {
    exits 0 "${copies[@]}" -n 3 --memory-limit 4M replicated fills_a_node_until_it_is_refused
    equal "$(<out) $(grep -c 'do not fit' err)" "correct 1"
}

test_copies_that_differ_are_stopped_at_the_first_such_call() {
    local launch='clEnqueueNDRangeKernel of add' other='has other arguments or bytes'
    is_stopped branches_on_its_process_id "WriteBuffer on .*$launch on|$launch on .*WriteBuffer on"
    is_stopped uploads_its_process_id "clEnqueueWriteBuffer $other"
    is_stopped passes_its_process_id_to_a_dropped_launch "$launch $other"
    is_stopped picks_a_device_by_its_process_id "$launch $other"
    is_stopped ends_early_by_its_process_id 'exit on node|called exit'
    is_stopped ends_early_as_the_leader 'called time where the leader called exit'
    is_stopped ends_after_another_launch "$launch $other"
}

test_what_has_no_order_is_refused_by_name() {
    is_stopped has_threads_that_race 'several threads enqueue'
    is_stopped enqueues_from_a_callback 'clEnqueueNDRangeKernel of add comes from a callback'
    is_stopped awaits_a_destructor_that_a_slow_callback_sets_off 'takes over a second'
    is_stopped waits_for_an_unset_event 'waits for a user event'
}

test_a_leader_that_exits_after_a_signal_gives_its_status() {
    local name
    for name in {sleeps,works}_until_a_signal; do
        start_job --replicate --devices cpu -n 3 replicated "$name"
        kill "$run"
        ends_with 5 "$run"
        equal "$(<run.err)" ''
    done
}

test_kernels_print_once_and_in_order() {
    prints '0 1 2 3 4 5 correct' "${copies[@]}" -n 3 replicated prints_on_two_nodes_in_turn
}

test_random_programs_on_attached_buffers_match_their_model() {
    passes 1 yoke run --devices cpu -n 3 attached_random 3
    passes 1 "${copies[@]}" -n 5 attached_random 10
    POCL_DEVICES='pthread pthread' passes 1 "${copies[@]}" -n 3 attached_random 5
}

test_the_demo_prints_once_and_is_counted_and_traced() {
    exits 0 "${copies[@]}" -n 4 --stats stats.json --trace trace.json "$build/examples/nbody" 1024
    equal "$(grep -c ': correct$' out)" 2
    equal "$(jq '[.nodes[] | select(.launches > 0)] | length' stats.json)" 4
    equal "$(jq '[.traceEvents[] | select(.name == "advance")] | length' trace.json)" \
        "$(jq '.kernels[0].launches' stats.json)"
}

test_collectives_and_the_balancer_work() {
    passes 1 "${copies[@]}" -n 4 collectives 1 1024
    passes 2 "${copies[@]}" -n 2 api_balancer '*_runs_*'
    passes 1 "${copies[@]}" -n 2 balanced each_item_is_dealt_once
}

test_the_spanning_device_divides() {
    [[ -x $build/libexec/yoke/yoke-analyser ]] || return 0
    # As in test_divided.sh, whose compiled kernels these then share.
    local -x POCL_WORK_GROUP_SPECIALIZATION=0 POCL_EXTRA_BUILD_FLAGS=-cl-opt-disable
    local span=("${copies[@]}" --span=always --stats stats.json)
    passes 8 "${span[@]}" -n 3 divided_commands 'any_*'
    equal "$(jq '.kernels[0].split_launches > 20' stats.json)" true
    passes 2 "${span[@]}" -n 4 --memory-limit 4M divided_commands 'large_*'
}

# messages_with STEPS: at the busiest node.
messages_with() {
    exits 0 "${copies[@]}" -n 4 --stats stats.json "$build/libexec/yoke-bench-replicate" launches \
        --steps "$1"
    jq '[.nodes[].control_messages] | max' stats.json
}

test_launches_take_no_control_messages() {
    [[ -x $build/libexec/yoke-bench-replicate ]] || return 0
    local few
    few=$(messages_with 20)
    ((few > 0)) || fail "no messages are counted"
    equal "$(messages_with 200)" "$few"
}

test_a_dry_run_plans_for_all_nodes_and_runs_one() {
    [[ -x $build/libexec/yoke-bench-replicate ]] || return 0
    exits 0 yoke run --dry-run 300 "$build/libexec/yoke-bench-replicate" halo --steps 20
    [[ $(<out) == "devices 300 "* ]] || fail "the program does not see all nodes"
}

run_tests
