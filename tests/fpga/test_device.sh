#!/usr/bin/env bash
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"

YOKE_FPGA_STALLS=1 on_both fpga_device

test_only_those_who_name_it_get_it() {
    exits 0 yoke devices --devices cpu,fpga
    equal "$(awk 'NR > 1 { print $1, $3 }' out | xargs)" '0 cpu 1 fpga'
    exits 0 yoke devices
    ! grep -q fpga out || fail "all devices include the simulated one"
}

test_it_needs_no_driver() {
    mkdir none
    exits 0 env OCL_ICD_VENDORS="$PWD/none" YOKE_FPGA_COPIES=3 yoke run --devices fpga clinfo --raw
    grep -q 'CL_DEVICE_MAX_COMPUTE_UNITS  *3$' out || fail "the copies are not its compute units"
}

test_a_wrong_variable_is_named() {
    exits 1 env YOKE_FPGA_LATENCY=soon yoke devices --devices fpga
    grep -q "YOKE_FPGA_LATENCY cannot be 'soon'" err || fail "the cause is not named"
}

test_a_model_comes_from_the_cache() {
    mkdir spy
    # shellcheck disable=SC2016
    printf '#!/bin/sh\n[ "$1" = --version ] && exec %s --version\nexit 3\n' "$(command -v g++)" >spy/g++
    chmod +x spy/g++
    PATH=$PWD/spy:$PATH on_both fpga_device 'profiling*' >out 2>err || fail "it was compiled again"
    ! PATH=$PWD/spy:$PATH XDG_CACHE_HOME=$PWD/empty on_both fpga_device 'profiling*' >out 2>err ||
        fail "it was not compiled"
    grep -q 'g++ has failed with status 3' err || fail "the log does not name the cause"
    has_no_temporary_files || fail "a folder is left"
}

run_tests
