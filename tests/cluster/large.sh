#!/usr/bin/env bash
# A buffer and transfers above 4 GiB.
# shellcheck source-path=SCRIPTDIR source=cli_checks.sh
source "$(dirname "$0")/cli_checks.sh" "$1"

needed=$((14 << 30))
available=$(($(awk '/^MemAvailable:/ { print $2 }' /proc/meminfo) << 10))
limit=$(cat /sys/fs/cgroup/memory.max 2>/dev/null || echo max)
if ((available < needed)) || [[ $limit != max && $limit -lt $needed ]]; then
    skip "14 GiB of free memory are needed"
fi

# MPI counts in ints, so it has the most to fear, and a job uses shared memory as well.
transport=mpi
[[ -x $build/libexec/yoke/yoke-rank ]] || transport=tcp

test_a_buffer_above_4_gib_moves_in_every_direction() {
    # Without huge pages in the nodes, most of the time goes to page faults.
    seconds_allowed=170 exits 0 env GLIBC_TUNABLES=glibc.malloc.hugetlb=1 \
        yoke run -n 2 --transport "$transport" --devices cpu large
    if grep -q SKIPPED out; then
        skip "the devices have no buffers of that size"
    fi
}

test_the_partition_calls_move_over_2_gib_between_two_ranks() {
    [[ -x $build/tests/partition ]] || return 0
    seconds_allowed=100 exits 0 mpirun --allow-run-as-root --oversubscribe --mca plm isolated \
        --mca oob_tcp_if_include lo -n 2 "$build/tests/partition" large
}

run_tests
