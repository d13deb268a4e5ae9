#!/usr/bin/env bash
# The programs of bench/replicate.sh. Never how fast anything is.
# shellcheck source-path=SCRIPTDIR source=cli_checks.sh
source "$(dirname "$0")/cli_checks.sh" "$1"

program=$build/libexec/yoke-bench-replicate
[[ -x $program ]] || skip "the benchmarks were not built"

test_they_are_correct_on_real_devices() {
    local name
    for name in launches halo; do
        exits 0 yoke run -n 3 --devices cpu "$program" "$name" --steps 20
        [[ $(<out) == "devices 3 "*" result correct" ]] || fail "$name is not found correct"
    done
}

run_tests
