#!/usr/bin/env bash
# Help, and one line for each kind of bad input.
# shellcheck source-path=SCRIPTDIR source=cli_checks.sh
source "$(dirname "$0")/cli_checks.sh" "$1"

test_every_command_has_help_and_a_version() {
    exits 0 yoke --help
    cp out overview
    for command in run serve keygen devices; do
        grep -q "^  $command " overview || fail "the overview lacks $command"
        exits 0 yoke "$command" --help
        grep -q "^Usage: yoke $command" out || fail "no usage line for $command"
        prints "$(yoke --version)" yoke "$command" --version
    done
    [[ $(<out) =~ ^yoke\ [0-9]+\.[0-9]+\.[0-9]+$ ]] || fail "odd version"
}

test_a_bad_command_line_is_refused() {
    refuses 2 'no command' yoke
    refuses 2 "unknown command 'wa.lk'" yoke $'wa\nlk'
    refuses 2 'no program' yoke run -n 2 --
    refuses 2 "unknown option '--fast'" yoke run --fast true
    refuses 2 "-n cannot be 'true'" yoke run -n true
    refuses 2 YOKE_DEVICES env YOKE_DEVICES=tpu yoke run true
    refuses 2 "no use for 'extra'" yoke devices extra
    refuses 2 'one file' yoke keygen
    refuses 2 'needs a key' yoke serve
    refuses 2 99999 yoke serve --key key --listen 127.0.0.1:99999
}

test_what_cannot_work_is_refused_before_the_program_starts() {
    refuses 1 'only [0-9]+ may be used' yoke run --cores 1,8192 echo started
    refuses 1 missing/stats.json yoke run --stats missing/stats.json echo started
    refuses 1 TMPDIR env TMPDIR="$scratch/missing" yoke run echo started
    refuses 1 missing.key yoke run --nodes 127.0.0.1:1 --key missing.key echo started
    has_no_temporary_files || fail "a folder is left"
}

test_a_machine_whose_only_driver_is_yoke_is_told_what_to_install() {
    mkdir vendors
    echo "$build/lib/libyoke.so" >vendors/yoke.icd
    prints '' yoke keygen key
    local bare=(env -u OCL_ICD_FILENAMES OCL_ICD_VENDORS=vendors)
    refuses 1 'no OpenCL driver.*apt install' "${bare[@]}" yoke run echo started
    refuses 1 'no OpenCL driver.*apt install' "${bare[@]}" yoke serve --listen 0 --key key
}

test_a_copied_build_uses_its_own_library_or_says_that_it_is_missing() {
    mkdir -p 'a copy'/{bin,lib}
    cp "$build/bin/yoke" 'a copy/bin'
    ln -s 'a copy/bin/yoke' link
    refuses 1 'a copy/lib/libyoke.so' ./link run true
    cp "$build/lib/libyoke.so" 'a copy/lib'
    prints "$(pwd -P)/a copy/lib/libyoke.so" ./link run sh -c "cat \"\$OCL_ICD_VENDORS\"*"
}

run_tests
