# shellcheck shell=bash disable=SC2034,SC2154
# The Khronos CTS v2023-05-16-00: the suite cts-X is the program test_X, and its tests are the cases.
seconds=900
program=$(find "$cts" -type f -executable -name "test_${suite#cts-}" -print -quit)
# A device must have several cores to be divided.
[[ $suite != cts-device_partition ]] || nodes=1

list_cases() {
    if [[ $suite == cts-printf ]]; then
        "$program" -h | sed -n '/^$/,$p'
    else
        "$program" --help | sed -n '/^Test names:/,/^[^\t]/p'
    fi | sed -nE 's/^\t([[:alnum:]_]+)$/\1/p'
}

run_case() {
    if [[ $suite == cts-compiler ]]; then
        cp -r "${program%/*}"/{include,secondInclude}TestDirectory .
    fi
    # The whole path, because one test changes its working folder.
    CL_CONFORMANCE_RESULTS_FILENAME=$PWD/results.json launch "$program" "$1" || return
    cat results.json
}

# The exit status is 0 for a skip too.
judge() {
    case $1:$(grep -aE "^"$'\t\t'"\"$name\": ") in
    0:*'"pass"'*) echo pass ;;
    0:*'"skip"'*) echo skip ;;
    *) echo fail ;;
    esac
}

# Many tests say that they skip, and then report a pass. One also lists the extensions that have
# no macro, and so Yoke's own.
details() {
    grep -aiE "skip|not support|n't support|unsupported|not run" |
        grep -av cl_yoke_device_node | sed -E 's/0x[0-9a-f]+/0x/g'
}
