#!/usr/bin/env bash
# Two gateways on TUN devices, on hosts that are network namespaces.
here=$(realpath "$(dirname "$0")")
if [[ ${2-} != inside ]]; then
    if [[ -w /dev/net/tun ]] && type ping iperf3 &>/dev/null; then
        "$here/../cluster/hosts/with_hosts.sh" --count 2 bash "$0" "$1" inside
        status=$?
        ((status == 77)) || exit $status
    fi
    # shellcheck source-path=SCRIPTDIR source=../cluster/cli_checks.sh
    source "$here/../cluster/cli_checks.sh" "$1"
    skip "it needs hosts with TUN devices, ping and iperf3"
fi
# shellcheck source-path=SCRIPTDIR source=../cluster/cli_checks.sh
source "$here/../cluster/cli_checks.sh" "$1"
# shellcheck source-path=SCRIPTDIR source=tunnels.sh
source "$here/tunnels.sh"

test_two_gateways_carry_ping_and_iperf3() {
    local alpha
    print_config >config
    yoke-ipsec --config config --tun tunnel --stats stats 2>alpha.err &
    alpha=$!
    eventually grep -q ready alpha.err
    on beta yoke-ipsec --config config --mirror --tun tunnel 2>beta.err &
    eventually grep -q ready beta.err
    print_routes 1 tunnel | ip -batch -
    print_routes 2 tunnel | on beta ip -batch -
    on beta iperf3 --server >/dev/null &
    ping_through 2
    stream_through 10.2.1.1 10M
    stream_through fd02:6::1 10M
    kill -USR1 $alpha
    eventually grep -q 'encrypted [1-9]' alpha.err
    kill -TERM $alpha
    ends_with 0 $alpha
    has_seen_only_good_packets stats
}

run_tests
