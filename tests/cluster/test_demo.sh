#!/usr/bin/env bash
# The demo gets the right answer on two nodes, and on three, where the slices are unequal.
set -euo pipefail
build=$1

for nodes in 2 3; do
    output=$(timeout 80 "$build/bin/yoke" run -n "$nodes" --devices cpu -- \
        "$build/examples/nbody" 1024)
    echo "$output"
    grep -q 'against the host: correct$' <<<"$output"
    grep -q 'against one: correct$' <<<"$output"
    grep -qE "^speed-up on $nodes devices: [0-9.]+$" <<<"$output"
done
