#!/usr/bin/env bash
# Data moves only when needed, only the bytes needed, and from node to node.
# shellcheck source-path=SCRIPTDIR source=cli_checks.sh
source "$(dirname "$0")/cli_checks.sh" "$1"

kib=1024 mib=$((1024 * 1024))

# moves PROGRAM HOST-TO-NODE NODE-TO-HOST NODE-TO-NODE
moves() {
    exits 0 yoke run -n 2 --devices cpu --stats stats.json traffic "$1"
    equal "$(sed -n 's/^ *"bytes_\(host\|node\)_to_[a-z]*": \([0-9]*\).*/\2/p' stats.json | xargs)" \
        "${*:2}"
}

moves_whole_buffers() {
    XDG_CACHE_HOME=$PWD/empty YOKE_CLANG=/bin/false moves "$@"
}

test_a_chain_of_kernels_passes_its_buffer_from_node_to_node() {
    moves chain $mib $kib $((2 * mib))
}

# The kernel reads one KiB of a MiB. Without an analysis, nothing says so.
test_what_kernels_read_of_a_read_only_buffer_reaches_each_node_once() {
    moves read_only $((4 * kib)) $((2 * kib)) 0
    moves_whole_buffers read_only $((2 * mib + 2 * kib)) $((2 * kib)) 0
}

test_each_device_gets_only_its_sub_buffer() {
    moves halves $mib $mib 0
}

test_overwritten_bytes_are_not_fetched_nor_mapped_ones_twice() {
    moves overwrite_and_map $kib $((mib / 2)) 0
}

test_shared_host_memory_returns_once_for_each_wait_and_leaves_when_changed() {
    moves host_pointers $((6 * kib)) $((4 * kib)) 0
    moves_whole_buffers host_pointers $((2 * mib + 4 * kib)) $((4 * kib)) 0
}

test_many_returns_of_a_large_buffer_bring_one_hint() {
    moves many_returns 0 80 0
    equal "$(grep -c '^yoke: .*--host-pointers cached' err)" 1
}

test_cached_host_memory_moves_like_any_other() {
    YOKE_HOST_POINTERS=cached moves_whole_buffers host_pointers $((mib + kib)) $kib 0
}

run_tests
