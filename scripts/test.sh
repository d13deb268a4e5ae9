#!/usr/bin/env bash
# Usage: test.sh BUILD
# Runs every test, piglit, the core tests under the sanitizers, and the fuzz targets. Ends with
# "N passed, N failed", where each cmocka case counts as one, and so does any other test.
set -uo pipefail

build=$1
scripts=$(dirname "$0")
passed=0
failed=0
at_once=$(($(nproc) + 1)) # since a test with nodes spends part of its time waiting

# Prints "PASSED FAILED" for a CTest log. A case that began and did not end well has failed, and a
# test that failed with no such case (a leak found at exit, say) adds one failure.
count_cases() {
    awk '/^[0-9]+\/[0-9]+ Testing: / { began = 0; good = 0; skipped = 0 }
         /\[ RUN      \]/ { began++; open = 1 }
         /\[       OK \]/ { good++; open = 0 }
         /\[  SKIPPED \]/ && open { skipped++; open = 0 }
         /^Test Passed\.$/ { passed += began ? good : 1; failed += began - good - skipped }
         /^Test Failed\.$/ { bad = began - good - skipped; passed += good; failed += bad ? bad : 1 }
         END { print passed + 0, failed + 0 }' "$1"
}

# The sanitizers of GCC 12 and clang 14 cannot place their shadow memory when the kernel randomizes
# addresses as widely as newer ones do.
without_address_randomization() {
    if setarch -R true 2>/dev/null; then
        setarch -R "$@"
    else
        "$@"
    fi
}

# Usage: run_suite TITLE FOLDER TARGET CTEST-OPTIONS [CMAKE-OPTION...]
run_suite() {
    local title=$1 folder=$2 target=$3 choice
    local log=$folder/Testing/Temporary/LastTest.log status=0 good=0 bad=0
    read -ra choice <<<"$4"
    shift 4
    echo "== $title"
    rm -f "$log"
    "$scripts/build.sh" "$folder" "$target" "$@" &&
        without_address_randomization ctest --test-dir "$folder" "${choice[@]}" \
            --parallel "$at_once" --output-on-failure --no-tests=error || status=1
    [[ ! -f $log ]] || read -r good bad < <(count_cases "$log")
    # A build that failed, or a test that could not start, leaves nothing to count.
    ((status == 0 || bad > 0)) || bad=1
    passed=$((passed + good))
    failed=$((failed + bad))
}

# Each program that passes natively counts as one test.
run_piglit() {
    local log=$build/piglit.log status=0 good=0 bad=0
    echo "== piglit, natively and through Yoke"
    # The count is held back, so that the only one in the output is the total.
    "$scripts/../tests/conformance/run.sh" --jobs "$(nproc)" --node-count 1 "$build" piglit |
        tee "$log" | sed -E '/^[0-9]+ passed, [0-9]+ failed$/d' || status=1
    if [[ $(tail -n 1 "$log") =~ ^([0-9]+)\ passed,\ ([0-9]+)\ failed$ ]]; then
        good=${BASH_REMATCH[1]} bad=${BASH_REMATCH[2]}
    fi
    ((status == 0 || bad > 0)) || bad=1
    passed=$((passed + good))
    failed=$((failed + bad))
}

asan=(-DYOKE_SANITIZE="address,undefined")
tsan=(-DYOKE_SANITIZE=thread)
fuzz=(-DCMAKE_C_COMPILER=clang -DYOKE_FUZZ=ON "${asan[@]}")

# Tests with nodes leave cores idle, so the sanitizers' builds and patient tests go on meanwhile.
# A build that fails here fails again in its turn.
mkdir -p "$build"
rm -f "$build/patient.count"
(
    renice -n 19 -p "$BASHPID" >/dev/null
    "$scripts/build.sh" "$build/tsan" core_tests "${tsan[@]}" >/dev/null
    "$scripts/build.sh" "$build/fuzz" fuzz_tests "${fuzz[@]}" >/dev/null
    run_suite "Patient tests under AddressSanitizer and UndefinedBehaviorSanitizer" \
        "$build/asan" core_tests "-L patient" "${asan[@]}"
    echo "$passed $failed" >"$build/patient.count"
) >"$build/patient.log" 2>&1 &

run_suite "All tests" "$build" all "-L ."
run_piglit
wait
cat "$build/patient.log"
read -r good bad <"$build/patient.count" || good=0 bad=1
passed=$((passed + good))
failed=$((failed + bad))
run_suite "Other core tests under AddressSanitizer and UndefinedBehaviorSanitizer" \
    "$build/asan" core_tests "-L core -LE patient" "${asan[@]}"
run_suite "Other core tests under ThreadSanitizer" \
    "$build/tsan" core_tests "-L core -LE patient" "${tsan[@]}"
run_suite "Fuzz targets" "$build/fuzz" fuzz_tests "-L fuzz" "${fuzz[@]}"

echo "$passed passed, $failed failed"
((failed == 0))
