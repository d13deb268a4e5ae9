#!/usr/bin/env bash
# The correction, from its directive and by hand, agrees with the sequential C on a spanning device.
# shellcheck source-path=SCRIPTDIR source=../cluster/cli_checks.sh
source "$(dirname "$0")/../cluster/cli_checks.sh" "$1"

command -v jq >/dev/null || skip "jq was not found"
export POCL_EXTRA_BUILD_FLAGS=-cl-opt-disable # its optimiser would take most of the time

test_both_versions_agree_when_their_launches_are_divided() {
    exits 0 yoke run -n 2 --devices cpu --span=always --stats stats.json -- \
        "$build/libexec/yoke-bench-ocean" --size 150 --strip-rows 80 --runs 1
    local kernels=1
    grep -q '^OpenMP ' out || kernels=2
    grep -q ' / hand-written: [0-9]' out || fail "no ratio"
    equal "$(jq '.kernels | length' stats.json)" "$kernels"
    [[ -e $build/libexec/yoke/yoke-analyser ]] || return 0
    equal "$(jq '[.kernels[] | select(.split_launches > 0)] | length' stats.json)" "$kernels"
}

run_tests
