#!/usr/bin/env bash
# Sub-devices. One node gets all the cores, so that its device can be split.
# shellcheck source-path=SCRIPTDIR source=cli_checks.sh
source "$(dirname "$0")/cli_checks.sh" "$1"

if (($(nproc) < 2)); then
    skip "a device of one core cannot be split"
fi

test_a_device_can_be_split() {
    exits 0 yoke run -n 1 --transport shm --devices cpu sub_devices
    exits 0 yoke run -n 1 --transport tcp --devices cpu sub_devices
}

run_tests
