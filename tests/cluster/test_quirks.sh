#!/usr/bin/env bash
# Drivers unlike Debian's PoCL, which shims simulate.
# shellcheck source-path=SCRIPTDIR source=cli_checks.sh
source "$(dirname "$0")/cli_checks.sh" "$1"

# behind SHIM PROGRAM...: on two nodes. Some test must run, and none may be skipped.
behind() {
    exits 0 env LD_PRELOAD="$build/tests/lib$1.so" yoke run -n 2 --devices cpu -- \
        env -u LD_PRELOAD "${@:2}"
    if ! grep -q ' OK ' out || grep -q SKIPPED out; then
        fail "not all ran: ${*:2}"
    fi
}

# Prints how many different values there are in that field of the identities.
count_different() {
    grep '^device' out | cut -d' ' -f"$1" | sort -u | wc -l
}

test_like_nodes_have_different_identities_that_stay_the_same() {
    local first
    behind rich quirks identities
    equal "$(count_different 2) $(count_different 3)" '2 2'
    first=$(grep '^device' out)
    YOKE_TRANSPORT=tcp behind rich quirks identities
    equal "$(grep '^device' out)" "$first"
}

test_the_order_of_standing_nodes_does_not_change_their_identities() {
    local name nodes=() first
    for name in "@yoke-quirks-$$-a" "@yoke-quirks-$$-b"; do
        LD_PRELOAD=$build/tests/librich.so listen=$name serve "$name" --devices cpu
        nodes+=("$address")
    done
    exits 0 yoke run --nodes "${nodes[0]},${nodes[1]}" quirks identities
    equal "$(count_different 2) $(count_different 3)" '2 2'
    first=$(grep '^device' out)
    exits 0 yoke run --nodes "${nodes[1]},${nodes[0]}" quirks identities
    equal "$(grep '^device' out | tac)" "$first"
}

test_optional_features_pass_through_and_others_are_hidden() {
    behind rich api_optional 'il_*'
    behind rich api_optional 'sub_group*'
    behind rich api_optional 'listed_built_in*'
    behind rich quirks 'what_is_not*'
}

test_uneven_groups_that_the_program_was_not_built_for_are_refused_at_once() {
    behind rich api_errors_commands 'wrong_launches*'
}

test_an_old_driver_without_metadata_serves() {
    behind old quirks 'an_old*'
    behind old api_kernels
    behind old api_image_kernels 'kernels_*'
    behind old api_image_kernels 'samplers_*'
}

test_devices_hold_what_they_can() {
    exits 0 env LD_PRELOAD="$build/tests/libunequal.so $build/tests/libdiscrete.so" \
        POCL_DEVICES='pthread pthread' yoke run -n 2 --devices gpu -- \
        env -u LD_PRELOAD quirks 'unequal*'
    equal "$(grep -c ' OK ' out)" 3
}

run_tests
