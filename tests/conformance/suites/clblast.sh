# shellcheck shell=bash disable=SC2034
# Debian's clblast-tests: each program compares one routine with a BLAS, in every precision.
seconds=900

list_cases() {
    printf '%s\n' xaxpy xdot xgemv
}

run_case() {
    launch "clblast_test_$1"
}

judge() {
    awk -v status="$1" '/ test\(s\) passed/ { good += $1 }
                        / test\(s\) failed/ && !/ 0 test/ { bad = 1 }
                        END { print status || bad ? "fail" : good ? "pass" : "skip" }'
}

# A kernel that does not compile counts as skipped, and so does a precision that the device lacks.
details() {
    awk '/Starting tests for/ { routine = $6 } /test\(s\)|All tests skipped/ { print routine, $0 }'
}
