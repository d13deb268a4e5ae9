#!/usr/bin/env bash
usage="Usage: crowd.sh [options] BUILD
Starts many clients at once on standing nodes whose driver has compiled nothing yet. Each checks all
the bytes of a random workload of its own. Fails if any sees an error or a wrong byte.

  --clients N  default 32
  --nodes N    1 to 3 (default 3)
  --seconds S  for which all work side by side (default 20)"
options='--clients --nodes --seconds'
clients=32 nodes=3 seconds=20
# shellcheck source-path=SCRIPTDIR source=common.sh
source "$(dirname "$0")/common.sh" "$@"

((nodes <= 3)) || quit "--nodes cannot be '$nodes'; give 1, 2 or 3"
transports=(tcp tls) crowd=() commands=0 bytes=0

start_nodes "$nodes"
for ((number = 0; number < clients; number++)); do
    start_client "client-$number" "${transports[number % 2]}" steady_client "$number" 512 0 20000
    crowd+=("$client")
done
for number in "${!crowd[@]}"; do
    await_ready "client-$number" "${crowd[number]}"
done
sleep "$seconds"
has_workers "$clients" || fail "not all clients are served at once"
kill "${crowd[@]}"
for number in "${!crowd[@]}"; do
    ends_well "client-$number" "${crowd[number]}"
    read -r seen _ enqueued _ checked _ < <(tail -n 1 "client-$number.out")
    equal "$seen" "$nodes"
    commands=$((commands + enqueued)) bytes=$((bytes + checked))
done
eventually has_workers 0
stop_nodes
echo "$clients clients at once on $nodes nodes: $commands commands," \
    "$((bytes / 1000000)) MB checked, no error, in $SECONDS s"
