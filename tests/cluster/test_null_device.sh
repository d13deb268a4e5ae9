#!/usr/bin/env bash
# The null device.
# shellcheck source-path=SCRIPTDIR source=cli_checks.sh
source "$(dirname "$0")/cli_checks.sh" "$1"

null_nodes() {
    awk '/Yoke null device/ { print $1 }' out | xargs
}

test_it_takes_every_command() {
    exits 0 yoke run -n 2 --transport shm --devices null null_device
    exits 0 yoke run -n 2 --transport tcp --devices null null_device 'whatever*'
}

test_only_those_who_name_it_get_it() {
    exits 0 yoke devices -n 3 --devices all,null,cpu
    equal "$(null_nodes)" 1
    exits 0 yoke keygen key
    serve null --key key --devices null
    exits 0 yoke devices --nodes "$address" --key key --devices null
    equal "$(null_nodes)" 0
    exits 1 yoke devices --nodes "$address" --key key
    grep -q 'only the null device; .*--devices null' err || fail "no reason is given"
    kill "$node"
    ends_with 0 "$node"
}

test_it_needs_a_compiler() {
    mkdir vendors
    echo libabsent.so >vendors/absent.icd
    exits 1 env -u OCL_ICD_FILENAMES "OCL_ICD_VENDORS=$scratch/vendors/" yoke devices --devices null
    grep -q 'null device needs an OpenCL driver.*; install' err || fail "no reason is given"
}

run_tests
