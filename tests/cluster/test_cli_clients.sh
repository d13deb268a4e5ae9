#!/usr/bin/env bash
# Real OpenCL clients: yoke devices, --stats, and the workers behind a listener.
# shellcheck source-path=SCRIPTDIR source=cli_checks.sh
source "$(dirname "$0")/cli_checks.sh" "$1"

yoke keygen key

# Prints the value of each KEY in stats.json, in the file's order.
stats() {
    sed -n "s/^ *\"$1\": \"\\?\\([^\",]*\\).*/\\1/p" stats.json | xargs
}

has_no_worker() {
    [[ -z $(children_of "$1") ]]
}

# Prints the node, the type and the compute units of each row of `out`.
rows() {
    awk 'NR > 1 { print $1, $3, $(NF - 2) }' out | xargs
}

test_devices_lists_each_node_with_its_share_of_the_cores() {
    local share=$(($(nproc) > 1 ? $(nproc) / 2 : 1))
    exits 0 yoke devices -n 2 --devices cpu
    equal "$(head -n 1 out | xargs)" 'NODE ADDRESS TYPE NAME UNITS MEMORY'
    equal "$(rows)" "0 cpu $share 1 cpu $share"
    exits 0 env POCL_MAX_PTHREAD_COUNT=3 yoke devices -n 2 --devices gpu,cpu
    equal "$(rows)" '1 cpu 3'
}

test_devices_fails_when_there_is_none() {
    exits 1 yoke devices --devices gpu
    [[ ! -s out ]] || fail "there is a table"
    grep -q 'no node has a device' err || fail "no reason is given"
}

test_the_nodes_of_a_nested_run_find_the_drivers_of_the_user() {
    prints 'checked 2' yoke run --devices cpu yoke run -n 2 cli_client
}

test_stats_sum_every_process_however_it_ends() {
    exits 134 yoke run -n 2 --devices cpu --stats stats.json \
        sh -c 'cd / && cli_client && cli_client _exit && exec cli_client abort'
    equal "$(stats launches)" '9 9 18'
    equal "$(stats name | cut -d' ' -f3-)" increment
    equal "$(stats 'bytes_[a-z]*_to_[a-z]*')" '24576 24576 0'
    equal "$(stats 'bytes_[sr][a-z]*')" '12288 12288 12288 12288'
    equal "$(stats '[a-z]*_launches')" '0 0'
    grep -q '"unsplit_reason": ""' stats.json || fail "a key is missing"
    has_no_temporary_files || fail "a folder is left"
}

test_a_program_keeps_its_devices_after_its_whole_group_is_interrupted() {
    setsid yoke run -n 2 --devices cpu cli_client wait >run.out 2>run.err &
    local run=$!
    eventually grep -q ready run.out
    kill -INT -- "-$run"
    ends_with 0 "$run"
    equal "$(xargs <run.out)" 'checked 2 ready checked 2'
}

test_a_standing_node_offers_only_its_kind_of_device() {
    serve none --key key --devices gpu
    local none=$address none_node=$node
    serve cpu --key key --devices cpu
    exits 0 yoke devices --nodes "$none,$address" --key key
    equal "$(awk 'NR > 1 { print $1, $2 }' out)" "1 $address"
    kill "$node" "$none_node"
    ends_with 0 "$node"
    ends_with 0 "$none_node"
}

test_a_node_reports_a_dead_worker_serves_on_and_takes_its_workers_with_it() {
    serve node --key key --devices cpu
    local run=(yoke run --nodes "$address" --key key) worker
    "${run[@]}" cli_client wait >first.out 2>first.err &
    local first=$!
    eventually grep -q ready first.out
    worker=$(children_of "$node")
    prints 'checked 1' "${run[@]}" cli_client
    kill -KILL "$worker"
    eventually has_no_worker "$node"
    eventually grep -q "worker $worker died of signal 9" node.err
    if grep -q libpocl "/proc/$node/maps"; then
        fail "the listener loaded a driver"
    fi

    "${run[@]}" cli_client wait >second.out 2>second.err &
    local second=$!
    eventually grep -q ready second.out
    worker=$(children_of "$node")
    kill -STOP "$worker"
    kill -KILL "$node"
    eventually has_ended "$worker"
    kill "$first" "$second"
    ends_with 143 "$first"
    ends_with 143 "$second"
}

run_tests
