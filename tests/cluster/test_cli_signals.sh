#!/usr/bin/env bash
# Signals reach the program, and nothing outlasts a run. No OpenCL call is made.
# shellcheck disable=SC2016  # quoted scripts are for the shell that yoke runs
# shellcheck source-path=SCRIPTDIR source=cli_checks.sh
source "$(dirname "$0")/cli_checks.sh" "$1"

# Starts SCRIPT as the program, in a new session, and sets `run` and `family` to the processes.
start() {
    rm -f run.out
    setsid env --default-signal yoke run -n 2 --transport tls bash -c "$1" >run.out 2>run.err &
    run=$!
    eventually grep -q ready run.out
    mapfile -t family < <(descendants_of "$run")
    ((${#family[@]} >= 4)) || fail "the keeper, a node or the program is missing"
}

test_a_signal_to_yoke_reaches_the_program_while_its_nodes_live() {
    for signal in INT TERM HUP QUIT USR1; do
        start "trap 'yoke run true; exit \$((50 + \$?))' $signal; echo ready
               while :; do sleep 0.02; done"
        kill "-$signal" "$run"
        ends_with 50 "$run"
        has_ended "${family[@]}" || fail "a process is left"
    done
    has_no_temporary_files || fail "a folder is left"
}

test_ctrl_c_at_a_terminal_reaches_the_program_once_and_spares_the_nodes() {
    cat >program <<'END'
trap 'count=$((count + 1))' INT
echo ready
until ((count)); do sleep 0.02; done
yoke run true && read -r word && echo "interrupts: $count, then $word"
END
    type_keys() {
        eventually grep -q ready out
        printf '\003'
        eventually grep -q '\^C' out
        echo typed
        eventually grep -q interrupts out
    }
    type_keys | exits 0 env SHELL=/bin/sh script -qec 'exec yoke run -n 2 bash program' /dev/null
    grep -q 'interrupts: 1, then typed' out || fail "the program saw something else"
}

test_sigkill_of_yoke_or_of_its_group_leaves_nothing() {
    for sign in '' -; do
        start 'setsid sleep 100 & echo ready; sleep 100; true'
        kill -KILL -- "$sign$run"
        ends_with 137 "$run"
        eventually has_ended "${family[@]}"
        has_no_temporary_files || fail "a folder is left"
    done
}

test_sigkill_of_the_keeper_ends_the_run_and_all_that_still_writes_in_its_folder() {
    start '(while mkdir -p "$OCL_ICD_VENDORS/more"; do sleep 0.01; done) & echo ready; wait'
    kill -KILL "${family[0]}"
    ends_with 137 "$run"
    has_ended "${family[@]}" || fail "a process is left"
    has_no_temporary_files || fail "a folder is left"
}

# They have half a second, so a look that a busy machine has delayed does not count.
test_a_process_that_outlasts_the_program_by_a_moment_still_has_its_nodes() {
    prints '' yoke run bash -c 'node=$(pgrep -P $PPID -x yoke-node) end=${EPOCHREALTIME/./}
        (sleep 0.1; grep -qs "^State:.[^Z]" /proc/$node/status ||
            ((${EPOCHREALTIME/./} - end > 400000)) || echo "the node has gone") &'
}

test_a_child_that_yoke_got_from_its_shell_outlives_the_run() {
    exits 0 sh -c 'sleep 100 >/dev/null 2>&1 & echo $!; exec yoke run true'
    kill "$(<out)" || fail "yoke ended a process that was not its own"
}

test_what_the_program_leaves_running_is_ended_even_if_it_ignores_sigterm() {
    exits 3 yoke run sh -c 'trap "" TERM; setsid sleep 100 & echo $!; exit 3'
    has_ended "$(<out)" || fail "the orphan is left"
}

test_a_child_that_yoke_inherits_through_exec_is_left_alone() {
    exits 0 sh -c 'sleep 100 & echo $!; exec yoke run true'
    kill "$(<out)" || fail "the child was ended"
}

run_tests
