#!/usr/bin/env bash
# The spanning device's answers, its builds, and the binaries that keep their source.
# shellcheck source-path=SCRIPTDIR source=cli_checks.sh
source "$(dirname "$0")/cli_checks.sh" "$1"

like=(yoke run -n 2 --devices cpu --span=always --stats stats.json --)
unlike=(env LD_PRELOAD="$build/tests/libmotley.so" POCL_DEVICES='pthread pthread pthread'
    yoke run --span=always --stats stats.json -- env -u LD_PRELOAD)

# passes COUNT COMMAND...
passes() {
    exits 0 "${@:2}"
    equal "$(grep -c ' OK ' out)" "$1"
}

# saves STEP FILE LAUNCHER...: the included file is gone afterwards.
saves() {
    echo '#define STEP 5' >step.h
    exits 0 "${@:3}" keep_binary "$1" "$2"
    rm step.h
}

# loads FILE SPLIT_LAUNCHES LAUNCHER...
loads() {
    exits 0 "${@:3}" keep_binary load "$1"
    equal "$(<out) $(jq '.kernels[0].split_launches' stats.json)" "0 $2"
}

test_like_nodes_make_one_device() {
    YOKE_MEMORY_LIMIT=4M passes 7 "${like[@]}" span_device 'like_*'
    YOKE_MEMORY_LIMIT=4M exits 0 "${like[@]}" span_device 'variables_*' # skips on PoCL 3
}

test_unlike_devices_make_one_and_say_what_is_left_out() {
    passes 3 "${unlike[@]}" span_device 'unlike_*'
    equal "$(grep -c '^yoke: --span leaves out 1 of 3 devices: .* has no compiler; ' err)" 1
    equal "$(grep -c '^yoke: a program runs without 1 of 2 devices, .* Other ' err)" 1
}

test_the_device_outlives_its_first_member() {
    local name nodes=() processes=() program
    for name in a b; do
        listen=@yoke-span-$$-$name serve "$name" --devices cpu
        nodes+=("$address") processes+=("$node")
    done
    timeout 60 yoke run --nodes "${nodes[0]},${nodes[1]}" --span span_device 'lost_*' >out 2>err &
    program=$!
    eventually grep -q ready err
    disown "${processes[0]}"
    descendants_of "${processes[0]}" | xargs kill -KILL "${processes[0]}"
    ends_with 0 "$program"
    equal "$(grep -c ' OK ' out) $(grep -c 'runs without' err)" '1 0'
    kill "${processes[1]}"
}

test_a_member_that_fails_to_build_as_its_like_did_takes_no_part() {
    local nodes processes
    listen=@yoke-span-$$-well serve well --devices cpu
    nodes=$address processes=("$node")
    SICKNESS=build LD_PRELOAD="$build/tests/libsick.so" listen=@yoke-span-$$-sick \
        serve sick --devices cpu
    # With the driver's cache empty, a second build would not be worth its time.
    exits 0 yoke run --nodes "$nodes" "$build/libexec/yoke-bench-span" nbody --size 2048 --steps 2
    exits 0 yoke run --nodes "$nodes,$address" --span --stats stats.json -- \
        "$build/libexec/yoke-bench-span" nbody --size 2048 --steps 40
    equal "$(grep -c 'runs without a device of node' err) $(jq '.nodes[1].launches' stats.json)" '1 0'
    kill "${processes[0]}" "$node"
}

test_devices_in_one_memory_count_it_once() {
    local one
    export POCL_MEMORY_LIMIT=1 # GiB; PoCL otherwise takes a share of what is free
    exits 0 yoke devices --devices cpu --span
    one=$(grep -o '[0-9.]* .iB$' out)
    grep -q 'Yoke span of 1 device ' out || fail "one member makes no spanning device"
    POCL_DEVICES='pthread pthread' exits 0 yoke devices --devices cpu --span
    grep -q "Yoke span of 2 devices .* $one\$" out || fail "the memory is not $one"
    unset POCL_MEMORY_LIMIT
}

test_a_binary_from_one_device_is_divided_on_other_kinds_unless_damaged() {
    saves build plain.bin yoke run --devices cpu
    loads plain.bin 1 "${unlike[@]}"
    head -c -1 plain.bin >short.bin
    sed 's/FACTOR=2/FACTOR=3/' plain.bin >changed.bin
    exits 0 "${like[@]}" keep_binary load short.bin
    equal "$(<out) $(grep -c '^yoke: .* cut short or damaged; ' err)" '-42 1'
    exits 0 yoke run --devices cpu keep_binary load changed.bin
    equal "$(<out)" -42
}

test_compiled_and_linked_binaries_keep_their_headers_and_open_without_span() {
    local step
    for step in compile link; do
        saves "$step" "$step.bin" yoke run --devices cpu --span --
        loads "$step.bin" 1 "${unlike[@]}"
    done
    loads link.bin 0 yoke run --devices cpu --stats stats.json
}

test_a_drivers_own_binary_runs_whole() {
    saves build raw.bin env OCL_ICD_VENDORS=pocl.icd
    loads raw.bin 0 "${like[@]}"
    [[ $(jq -r '.kernels[0].unsplit_reason' stats.json) ]] || fail "no reason is given"
}

run_tests
