#!/usr/bin/env bash
usage="Usage: churn.sh [options] BUILD
Kills clients of two standing nodes in the middle of large transfers, beside one that keeps working.
Fails if that one sees an error, or if a node's processes, threads, descriptors or memory do not come
back to within 5% of the start. Memory is judged only from 100 clients on.

  --clients N  default 200
  --jobs J     clients at once (default 4)"
options='--clients --jobs'
clients=200 jobs=4
# shellcheck source-path=SCRIPTDIR source=common.sh
source "$(dirname "$0")/common.sh" "$@"

measures=(processes threads descriptors 'KiB of memory')
judged=$((clients < 100 ? 3 : 4))

# kill_some FIRST: every `jobs`th client from that one on.
kill_some() {
    local number transports=(tcp tls)
    trap 'kill -KILL "$client" 2>/dev/null' EXIT
    for ((number = $1; number < clients; number += jobs)); do
        start_client "pump-$1" "${transports[(number + number / jobs) % 2]}" odd_client pump
        await_ready "pump-$1" "$client"
        sleep "0.$((RANDOM % 2))$((RANDOM % 10))"
        kill -KILL "$client"
        ends_with 137 "$client" 2>/dev/null
    done
    trap - EXIT
}

# Sets `table` to the figures at the start and now.
is_back() {
    local index measure before after status=0
    table=''
    for index in "${!listeners[@]}"; do
        read -ra before <<<"${at_start[index]}"
        read -ra after < <(usage_of "${listeners[index]}")
        for measure in "${!measures[@]}"; do
            table+="Node $index: ${before[measure]} -> ${after[measure]} ${measures[measure]}"$'\n'
            ((measure >= judged || after[measure] * 100 <= before[measure] * 105)) || status=1
        done
    done
    return "$status"
}

counts() {
    local listener
    for listener in "${listeners[@]}"; do
        usage_of "$listener" | cut -d' ' -f1-3
    done
}

# The nodes may still be calling each other when their first client is ready.
has_settled() {
    local earlier
    earlier=$(counts)
    sleep 1
    [[ $(counts) == "$earlier" ]]
}

warm_cache
start_nodes 2
start_client steady tls steady_client 1 256 0 5000
steady=$client
await_ready steady "$steady"
eventually has_settled
((judged < 4)) || sleep 5 # until its own memory has settled
at_start=("$(usage_of "${listeners[0]}")" "$(usage_of "${listeners[1]}")")

killers=()
for ((job = 0; job < jobs; job++)); do
    kill_some "$job" &
    killers+=($!)
done
for killer in "${killers[@]}"; do
    wait "$killer" || fail "a client ended before it was killed"
done
eventually has_workers 1
deadline=$((SECONDS + 20))
until is_back; do
    ((SECONDS < deadline)) || fail "a node holds more than at the start"$'\n'"$table"
    sleep 0.2
done
printf '%s' "$table"
kill "$steady"
ends_well steady "$steady"
echo "$clients clients killed in $SECONDS s. The steady one saw no error: $(tail -n 1 steady.out)"
stop_nodes
has_no_temporary_files || fail "files are left: $(ls "$TMPDIR")"
