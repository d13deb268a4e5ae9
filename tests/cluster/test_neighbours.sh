#!/usr/bin/env bash
# Clients that share a node: its seats, its memory and its temporary folder.
# shellcheck source-path=SCRIPTDIR source=cli_checks.sh
source "$(dirname "$0")/cli_checks.sh" "$1"

yoke keygen key

stop() {
    kill "$@"
    wait "$@"
}

# start_client NAME COMMAND...: under `yoke run`, whose process `run` is then.
start_client() {
    TMPDIR=$scratch yoke run --nodes "$address" --key key -- "${@:2}" >"$1.out" 2>"$1.err" &
    run=$!
}

test_a_full_node_turns_clients_away_in_one_line_and_can_be_looked_at() {
    serve node --key key --devices cpu --max-clients 1
    start_client first cli_client wait
    eventually grep -q ready first.out
    local -x YOKE_NODES=$address YOKE_KEY=key
    # Side by side, since each waits a moment for a seat.
    timeout 60 yoke doctor >doctor.out 2>&1 &
    local doctor=$!
    echo "$build/lib/libyoke.so" >yoke.icd
    OCL_ICD_VENDORS=$scratch/yoke.icd cli_client 2>library.err &
    local library=$!
    refuses 1 "node $address is full; .*--max-clients" yoke run cli_client
    ends_with 1 "$library"
    equal "$(grep ^yoke: library.err)" "$(<err)"
    exits 0 yoke status --json
    equal "$(jq .nodes[0].clients out)" 1
    ends_with 0 "$doctor"
    grep -q "^warning.*$address offers 1 cpu but is full" doctor.out || fail "the doctor is silent"

    kill -INT "$run"
    ends_with 0 "$run"
    prints 'checked 1' yoke run cli_client
    stop "$node"
    equal "$(grep -v 'listening on' node.err)" ''
}

# Every test of `tenant` passes, twice: the second program comes after the first one's bytes.
finds_only_zeros() {
    exits 0 "$@" -- env -u LD_PRELOAD sh -c 'tenant && tenant'
    equal "$(grep -c ' OK ' out)" 12
}

test_new_memory_holds_nothing_of_an_earlier_client() {
    local transport=shm
    # The clients of a job share a process, and so a heap.
    [[ ! -x $build/libexec/yoke/yoke-rank ]] || transport=mpi
    finds_only_zeros yoke run -n 2 --transport $transport --devices cpu
    finds_only_zeros env LD_PRELOAD="$build/tests/libused.so $build/tests/libdiscrete.so" \
        POCL_DEVICES='pthread pthread' yoke run -n 2 --transport $transport --devices gpu
}

test_headers_reach_neither_another_client_nor_the_files_of_the_node() {
    mkdir -p work drivers/cache
    POCL_CACHE_DIR=$scratch/drivers/cache serve node --key key --devices cpu
    local build_with=(yoke run --nodes "$address" --key key -- env -C work build_with) name
    echo 'kernel void mine() {}' >work/own.h
    prints mine "${build_with[@]}" build '#include "own.h"'
    rm work/own.h
    exits 3 "${build_with[@]}" build '#include "own.h"'
    grep -q "own.h' file not found" out || fail "the build failed for another reason"

    for name in ../../loose.h a/../../../loose.h "$scratch/loose.h"; do
        exits 3 "${build_with[@]}" embed "$name" '' build 'kernel void k() {}'
        grep -qF "yoke: the header name '$name' leads out" out || fail "the log has no cause"
    done
    equal "$(find . -name loose.h)" ''
    stop "$node"
}

is_building() {
    [[ -n $(find "$TMPDIR" -name held.h) ]]
}

# Sets `worker` once it is in the middle of a build.
start_build() {
    touch held.h
    start_client builder build_with build '#include "held.h"'
    eventually is_building
    worker=$(named yoke-worker "$node")
}

test_the_files_of_a_worker_go_however_it_or_its_listener_ends() {
    LD_PRELOAD=$build/tests/libsick.so SICKNESS=stall serve node --key key --devices cpu
    start_build
    equal "$(stat -c %a "$TMPDIR"/*)" 700
    kill -KILL "$worker"
    eventually has_no_temporary_files
    wait "$run" || true

    start_build
    local first=$node
    serve beside --key key
    stop "$node"
    is_building || fail "a node took the folder of another that runs"
    kill -STOP "$worker"
    kill -KILL "$first"
    ends_with 137 "$first"
    eventually has_ended "$worker"
    wait "$run" || true
    serve next --key key
    has_no_temporary_files || fail "the next node left the folder"
    stop "$node"
}

run_tests
