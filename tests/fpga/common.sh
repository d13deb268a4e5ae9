# shellcheck shell=bash
# Sourced by the tests of circuits, with the build folder as $1.
here=$(realpath "$(dirname "${BASH_SOURCE[0]}")")
# shellcheck source=../cluster/cli_checks.sh
source "$here/../cluster/cli_checks.sh"

command -v verilator >/dev/null || skip "Verilator is not installed"
export XDG_CACHE_HOME=$build/tests/fpga/cache
# PoCL 3.1's vectoriser gets the private array of one random kernel wrong.
export POCL_WORK_GROUP_METHOD=loops

# on_both PROGRAM...: with a driver's device and then the FPGA.
on_both() {
    timeout -k 5 "${seconds_allowed:-170}" yoke run --devices cpu,fpga -- "$@"
}

# lints FILE [OPTION...]: its Verilog, which is left in the folder `verilog`, has no warning.
lints() {
    rm -rf verilog
    exits 0 yoke synth "$@" -o verilog --no-resources
    prints '' verilator --lint-only -Wall verilog/*.v
}
