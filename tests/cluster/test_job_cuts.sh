#!/usr/bin/env bash
# Jobs whose hosts are cut off, frozen or slow. The tests run at once, each on hosts of its own.
if [[ ${2-} != inside ]]; then
    "$(dirname "$0")/hosts/with_hosts.sh" --count 12 --launcher "${YOKE_TEST_LAUNCHER:-agent}" \
        bash "$0" "$1" inside
    status=$?
    ((status == 77)) || exit $status
    # shellcheck source-path=SCRIPTDIR source=cli_checks.sh
    source "$(dirname "$0")/cli_checks.sh" "$1"
    skip "the hosts cannot be made"
fi
# shellcheck source-path=SCRIPTDIR source=job_checks.sh
source "$(dirname "$0")/job_checks.sh" "$1"

# start LAUNCHING-HOST 'HOST...' TIMEOUT PROGRAM...
start() {
    tr ' ' '\n' <<<"$2" >hosts
    setsid on "$1" env --default-signal yoke run --hostfile hosts --devices cpu \
        --node-timeout "$3" "${@:4}" >run.out 2>run.err &
    run=$!
    eventually grep -q ready run.out
}

are_empty() {
    local host
    for host; do
        [[ -z $(processes_on "$host") ]] || return 1
    done
}

# A real one keeps its session until TCP gives up.
has_nothing_but_sshd() {
    [[ $(processes_on "$1" | sort) == "$(on_host "$1" sshd)" ]]
}

test_a_host_that_is_cut_off_is_named_and_ends_its_own_processes() {
    start beta 'gamma delta beta' 1 sh -c 'echo ready; exec sleep 100'
    on delta ip link set eth0 down
    names_silent 'node 1 \(delta\) did not answer'
    eventually are_empty beta gamma
    eventually has_nothing_but_sshd delta
}

test_two_hosts_that_lose_each_other_are_both_named() {
    start epsilon 'zeta eta' 1 job_client churn
    on zeta sh -c 'ip route add blackhole 10.77.0.7 && ip route add blackhole fd77::7'
    names_silent '(node 0 \(zeta\) did not answer node 1 \(eta\)|node 1 \(eta\) did not answer node 0 \(zeta\))'
    eventually are_empty epsilon zeta eta
}

test_a_frozen_gateway_that_is_no_node_is_named() {
    start theta iota 1 sh -c 'echo ready; exec sleep 100'
    kill -STOP "$(on_host theta yoke-rank)"
    names_silent 'the gateway \(theta\) did not answer'
    eventually are_empty theta iota
}

test_a_frozen_rank_on_another_host_is_killed() {
    start login kappa 1 sh -c 'echo ready; exec sleep 100'
    kill -STOP "$(on_host kappa yoke-rank)"
    names_silent 'node 0 \(kappa\) did not answer'
    eventually are_empty login kappa
}

test_a_link_may_be_full_in_both_directions() {
    start lambda 'lambda mu' 2 job_client churn
    local host
    for host in lambda mu; do
        on $host tc qdisc add dev eth0 root tbf rate 100mbit burst 140000 latency 20ms
    done
    sleep 3
    [[ $(on mu tc -s qdisc show dev eth0) =~ overlimits\ [1-9] ]] || fail "the link is not full"
    is_unharmed
}

run_tests_at_once
