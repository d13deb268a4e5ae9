#!/usr/bin/env bash
# A rank that freezes ends its job, and nothing that merely takes long does.
# shellcheck source-path=SCRIPTDIR source=job_checks.sh
source "$(dirname "$0")/job_checks.sh" "$1"

# start COUNT TIMEOUT OPTION... PROGRAM...: sets `family`, and `ranks` in their order.
start() {
    start_job --transport mpi --devices cpu -n "$1" --node-timeout "$2" "${@:3}"
    local process number
    mapfile -t family < <(descendants_of "$run")
    ranks=()
    for process in "${family[@]}"; do
        if grep -qsx yoke-rank "/proc/$process/comm"; then
            number=$(grep -z '^OMPI_COMM_WORLD_RANK=' "/proc/$process/environ" | tr -dc 0-9)
            ranks[number]=$process
        fi
    done
    equal "${#ranks[@]}" "$1"
}

leaves_nothing() {
    has_ended "${family[@]}" || fail "a process is left"
    has_no_temporary_files || fail "a file is left"
}

# stall SECONDS PROCESS...
stall() {
    kill -STOP "${@:2}"
    sleep "$1"
    kill -CONT "${@:2}"
}

# The program of `cli_client wait` still gets right results from both nodes.
still_works() {
    kill -INT "$run"
    ends_with 0 "$run"
    equal "$(xargs <run.out)" 'checked 2 ready checked 2'
    equal "$(sed '/^mpirun: Forwarding signal/d' run.err)" ''
}

test_a_rank_that_freezes_in_mid_transfer_is_named_and_the_programs_wait_fails() {
    start 3 1 env --ignore-signal=TERM job_client churn
    kill -STOP "${ranks[1]}"
    names_silent "node 1 \($HOSTNAME\) did not answer"
    grep -q '^yoke: the job has ended, so work on its devices fails' run.err ||
        fail "the program has not heard of it"
    leaves_nothing
}

test_a_frozen_gateway_is_named_and_the_others_are_not() {
    start 3 1 sh -c 'echo ready; exec sleep 100'
    kill -STOP "${ranks[0]}"
    names_silent "node 0 \($HOSTNAME\) did not answer"
    leaves_nothing
}

test_the_only_rank_is_watched_too_even_if_mpirun_freezes_with_it() {
    start 1 1 sh -c 'echo ready; exec sleep 100'
    kill -STOP "$(named mpirun "$run")" "${ranks[0]}"
    names_silent "node 0 \($HOSTNAME\) did not answer"
    leaves_nothing
}

test_a_short_stall_of_any_rank_loses_nothing() {
    start 2 4 cli_client wait
    stall 1.5 "${ranks[0]}"
    stall 1.5 "${ranks[1]}"
    still_works
}

test_without_a_timeout_a_frozen_rank_is_waited_for() {
    start 2 off cli_client wait
    stall 1.5 "${ranks[@]}"
    still_works
}

test_a_job_may_be_suspended_as_a_whole() {
    start 2 2 cli_client wait
    # Each watcher stops after those that it watches, and goes on before them.
    local order=("${ranks[1]}" "${ranks[0]}" "$(children_of "$run")") index
    for index in 0 1 2; do
        kill -STOP "${order[index]}"
        sleep 0.15
    done
    kill -STOP "$run" "${family[@]}"
    sleep 2
    for index in 2 1 0; do
        kill -CONT "${order[index]}"
        sleep 0.15
    done
    kill -CONT "$run" "${family[@]}"
    still_works
}

test_a_program_may_be_paused_in_mid_transfer() {
    start 2 1 job_client churn
    stall 2 "$run" "$(named job_client "$run")"
    sleep 0.2
    is_unharmed
}

test_a_kernel_may_take_long() {
    start 2 1 job_client endless
    sleep 2
    is_unharmed
}

test_a_build_may_take_long_and_a_driver_may_keep_the_main_thread_of_any_rank() {
    local began=$SECONDS
    prints '' yoke run --transport mpi --devices cpu -n 2 --node-timeout 1 \
        --mpirun-args "-x LD_PRELOAD='$build/tests/libsick.so' -x SICKNESS=slow" job_client pass 4
    ((SECONDS - began >= 4)) || fail "the driver was not slow"
}

run_tests_at_once
