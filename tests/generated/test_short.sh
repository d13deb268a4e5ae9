#!/usr/bin/env bash
# A short run of run.sh, and proof that each of its checks can fail.
# shellcheck source-path=SCRIPTDIR source=../cluster/cli_checks.sh
run=$(dirname "$(realpath "$0")")/run.sh
source "$(dirname "$0")/../cluster/cli_checks.sh" "$1"

[[ -x $build/libexec/yoke/yoke-analyser ]] || skip "the analyser was not built"

# at_least LEAST CHECK COUNT
at_least() {
    [[ $(grep "^$2:" out) =~ \ $3\ ([0-9]+) && ${BASH_REMATCH[1]} -ge $1 ]] ||
        fail "'$2' has fewer than $1 $3"
}

test_no_access_lies_outside_its_footprint() {
    exits 0 "$run" --count 100 "$build" footprints
    at_least 190 footprints launches
    at_least 150 footprints divisible
    at_least 500000 footprints overwritten
}

test_divided_launches_give_the_bytes_of_whole_ones() {
    exits 0 "$run" --count 10 "$build" 2 7 tight
    at_least 12 7 divided-launches
    at_least 12 tight divided-launches
}

# is_caught SPOILING CHECK PATTERN
is_caught() {
    exits 1 "$run" --count 5 --spoil "$1" "$build" "$2"
    grep -q "^FAULT with --first 0 .*$3" out || fail "spoilt $1 went unseen"
    grep -q '^kernel void g[0-4](' out || fail "no kernel was printed"
}

test_each_check_can_fail() {
    is_caught reads footprints 'is read, outside'
    is_caught writes footprints 'is written, outside'
    is_caught certainty footprints 'is not written'
    is_caught grain footprints 'less than the grain'
    is_caught bytes whole 'byte [0-9]* of buffer'
}

run_tests
