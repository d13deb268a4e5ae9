#!/usr/bin/env bash
# yoke doctor: each thing is broken in turn, and the doctor must name it and its cure.
# shellcheck source-path=SCRIPTDIR source=cli_checks.sh
source "$(dirname "$0")/cli_checks.sh" "$1"

yoke keygen key
yoke keygen other.key
number='[0-9]+(\.[0-9])?'

# Without mpirun on its path the doctor starts no job, which only the test of MPI has time for.
mkdir linker
ln -s "$(command -v ld)" linker/ # for PoCL
doctor=(env "PATH=$build/bin:$PWD/linker" yoke doctor)

# finds VERDICT TOPIC PATTERN: such a line is in `out`.
finds() {
    grep -Eq -- "^$1 +$2 +$3" out || fail "no line '$1 $2 $3'"
}

# problems COUNT: there are so many, each fault has a cure, and nothing is left behind.
problems() {
    equal "$(grep -c '^problem ' out)" "$1"
    [[ $(tail -n 1 out) == "$1 problem"* ]] || fail "the last line has another count"
    ! grep -E '^(problem|warning) ' out | grep -v '; ' || fail "that line has no cure"
    eventually has_no_temporary_files # a standing node removes its worker's folder a moment later
}

# with_drivers NAME=LIBRARY...: makes these the only .icd files, for a command after `drivers`.
drivers=(env -u OCL_ICD_FILENAMES "OCL_ICD_VENDORS=$scratch/vendors/")
with_drivers() {
    local entry
    rm -rf vendors
    mkdir vendors
    for entry; do
        echo "${entry#*=}" >"vendors/${entry%%=*}.icd"
    done
}

# serve_sick SICKNESS
serve_sick() {
    LD_PRELOAD=$build/tests/libsick.so SICKNESS=$1 serve "$1" --key key --devices cpu
}

stop() {
    kill "$@"
    wait "$@"
}

test_a_sound_machine_has_no_problem() {
    echo 'stats = stats.json' >config
    exits 0 "${doctor[@]}" -n 3 --devices cpu --config config
    problems 0
    finds ok config 'config is in use'
    finds ok driver '.*, with [0-9]+ device'
    finds ok loader '.*libOpenCL.* loads Yoke'
    finds warning mpi 'jobs cannot start: '
    [[ ! -x $build/libexec/yoke/yoke-analyser ]] || finds ok span 'the analyser works'
    equal "$(grep -Ec '^ok +node +@.* offers 1 cpu$' out)" 3
    equal "$(grep -Ec '^ok +device +@.* builds and runs a kernel$' out)" 3
    equal "$(grep -Ec "round trip $number us, upload $number MB/s, download $number MB/s" out)" 3
    equal "$(grep -Ec " link +@[^ ]* to @.* hop $number us, $number MB/s" out)" 2
    finds ok link 'each of 3 nodes reaches every other'
    [[ ! -e stats.json ]] || fail "the statistics of real runs were overwritten"
}

test_a_bad_config_file_is_a_problem_and_a_bad_flag_is_refused() {
    printf '\nnodez = a:1\n' >config
    exits 1 "${doctor[@]}" --config config
    finds problem config "config:2: unknown key 'nodez'"
    exits 1 env YOKE_CONFIG=missing "${doctor[@]}"
    finds problem config '.*missing: No such file'
    problems 1
    refuses 2 "unknown option '--fast'" "${doctor[@]}" --config=config --fast
    refuses 2 "-n cannot be 'x'" "${doctor[@]}" -n x
    refuses 2 YOKE_DOCTOR_SECONDS env YOKE_DOCTOR_SECONDS=soon "${doctor[@]}"
}

test_each_bad_driver_is_named() {
    with_drivers gone=libgone.so other=libm.so.6 idle="$build/tests/libsick_driver.so" \
        windows=$'libm.so.6\r' empty=
    exits 1 "${drivers[@]}" CUDA_VISIBLE_DEVICES= "${doctor[@]}"
    finds problem driver '.*/gone.icd: cannot load libgone.so.*; install'
    finds problem driver '.*/other.icd: libm.so.6 is not an OpenCL driver'
    finds problem driver '.*/windows.icd holds more.*carriage return'
    finds problem driver '.*/empty.icd is empty'
    finds warning driver '.*/idle.icd: .* has no device'
    finds problem driver 'no driver has a device.*apt install'
    finds warning loader "CUDA_VISIBLE_DEVICES='' hides.*; unset"
    finds warning node 'nodes and links are not checked'
    if compgen -G '/etc/OpenCL/vendors/*.icd' >/dev/null; then
        finds warning loader 'OCL_ICD_VENDORS hides /etc/OpenCL/vendors/.*; unset'
    fi
    problems 5

    with_drivers
    exits 1 "${drivers[@]}" "${doctor[@]}"
    finds problem driver 'no OpenCL driver in .*apt install'
}

test_a_driver_that_crashes_or_hangs_does_not_take_the_doctor_along() {
    with_drivers sick="$build/tests/libsick_driver.so"
    exits 1 "${drivers[@]}" SICKNESS=crash "${doctor[@]}"
    finds problem driver '.*/sick.icd: .* died of signal 6 .*; install'
    exits 1 "${drivers[@]}" SICKNESS=hang YOKE_DOCTOR_SECONDS=1 "${doctor[@]}"
    finds problem driver '.*/sick.icd: .* did not end within 1 s; install'
}

