#!/usr/bin/env bash
# Profiling times are on one clock although the nodes' clocks differ. Time namespaces set them apart.
# shellcheck source-path=SCRIPTDIR source=cli_checks.sh
source "$(dirname "$0")/cli_checks.sh" "$1"

apart=(unshare --time)
"${apart[@]}" true 2>/dev/null || apart+=(--user --map-root-user)
"${apart[@]}" --monotonic 1 true 2>err || skip "time namespaces are not to be had: $(<err)"

test_nodes_whose_clocks_are_days_apart_agree() {
    local lead nodes=()
    yoke keygen key
    for lead in 500000 -5; do
        "${apart[@]}" --monotonic "$lead" --fork --kill-child \
            yoke serve --listen 127.0.0.1:0 --key key --devices cpu 2>"$lead.err" &
        eventually grep -q 'listening on' "./$lead.err"
        nodes+=("$(sed -n 's/^yoke: listening on //p' "./$lead.err")")
    done
    exits 0 yoke run --nodes "${nodes[0]},${nodes[1]}" --key key api_clocks
    equal "$(grep -c SKIPPED out || true)" 0
}

run_tests
