#!/usr/bin/env bash
usage="Usage: soak.sh [options] BUILD
Runs one long-lived client on three standing nodes, and a short-lived one before each of 60 samples.
Fails if any sees an error, or if the threads, descriptors or memory of the long-lived client or of
a node are over 5% higher in the last quarter of the samples than in the second.

  --seconds S   default 1800
  --pause-us P  after each round of about 15 commands (default 4000)"
options='--seconds --pause-us'
seconds=1800 pause_us=4000
# shellcheck source-path=SCRIPTDIR source=common.sh
source "$(dirname "$0")/common.sh" "$@"

samples=60 transports=(tcp tls)

warm_cache
start_nodes 3
# The C library keeps up to 230 KiB of freed blocks for each thread. That fills over many minutes,
# and in so small a process would look like a leak.
GLIBC_TUNABLES=glibc.malloc.tcache_count=0 start_client steady tls steady_client 1 96 0 "$pause_us" 2000
steady=$client
await_ready steady "$steady"
start=$SECONDS

echo "Seconds, then processes, threads, descriptors and KiB of the client and of each node"
for ((sample = 1; sample <= samples; sample++)); do
    start_client brief "${transports[sample % 2]}" steady_client "$sample" 1024 20
    ends_well brief "$client"
    eventually has_workers 1
    rest=$((start + sample * seconds / samples - SECONDS))
    ((rest <= 0)) || sleep "$rest"
    ! has_ended "$steady" || fail "the long-lived client has ended"
    line=$((SECONDS - start))
    for process in "$steady" "${listeners[@]}"; do
        line+="   $(usage_of "$process")"
    done
    echo "$line" | tee -a samples
done
kill "$steady"
ends_well steady "$steady"
echo "The long-lived client saw no error: $(tail -n 1 steady.out)"
stop_nodes

awk -v quarter=$((samples / 4)) '
    { for (i = 2; i <= NF; i++) means[int((NR - 1) / quarter), i] += $i / quarter }
    END {
        split("processes,threads,descriptors,KiB of memory", measures, ",")
        for (i = 2; i <= 17; i++) {
            side = int((i - 2) / 4)
            grows = means[3, i] > 1.05 * means[1, i]
            printf "%s: %.0f -> %.0f %s%s\n", side ? "Node " side - 1 : "Client", means[1, i],
                means[3, i], measures[(i - 2) % 4 + 1], grows ? ", which is not flat" : ""
            failed = failed || grows
        }
        exit failed
    }' samples
