#!/usr/bin/env bash
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"

cat "$here/samples.cl" "$here/kernels.cl" >all.cl
exits 0 yoke synth all.cl -DLANGUAGE -DBUILT_INS -DTOGETHER -DUNRULY -o verilog --no-resources
equal "$(grep -c '^kernel ' out)" 9
on_both fpga_device 'fills*'
