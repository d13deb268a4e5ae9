#!/usr/bin/env bash
# Usage: lint.sh BUILD
# Runs every static check, and goes on after one fails so that a single run shows all faults.
set -uo pipefail

build=$(realpath -m "$1")
cd "$(dirname "$0")/.." || exit
failures=()

check() {
    echo "== $1"
    "${@:2}" || failures+=("$1")
}

formatting() {
    scripts/list-sources.sh | xargs clang-format --dry-run -Werror
}

# The CUDA runtime cannot be read without the toolkit's headers.
readable_sources() {
    if grep -q front/cuda/runtime/ "$build/compile_commands.json"; then
        scripts/list-sources.sh
    else
        echo "Skipping src/front/cuda/runtime: the CUDA toolkit was not found" >&2
        scripts/list-sources.sh | grep -v ^src/front/cuda/runtime/
    fi
}

# The filter drops the count of warnings that were suppressed in system headers.
tidiness() {
    readable_sources | grep '\.c$' |
        xargs -P "$(nproc)" -n 1 clang-tidy --quiet --extra-arg=-Wno-ignored-optimization-argument -p "$build" 2>&1 |
        sed -E '/^[0-9]+ warnings? generated\.$/d'
}

# It includes what Verilator makes of a kernel.
model_harness() {
    local folder=$build/lint-model
    scripts/build.sh "$build" yoke &&
        "$build/bin/yoke" synth tests/fpga/samples.cl -o "$folder" --no-resources >/dev/null &&
        verilator --cc --prefix Vcircuit --Mdir "$folder" -y "$folder" "$folder/kernel_small.v" &&
        clang-tidy --quiet src/synthesiser/harness.cpp -- -std=c++17 -Wall -Wextra -Wconversion -Isrc/model \
            -isystem "$folder" -isystem "$(verilator --getenv VERILATOR_ROOT)/include"
}

shell_scripts() {
    find .ci/run packaging scripts tests -type f \
        \( -name '*.sh' -o -name '*.bash' -o -name run \) -print0 |
        xargs -0 shellcheck --external-sources --source-path=SCRIPTDIR
}

python_scripts() {
    flake8 --max-line-length 100 tests &&
        mypy --cache-dir "$build/mypy" --ignore-missing-imports --check-untyped-defs tests/ipsec/*.py
}

check build scripts/build.sh "$build" yoke_icd
check clang-format formatting
check shellcheck shell_scripts
check python python_scripts
check includes scripts/check-includes.sh .
check exports scripts/check-icd.sh "$build/lib/libyoke.so"
check clang-tidy tidiness
check harness model_harness

if ((${#failures[@]} > 0)); then
    echo "Lint failed: ${failures[*]}"
    exit 1
fi
echo "Lint passed"