test_a_missing_or_damaged_library_is_found() {
    mkdir -p copy/{bin,lib}
    cp "$build/bin/yoke" copy/bin
    exits 1 copy/bin/yoke doctor
    finds problem loader '.*copy/lib/libyoke.so'
    echo nonsense >copy/lib/libyoke.so
    exits 1 copy/bin/yoke doctor
    finds problem loader "cannot load Yoke's library: .*copy/lib/libyoke.so"
    problems 1
}

test_a_bad_key_is_found_before_any_node_is_called() {
    cp key open.key
    chmod 644 open.key
    (umask 077 && echo nonsense >bad.key)
    local fault
    for fault in 'missing.key:yoke keygen' 'open.key:chmod 600' 'bad.key:not a key file'; do
        exits 1 "${doctor[@]}" --transport tls --key "${fault%:*}"
        finds problem key ".*${fault%:*}.*${fault#*:}"
        problems 1
    done
}

test_a_client_needs_no_driver_and_is_told_whether_programs_see_the_cluster() {
    serve node --key key --devices cpu
    with_drivers yoke="$build/lib/libyoke.so" gone=libgone.so
    printf 'nodes = %s\nkey = key\n' "$address" >config
    exits 0 "${drivers[@]}" YOKE_CONFIG=config "${doctor[@]}"
    finds warning driver '.*/gone.icd'
    finds ok loader "programs see Yoke without 'yoke run'"
    finds ok key '.*key is a key'
    finds ok node "$address answers, accepts the key and offers 1 cpu"
    exits 1 "${drivers[@]}" "${doctor[@]}" --nodes "$address" --key key --devices gpu
    finds ok loader "programs see Yoke below 'yoke run' only, as the config file lists no nodes"
    finds warning node "$address has no device of the kind"
    finds problem device 'a program would see no device'
    stop "$node"
}

test_nodes_that_do_not_answer_or_cannot_meet_are_named_and_the_rest_are_measured() {
    serve stranger --key other.key
    local stranger=$address processes=("$node")
    serve up --key key --devices cpu
    local up=$address
    processes+=("$node")
    listen=@yoke-doctor-test-$$ serve local --devices cpu
    local apart=$address
    processes+=("$node")
    serve down --key key
    stop "$node"
    exits 1 "${doctor[@]}" --key key --nodes "$stranger,$up,$address,$apart"
    finds problem node "wrong key for node $stranger; give --key"
    finds problem node "node $address refused.*; start 'yoke serve'"
    finds '(ok|warning)' link "$up.*: round trip"
    finds warning link "$up to $apart: data passes through the program.*; list nodes of one kind"
    problems 2
    stop "${processes[@]}"
}

test_sick_devices_and_links_are_told_apart() {
    local sickness processes=()
    local -A at
    for sickness in build delay result narrow damage; do
        serve_sick "$sickness"
        at[$sickness]=$address
        processes+=("$node")
    done
    exits 1 "${doctor[@]}" --key key --transport tcp \
        --nodes "${at[build]},${at[result]},${at[damage]},${at[narrow]},${at[delay]}"
    finds problem device "${at[build]}: .* cannot build a kernel.*; check its driver"
    finds problem device "${at[result]}: .* gives a wrong result"
    finds problem link "${at[damage]}: bytes came back changed; .*--transport tls"
    finds warning link "${at[delay]} is slow: .*; .*other load"
    finds warning link "${at[narrow]} is slow: .*; .*other load"
    problems 3
    stop "${processes[@]}"
}

test_a_stalled_check_ends_by_a_signal_and_leaves_nothing() {
    env LD_PRELOAD="$build/tests/libsick.so" SICKNESS=stall "${doctor[@]}" >out 2>err &
    local process=$! started
    eventually grep -q '^ok *node' out
    mapfile -t started < <(descendants_of "$process")
    ((${#started[@]} >= 4)) || fail "the run has not started"
    kill "$process"
    ends_with 143 "$process"
    has_ended "${started[@]}" || fail "a process is left"
    has_no_temporary_files || fail "a folder is left"
}

test_mpi_is_a_problem_only_where_it_is_needed_and_is_really_tried() {
    exits 1 "${doctor[@]}" -n 2 --transport mpi
    finds problem mpi '.*(mpirun|yoke-rank)'
    problems 1

    if [[ ! -x $build/libexec/yoke/yoke-rank ]] || ! command -v mpirun >/dev/null; then
        echo "  no Open MPI here, so no job is tried"
        return
    fi
    exits 0 yoke doctor --devices cpu
    finds ok mpi 'a job of 2 nodes starts'
    exits 1 yoke doctor -n 2 --transport mpi --mpirun-args=--no-such-option
    finds problem mpi 'the start of the job'
    problems 1
}

test_a_null_device_is_not_blamed_for_its_results() {
    exits 0 "${doctor[@]}" --dry-run 8
    finds warning device 'kernels and links are not checked'
}

run_tests
