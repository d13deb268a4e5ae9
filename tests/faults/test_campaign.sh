#!/usr/bin/env bash
# A few seeds that between them have nearly every kind of fault. The timeout suits a busy machine.
set -euo pipefail
"$(dirname "$0")/campaign.sh" --seed 1154 --runs 10 --jobs 10 --timeout-ms 2000 "$1"

for sign in in_kernel=1 in_transfer=1 harmless=1 lost=1 'errors=[1-9]'; do
    if ! grep -q " $sign" "$1/campaign/runs"; then
        echo "FAILED: no run has $sign, so the faults have missed" >&2
        exit 1
    fi
done
