#!/usr/bin/env bash
# What the program and the nodes are given by yoke run. No OpenCL call is made.
# shellcheck disable=SC2016  # quoted scripts are for the shell that yoke runs
# shellcheck source-path=SCRIPTDIR source=cli_checks.sh
source "$(dirname "$0")/cli_checks.sh" "$1"

# Starts a run whose program only waits, and sets `run` and `nodes` to the processes.
start() {
    "$@" -- sh -c 'echo ready; exec sleep 100' >run.out <"$build/bin/yoke" &
    run=$!
    eventually grep -q ready run.out
    eventually nodes_are_up
}

# A listener opens its signalfd after all else is set.
nodes_are_up() {
    mapfile -t nodes < <(named yoke-node "$run")
    [[ -z $(named yoke-keeper "$(children_of "$run")") ]] || return 1
    for process in "${nodes[@]}"; do
        find "/proc/$process/fd" -lname '*signalfd*' | grep -q . || return 1
    done
}

stop() {
    kill "$run"
    ends_with 143 "$run"
    rm run.out
}

cores_of() {
    sed -n 's/^Cpus_allowed_list:.//p' "/proc/$1/status"
}

test_the_status_is_that_of_the_program() {
    prints '' yoke run true
    exits 42 yoke run -n 2 --transport tls sh -c 'exit 42'
    exits 42 env --ignore-signal=CHLD yoke run sh -c 'exit 42'
    exits 139 yoke run sh -c 'kill -SEGV $$'
    grep -q "'sh' died of signal 11" err || fail "the crash is not reported"
    refuses 127 no-such-program yoke run no-such-program
    touch plain
    refuses 126 plain yoke run ./plain
    has_no_temporary_files || fail "a folder is left"
}

test_arguments_streams_and_signal_settings_reach_the_program_unchanged() {
    prints '[a b][]["c"][-n][--]' yoke run printf '[%s]' 'a b' '' '"c"' -n --
    prints input yoke run -n 2 cat <<<input
    local show=(grep -E '^(Sig(Blk|Ign)|Cpus_allowed):' /proc/self/status)
    prints "$(timeout 60 "${show[@]}")" yoke run -n 2 "${show[@]}"
    prints "$(ls /proc/self/fd)" yoke run --transport tcp --stats stats.json ls /proc/self/fd
    prints closed sh -c 'yoke run sh -c "test -e /dev/fd/0 || echo closed" <&-'
}

test_the_program_is_told_of_its_nodes_and_of_no_other_driver() {
    prints '' yoke keygen key
    exits 0 env YOKE_NODE_COUNT=2 OCL_ICD_FILENAMES=libother.so OPENCL_VENDOR_PATH=/etc/OpenCL/vendors \
        yoke run --transport TCP --key key --devices cpu,GPU env
    for line in 'YOKE_NODES=127.0.0.1:[0-9]+,127.0.0.1:[0-9]+' "YOKE_KEY=$(pwd -P)/key" \
        YOKE_TRANSPORT=tcp YOKE_DEVICES=cpu,gpu 'OCL_ICD_VENDORS=/.*/'; do
        grep -Eqx "$line" out || fail "no $line"
    done
    if grep -E '^(OCL_ICD_FILENAMES|OPENCL_VENDOR_PATH|YOKE_NODE_COUNT|YOKE_INSIDE_NODE)=' out; then
        fail "a variable leaked"
    fi
    prints yoke.icd yoke run sh -c 'ls "$OCL_ICD_VENDORS"'
    prints $'700\n600' yoke run --transport tls sh -c 'stat -c %a "${YOKE_KEY%/*}" "$YOKE_KEY"'
}

test_a_nested_run_shares_the_nodes_unless_it_asks_for_its_own() {
    exits 0 yoke run -n 3 sh -c 'echo "$YOKE_NODES"; yoke run printenv YOKE_NODES'
    equal "$(uniq -c out | grep -Ec '^ *2 @[^,]+,@[^,]+,@[^,]+$')" 1
    exits 0 yoke run -n 3 --devices cpu,cpu,all yoke run -n 1 printenv YOKE_NODES
    grep -Eqx '@[^,]+' out || fail "the inner run has not one node"
}

test_nodes_hold_neither_the_input_nor_the_output() {
    start yoke run -n 2
    equal "${#nodes[@]}" 2
    for process in "${nodes[@]}"; do
        equal "$(readlink "/proc/$process/fd/"{0,1})" $'/dev/null\n/dev/null'
    done
    stop
}

test_nodes_take_the_allowed_cores_in_turn() {
    local allowed
    mapfile -t allowed < <(cores_of $$ | tr , '\n' | while IFS=- read -r low high; do
        seq "$low" "${high:-$low}"
    done)
    local first=${allowed[0]} last=${allowed[-1]}
    start taskset -c "$first,$last" yoke run -n 3
    equal "$(for process in "${nodes[@]}"; do cores_of "$process"; done | sort -n | xargs)" \
        "$first $first $last"
    stop
    start yoke run --cores 1
    equal "$(cores_of "${nodes[0]}")" "$first"
    stop
    start yoke run
    equal "$(cores_of "${nodes[0]}")" "$(cores_of $$)"
    stop
}

run_tests
