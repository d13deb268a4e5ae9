#!/usr/bin/env bash
# The programs of bench/replicate.sh. Never how fast anything is.
bench=$(realpath "$(dirname "$0")/../../bench")
# shellcheck source-path=SCRIPTDIR source=cli_checks.sh
source "$(dirname "$0")/cli_checks.sh" "$1"

program=$build/libexec/yoke-bench-replicate
[[ -x $program ]] || skip "the benchmarks were not built"

test_they_are_correct_on_real_devices() {
    local name
    for name in launches halo; do
        exits 0 yoke run -n 3 --devices cpu "$program" "$name" --steps 20
        [[ $(<out) == "devices 3 "*" result correct" ]] || fail "$name is not found correct"
        [[ -x $build/libexec/yoke/yoke-rank ]] || continue
        exits 0 yoke run -n 3 --devices cpu --replicate "$program" "$name" --steps 20 --attach
        [[ $(<out) == "devices 3 "*" result correct" ]] || fail "$name is wrong when attached"
    done
}

test_the_script_makes_its_tables_and_its_plot() {
    [[ -x $build/libexec/yoke/yoke-rank ]] || return 0
    exits 0 "$bench/replicate.sh" --quick --nodes 2 --plot plot.svg "$build" messages dry
    equal "$(awk '$1 ~ /^[0-9]+$/ { print $1, NF }' out | xargs)" "2 4 16 13 64 13"
    grep -qi 'dry run' plot.svg || fail "the plot is not labelled as a dry run"
}

run_tests
