#!/usr/bin/env bash
# The partition calls on 1 to 5 ranks, and their example.
seed=${YOKE_TEST_SEED:-1}
# shellcheck source-path=SCRIPTDIR source=../cluster/cli_checks.sh
source "$(dirname "$0")/../cluster/cli_checks.sh" "$1"

# Ranks outnumber cores, and probing for fabrics would be most of the time.
export OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader OMPI_MCA_mpi_yield_when_idle=1
mpirun=(mpirun --allow-run-as-root --oversubscribe --bind-to none --mca plm isolated
    --mca oob_tcp_if_include lo)

test_the_calls_hold_on_each_count_of_ranks() {
    YOKE_TEST_SEED=$seed exits 0 "${mpirun[@]}" -n 5 "$build/tests/partition"
}

test_the_example_gives_one_result_however_it_is_divided() {
    local alone
    exits 0 "${mpirun[@]}" -n 1 "$build/examples/heat"
    alone=$(grep '^heat [1-9]' out)
    exits 0 "${mpirun[@]}" -n 3 "$build/examples/heat"
    equal "$(awk '$1 == "rank" { rows += $4 } END { print rows, $0 }' out)" "512 $alone"
}

run_tests
