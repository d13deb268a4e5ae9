#!/usr/bin/env bash
# Usage: campaign.sh BUILD [PART...]
# The circuits' tests at full length, on all cores. The parts are random, floats, math, yosys and
# clock; the default is all. FIRST_SEED and KERNELS choose the random kernels.
first_seed=${FIRST_SEED:-1} kernels=${KERNELS:-500}
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"
seconds_allowed=3600
export POCL_WORK_GROUP_SPECIALIZATION=0

# Each has its own stalls. A circuit that locks runs into the time limit.
one_kernel() {
    local latencies=(64 3 64 20 150) seconds_allowed=600
    export YOKE_TEST_SEED=$1 YOKE_FPGA_STALLS=$1 YOKE_FPGA_COPIES=$(($1 % 7 == 0 ? 2 : 1))
    export YOKE_FPGA_LATENCY=${latencies[$1 % 5]}
    mkdir "seed-$1"
    cd "seed-$1"
    fpga_random --print >random.cl
    lints random.cl --copies "$YOKE_FPGA_COPIES" --latency "$YOKE_FPGA_LATENCY"
    on_both fpga_random >out 2>err || fail "seed $1"
    rm -r verilog
    touch passed
}

part_random() {
    local seed good
    for ((seed = first_seed; seed < first_seed + kernels; seed++)); do
        while (($(jobs -rp | wc -l) >= $(nproc))); do
            wait -n || true
        done
        (one_kernel "$seed") &
    done
    wait
    good=$(find . -name passed | wc -l)
    echo "$good of $kernels random kernels pass the linter and match the driver"
    ((good == kernels))
}

part_floats() {
    YOKE_TEST_COUNT=$((1 << 20)) on_both fpga_floats
}

part_math() {
    on_both fpga_math 'all*'
}

part_yosys() {
    exits 0 yoke synth "$here/samples.cl" -o verilog
    grep -E '^kernel|resources' out
    equal "$(grep -c ', 0 latches$' out)" 5
}

part_clock() {
    head -n 7 "$here/samples.cl" >small.cl
    cp "$here/pins.v" .
    exits 0 yoke synth small.cl -o small --bus-bytes 8 --no-resources
    exits 0 yosys -q -p "read_verilog -defer pins.v $(echo small/*.v); synth_ice40 -top pins -json small.json"
    exits 0 nextpnr-ice40 --hx8k --package ct256 --json small.json --seed 1
    grep -E 'ICESTORM_(LC|RAM):.*%' err
    grep 'Max frequency' err | tail -n 1
}

shift
(($# > 0)) || set -- random floats math yosys clock
for part; do
    echo "== $part"
    "part_$part"
done
