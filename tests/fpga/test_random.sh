#!/usr/bin/env bash
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"

YOKE_FPGA_STALLS=1 YOKE_TEST_SEED=2 YOKE_TEST_COUNT=2 on_both fpga_random
YOKE_FPGA_STALLS=2 YOKE_TEST_SEED=4 YOKE_FPGA_COPIES=2 YOKE_FPGA_LATENCY=5 on_both fpga_random
