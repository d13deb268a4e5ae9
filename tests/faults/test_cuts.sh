#!/usr/bin/env bash
# Cuts that the campaign is too short for. Nodes run on alpha, and their clients on other hosts.
if [[ ! ${HAS_OWN_HOST-} ]]; then
    on_own_hosts=("$(dirname "$0")/../cluster/hosts/with_hosts.sh" --)
    ! "${on_own_hosts[@]}" true || HAS_OWN_HOST=1 exec "${on_own_hosts[@]}" bash "$0" "$@"
fi
# shellcheck source-path=SCRIPTDIR source=common.sh
source "$(dirname "$0")/common.sh" "$@"
[[ ${HAS_OWN_HOST-} ]] || skip "the hosts cannot be made"

# Packets then go to a hardware address that nobody has.
cut_off() {
    PATH=$PATH:/usr/sbin:/sbin ip neighbour replace "$1" dev eth0 lladdr 02:00:00:00:00:01
}

restore() {
    PATH=$PATH:/usr/sbin:/sbin ip neighbour delete "$1" dev eth0
}

warm_cache
listen=10.77.0.1:0 start_nodes 1
YOKE_NODE_TIMEOUT=0.5 start_client vanishing tls on gamma steady_client 1 64 0 100000
vanishing=$client
await_ready vanishing "$vanishing"
kill -STOP "$vanishing"
cut_off 10.77.0.3

echo "a cut within the timeout loses nothing, although TCP tries again only after it"
YOKE_NODE_TIMEOUT=3 start_client stalled tcp on beta steady_client 2 64 0 10000
await_ready stalled "$client"
cut_off 10.77.0.2
sleep 1.9
restore 10.77.0.2
sleep 1.5
kill "$client"
ends_well stalled "$client"

echo "a worker ends when its client's machine has gone"
eventually has_workers 0
kill -KILL "$vanishing"
ends_with 137 "$vanishing"

echo "nodes that cannot reach each other are relayed, and one line says so"
listen=@yoke-cuts-test-$$ serve local --devices cpu
listeners+=("$node")
pair="$addresses and $address"
addresses+=,$address
start_client relayed auto steady_client 3 4096 30
ends_with 0 "$client"
equal "$(cut -d, -f1 relayed.err)" "yoke: nodes $pair cannot reach each other"
stop_nodes
