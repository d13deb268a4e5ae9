#!/usr/bin/env bash
# A rank serves all its clients in one process, at once or in turn, and outlives them.
# shellcheck source-path=SCRIPTDIR source=job_checks.sh
source "$(dirname "$0")/job_checks.sh" "$1"

# One job serves all tests, which use its variables from outside.
start_job -n 2 --transport mpi --devices cpu \
    sh -c 'export -p | grep -E " (YOKE_|OCL_)" >variables; echo ready; exec sleep 170'
mv run.err job.log
# shellcheck source=/dev/null
source ./variables
mapfile -t ranks < <(named yoke-rank "$run")

holds_nothing() {
    [[ $(yoke status --json | jq -c '[.nodes[] | .clients, .buffer_bytes]') == '[0,0,0,0]' ]]
}

descriptors() {
    find "/proc/${ranks[0]}/fd" "/proc/${ranks[1]}/fd" -type l | wc -l
}

has_descriptors() {
    [[ $(descriptors) == "$1" ]]
}

test_clients_that_are_killed_in_mid_transfer_leave_nothing_and_harm_nobody() {
    local idle round victim
    idle=$(descriptors)
    for round in 1 2 3; do
        job_client churn >"$round.out" &
        victim=$!
        eventually grep -q ready "$round.out"
        if holds_nothing; then
            fail "a client is not counted"
        fi
        exits 0 job_client pass 4
        kill -KILL "$victim"
        ends_with 137 "$victim"
    done
    eventually holds_nothing
    eventually has_descriptors "$idle"
    exits 0 job_client pass 4
}

test_what_kernels_print_reaches_their_own_program() {
    local number clients=()
    mkfifo go
    exec {gate}<>go
    for number in 1 2; do
        job_client print $number <go >$number.out {gate}>&- &
        clients+=($!)
    done
    eventually sh -c "yoke status --json | jq -e '.nodes[1].clients == 2' >/dev/null"
    sleep 0.5
    exec {gate}>&-
    for number in 1 2; do
        ends_with 0 "${clients[number - 1]}"
        equal "$(sort $number.out | uniq -c | xargs)" "200 $number"
    done
}

run_tests
kill "$run"
ends_with 143 "$run"
equal "$(<job.log)" ''
