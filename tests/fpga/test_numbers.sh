#!/usr/bin/env bash
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"

on_both fpga_floats
YOKE_TEST_COUNT=4096 on_both fpga_math 'source*'
YOKE_TEST_COUNT=4096 on_both fpga_math 'one*'
