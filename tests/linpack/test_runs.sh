#!/usr/bin/env bash
# yoke-linpack solves its systems wherever they lie, and its check can fail.
# shellcheck source-path=SCRIPTDIR source=checks.sh
source "$(dirname "$0")/checks.sh" "$1"

ROWS='1 1 2 2 2' COLUMNS_OF_GRIDS='1 2 1 2 3'

test_every_grid_passes_with_orders_around_the_block() {
    write_input '0 1 31 32 33 203' '1 32 300' "$ROWS 3 6" "$COLUMNS_OF_GRIDS 2 1"
    exits 0 "${ranks[@]}" 6 yoke-linpack --devices none
    verdicts 126 0
}

test_threads_share_panels_and_updates() {
    write_input 1301 50 '1 2' '1 1'
    sed -i '9s/0/1/' HPL.dat
    exits 0 "${ranks[@]}" 2 yoke-linpack --devices none --threads 3
    verdicts 2 0
    equal "$(grep -c '^WC' out)" 2
}

test_ranks_that_share_a_device_leave_all_updates_to_it() {
    write_input '192 331' '7 96' "$ROWS" "$COLUMNS_OF_GRIDS"
    exits 0 "${ranks[@]}" 6 yoke-linpack --devices cpu --no-cpu-share
    verdicts 20 0
    equal "$(grep -c '^The CPU did 0.0000e+00 flops' out)" 20
}

test_the_kernel_for_gpus_gives_a_solution_too() {
    write_input 523 '37 144' 1 1
    exits 0 yoke-linpack --devices cpu --no-cpu-share --kernel gpu
    verdicts 2 0
    grep -q '(gpu kernel)' out || fail "another kernel ran"
}

test_a_matrix_larger_than_the_device_goes_through_it_in_passes() {
    write_input '640 701' 32 '1 2' '1 2'
    local share
    for share in --no-cpu-share --quiet; do
        exits 0 "${ranks[@]}" 4 yoke-linpack --devices cpu --device-memory 1.1M $share
        verdicts 4 0
        ! grep -q 'passes 1;' out || fail "one pass was enough"
    done
}

test_a_rank_drives_two_nodes() {
    write_input 901 32 1 1
    exits 0 yoke run -n 2 --devices cpu --stats stats -- yoke-linpack
    verdicts 1 0
    exits 0 yoke run -n 2 --devices cpu --stats stats -- yoke-linpack --no-cpu-share
    verdicts 1 0
    equal "$(grep -c ' did [1-9].* flops' out)" 2
    equal "$(jq '[.nodes[].launches > 100] | all' stats)" true
}

test_two_ranks_get_a_node_each() {
    write_input 333 32 '1 2' '2 1'
    exits 0 yoke run -n 2 --devices cpu --stats stats -- "${ranks[@]}" 2 yoke-linpack --no-cpu-share
    verdicts 2 0
    equal "$(jq '[.nodes[].launches > 50] | all' stats)" true
}

test_one_corrupted_element_fails_the_check() {
    write_input 203 32 "$ROWS" "$COLUMNS_OF_GRIDS"
    exits 1 "${ranks[@]}" 6 yoke-linpack --devices none --corrupt
    verdicts 0 5
    write_input 203 32 1 1
    exits 1 yoke-linpack --devices cpu --no-cpu-share --corrupt
    verdicts 0 1
}

test_the_benchmark_compares_only_runs_that_passed() {
    # Stands in for hpcc, whose other benchmarks take long.
    mkdir -p peer
    cat >peer/hpcc <<'END'
#!/bin/sh
printf 'WR11C2R4 1000 192 1 1 1.00 1.0e+01\n||Ax-b||_oo= 1 ...... %s\n' "$VERDICT" >hpccoutf.txt
END
    chmod +x peer/hpcc
    local bench=("$source_folder/bench/linpack.sh" --quick --columns 1 "$build" hpl)
    PATH=$PWD/peer:$PATH VERDICT=PASSED exits 0 "${bench[@]}"
    grep -q 'hpcc 10.0: a ratio of [0-9]' out || fail "no ratio"
    PATH=$PWD/peer:$PATH VERDICT=FAILED exits 1 "${bench[@]}"
}

run_tests
