#!/usr/bin/env bash
# What yoke-linpack reads, prints and refuses.
# shellcheck source-path=SCRIPTDIR source=checks.sh
source "$(dirname "$0")/checks.sh" "$1"

# is_refused PATTERN COMMAND...
is_refused() {
    exits 2 "${@:2}"
    [[ ! -s out && $(wc -l <err) == 1 && $(<err) == "yoke-linpack: "*"; "* && $(<err) =~ $1 ]] ||
        fail "no single line with '$1' and a cure from: ${*:2}"
}

runs_in() {
    awk '/^W[RC]/ { printf "%s %s %s %s %s,", $1, $2, $3, $4, $5 }' "$1"
}

test_every_combination_runs_in_the_order_of_hpl() {
    write_input '40 50' 8 1 1
    sed -i '14s/1/2/; 15s/2/0 1/; 24s/1/2/; 25s/1/0 3/' HPL.dat
    exits 0 yoke-linpack --devices none
    local order variant expected=
    for order in 40 50; do
        for variant in WR00R2L4 WR00R2C4 WR30R2L4 WR30R2C4; do
            expected+="$variant $order 8 1 1,"
        done
    done
    equal "$(runs_in out)" "$expected"
    grep -q '^Ignored: PFACT' out || fail "ignored settings are not named"
    grep -qx '              8 tests completed and passed residual checks,' out || fail "no summary"
}

test_result_lines_have_the_columns_of_hpl() {
    write_input 2000 128 1 1
    exits 0 yoke-linpack --devices none
    grep -qx 'T/V                N    NB     P     Q               Time                 Gflops' out ||
        fail "no head"
    grep -qEx 'WR10R2R4        2000   128     1     1 +[0-9]+\.[0-9]{2} {13}[0-9]\.[0-9]{4}e[-+][0-9]{2}' out ||
        fail "no result line"
    # 2/3 N^3 + 3/2 N^2 is 5.339e9, and the time is rounded.
    awk '/^WR/ { error = 5.3393 / $7 - $6; exit !(error < 0.006 && error > -0.006) }' out ||
        fail "the rate does not follow from the time"
}

test_files_as_people_save_them_read_alike() {
    local edit
    for edit in 's/$/\r/; 1s/^/\xef\xbb\xbf/' 's/ \+/\t/g; s/^/\t/' 'G; 1s/^/\n/' '1,2s/.*//' \
        '4,31s/ \+[a-zA-Z].*/#7 8/; 9s/^/# 1\n/' '1s/^/2026 /; 3,31s/ \+[a-zA-Z].*//'; do
        write_input '40 50' 8 1 1
        sed -i "$edit" HPL.dat
        exits 0 yoke-linpack --devices none
        equal "$(runs_in out)" 'WR10R2R4 40 8 1 1,WR10R2R4 50 8 1 1,'
    done
}

test_results_go_to_the_file_that_the_input_names() {
    write_input 40 8 1 1
    sed -i '3s/HPL.out/%s%n.txt/; 4s/6/8/' HPL.dat
    prints '' yoke-linpack --devices none
    verdicts 1 0 %s%n.txt
    sed -i '3s|^|missing/|' HPL.dat
    is_refused 'cannot make missing/' yoke-linpack --devices none
    sed -i '3s|.*|/dev/full|' HPL.dat
    exits 1 yoke-linpack --devices none
    grep -q 'cannot write the results' err || fail "a full disk goes unnoticed"
}

test_the_threshold_decides() {
    write_input 40 8 1 1
    sed -i '13s/16.0/1e-9/' HPL.dat
    exits 1 yoke-linpack --devices none
    verdicts 0 1
    sed -i '13s/1e-9/-16.0/' HPL.dat
    exits 0 yoke-linpack --devices none
    verdicts 0 0
    grep -q '1 tests completed without checking' out || fail "the check is said to have run"
}

# refuses_edit PATTERN SED-SCRIPT
refuses_edit() {
    write_input 40 8 1 1
    sed -i "$2" HPL.dat
    is_refused "$1" yoke-linpack --devices none
}

test_a_bad_file_is_named_with_its_line() {
    refuses_edit 'ends after 12 lines, before the threshold' '13,31d'
    refuses_edit 'ends after 30 lines, before the alignment' '31d'
    refuses_edit "line 6: N number 2 of 2 cannot be 'N'" '5s/1/2/'
    refuses_edit "line 6: N number 1 of 1 cannot be '1e4'" '6s/40/1e4/'
    refuses_edit "line 8: NB number 1 of 1 cannot be '0'" '8s/8/0/'
    refuses_edit "line 13: the threshold cannot be '16,0'" '13s/\./,/'
    refuses_edit 'UTF-16' 's/./&\x00/g'
    rm HPL.dat
    is_refused 'cannot read HPL.dat' yoke-linpack
}

test_what_is_lacking_is_named_before_any_run() {
    write_input 40 8 '1 2' '1 2'
    is_refused '2 x 2 grid needs 4 ranks, and the job has 3' "${ranks[@]}" 3 yoke-linpack
    write_input '40 1000000000' 8 1 1
    is_refused 'N = 1000000000 .* needs [0-9]+ MiB of memory' yoke-linpack --devices none
    write_input '40 3000' 256 1 1
    is_refused 'N = 3000 .* may use 2.0' yoke-linpack --devices cpu --device-memory 2m
    mkdir -p no_drivers
    OCL_ICD_VENDORS=$PWD/no_drivers is_refused 'no OpenCL device' yoke-linpack --devices all
}

test_bad_options_are_named_once() {
    is_refused 'unknown option --fast' "${ranks[@]}" 2 yoke-linpack --fast
    is_refused "--device-memory cannot be 'lots'" yoke-linpack --device-memory lots
    is_refused "--threads cannot be '0'" yoke-linpack --threads 0
}

run_tests
