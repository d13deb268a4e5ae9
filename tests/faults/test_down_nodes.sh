#!/usr/bin/env bash
# Listed nodes that are down cost one wait between them, and a warning each.
if [[ ! ${HAS_OWN_HOST-} ]]; then
    on_own_host=("$(dirname "$0")/../cluster/hosts/with_hosts.sh" --count 1 --)
    ! "${on_own_host[@]}" true || HAS_OWN_HOST=1 exec "${on_own_host[@]}" bash "$0" "$@"
fi
# shellcheck source-path=SCRIPTDIR source=common.sh
source "$(dirname "$0")/common.sh" "$@"

wait_seconds=4 refusing=() gone=() silent=() frozen=()

for number in 1 2; do
    serve "refusing-$number" --key key
    refusing+=("$address")
    gone+=("$node")
done
for number in 1 2 3 4 5 6; do
    serve "frozen-$number" --key key
    kill -STOP "$node"
    silent+=("$address")
    frozen+=("$node")
done
if [[ ${HAS_OWN_HOST-} ]]; then
    # Calls to these go to a hardware address that nobody has.
    for number in 51 52 53 54 55 56; do
        PATH=$PATH:/usr/sbin:/sbin ip neighbour add "10.77.0.$number" dev eth0 \
            lladdr 02:00:00:00:00:01
        silent+=("10.77.0.$number:7655")
    done
fi
warm_cache
start_nodes 2
kill "${gone[@]}"
wait "${gone[@]}"

# The workload uses the first three nodes.
addresses=$(IFS=, && echo "${addresses/,/,${refusing[0]},},${silent[*]},${refusing[1]}")
start=$SECONDS
start_client some tls steady_client 1 64 3
ends_with 0 "$client"
((SECONDS - start < 4 * wait_seconds)) || fail "${#silent[@]} nodes took $((SECONDS - start)) s"
equal "$(tail -n 1 some.out | cut -d, -f1)" '2 nodes'
for address in "${refusing[@]}" "${silent[@]}"; do
    equal "$(grep -cwF "$address" some.err)" 1
done
equal "$(wc -l <some.err)" $((${#refusing[@]} + ${#silent[@]}))
stop_nodes
kill -CONT "${frozen[@]}"
listeners=("${frozen[@]}")
stop_nodes
