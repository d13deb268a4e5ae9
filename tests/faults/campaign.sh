#!/usr/bin/env bash
usage="Usage: campaign.sh [options] BUILD
Strikes a program on three standing nodes with one fault in each run, and counts hangs, crashes,
wrong bytes and broken promises. Fails if there are any, and keeps the logs of those runs in
BUILD/campaign. BUILD/campaign/runs has a line for every run.

  --runs N        default 1000
  --seed S        of the first run; the others count on from it (default 1)
  --jobs J        runs at once (default 3 for each core, at most 24)
  --timeout-ms T  the program's YOKE_NODE_TIMEOUT (default 1000)
  --patience S    seconds after which a run counts as hung (default 60 and 5 timeouts)"
options='--runs --seed --jobs --timeout-ms --patience'
runs=1000 seed=1 jobs=$(($(nproc) < 8 ? 3 * $(nproc) : 24)) timeout_ms=1000 patience=''
# shellcheck source-path=SCRIPTDIR source=common.sh
source "$(dirname "$0")/common.sh" "$@"

: "${patience:=$((60 + 5 * timeout_ms / 1000))}"
((jobs <= runs)) || jobs=$runs
results=$build/campaign

director=("$here/../cluster/hosts/with_hosts.sh" --count 4 -- campaign_director hosts)
if ! why=$("${director[0]}" --count 1 true 2>&1); then
    echo "No links are cut, so seeds mean other faults than elsewhere. $why"
    director=(campaign_director loopback)
fi

# Each job has a cache of its own, in which a frozen worker may hold a lock.
run_job() {
    local seeds
    mapfile -t seeds < <(seq $((seed + $1)) "$jobs" $((seed + runs - 1)))
    mkdir "job-$1"
    cp -rp key cache "job-$1"
    cd "job-$1"
    POCL_CACHE_DIR=$PWD/cache exec "${director[@]}" "$timeout_ms" "$patience" "${seeds[@]}"
}

warm_cache
mkdir -p "$results"
: >"$results/runs"
for ((job = 0; job < jobs; job++)); do
    run_job "$job" >>"$results/runs" &
done
wait
find job-* -maxdepth 1 -name '*.log' -exec cp {} "$results" \;
sort -t= -k2n -o "$results/runs" "$results/runs"
awk -v due="$runs" -v seconds="$SECONDS" -v timeout_ms="$timeout_ms" -v logs="$results" \
    -f "$here/summary.awk" "$results/runs"
