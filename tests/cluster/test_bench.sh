#!/usr/bin/env bash
# yoke-bench: the form of its output, its arithmetic and its errors. Never how fast anything is.
set -euo pipefail
build=$1
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
number=' +[0-9]+(\.[0-9]+)?'

# Usage: bench STATUS OPTION...
bench() {
    local status=0
    timeout 100 "$build/bin/yoke-bench" "${@:2}" >"$work/out" 2>"$work/err" || status=$?
    ((status == $1)) || give_up "yoke-bench ${*:2} ended with $status, not $1"
}

# Usage: expect out|err|json PATTERN
expect() {
    grep -qE -- "$2" "$work/$1" || give_up "no line of $1 matches: $2"
}

give_up() {
    echo "$1"
    cat "$work/out" "$work/err"
    exit 1
}

# Makes $work/program, a measuring program that runs the given shell code.
program() {
    printf '#!/bin/sh\n%s\n' "$1" >"$work/program"
    chmod +x "$work/program"
}

measures_every_row() {
    bench 0 --quick --columns native,shm,socket --rows launch-and-wait,launch-stream,enqueue,small-job,upload,download,device-hop,device-to-device,round-trip \
        --json "$work/json"
    expect out '^row +unit +native +shm +socket$'
    for row in launch-and-wait launch-stream enqueue small-job upload download; do
        expect out "^$row +(us|GB/s)$number$number +-$"
        expect out "^$row +native$number (us|GB/s)$number$"
    done
    expect out "^device-hop +native +launch-and-wait$number us$number$"
    expect out "^device-to-device +socket +ping-pong$number GB/s$number$"
    expect out "^round-trip +us +- +-$number$"
    expect json '"baseline_row": "ping-pong"'
}

has_mpi() {
    [[ -x $build/libexec/yoke-bench-mpi ]] && command -v mpirun >/dev/null
}

measures_mpi() {
    bench 0 --quick --columns mpi-tcp,ompi-tcp --rows device-to-device
    expect out "^device-to-device +ompi-tcp +ping-pong$number GB/s$number$"
}

measures_a_job_on_hosts() {
    local status=0
    printf '# two\r\n\r\nalpha slots=2\r\nalpha\r\n[fd77::2]\r\n' >"$work/hosts"
    timeout 100 "$(dirname "$0")/hosts/with_hosts.sh" --count 2 "$build/bin/yoke-bench" --quick \
        --hostfile "$work/hosts" --columns hosts,ompi-hosts --rows device-hop,spin-round-trip \
        >"$work/out" 2>"$work/err" || status=$?
    ((status != 77)) || return 0
    ((status == 0)) || give_up "yoke-bench --hostfile ended with $status"
    expect out "^device-hop +us$number +-$"
    expect out "^spin-round-trip +us +-$number$"
}

times_a_start() {
    bench 0 --start 2 --json "$work/json"
    expect out "^mpi +empty$number$"
    expect out "^mpi +warm$number$"
    expect json '"seconds"'
}

goes_without_mpi() {
    ln -s "$(command -v timeout)" "$work"
    PATH=$work bench 2 --columns mpi
    expect err 'needs Open MPI'
    PATH=$work bench 0 --quick --rows round-trip
    expect err 'leaving out the columns that need Open MPI'
}

alternates_and_takes_medians() {
    printf '%s\n' 10 70 90 40 20 50 >"$work/figures"
    program "echo small-job \$(head -n 1 '$work/figures') us; sed -i 1d '$work/figures'"
    bench 0 --runs 3 --rows small-job --columns pinned,tcp --program "$work/program"
    expect out '^small-job +us +20.0 +50.0$'
    expect out '^small-job +pinned +20.0 us +2.50$'
}

# Usage: watches_idle_processes COLUMN PROCESS...
watches_idle_processes() {
    bench 0 --idle --quick --columns "$1" --json "$work/json"
    for process in client node-0 node-1 "${@:2}"; do
        expect out "^$1 +$process$number +[1-9][0-9]* +[1-9][0-9]* +[-+][0-9]+$"
    done
    expect json '"idle_cpu_percent"'
}

reports_a_program_that_goes_wrong() {
    local options=(--runs 1 --rows upload --columns native --program "$work/program")
    program 'echo upload 1 GB/s; exit 3'
    bench 1 "${options[@]}"
    expect err 'native failed with status 3'
    expect out '^upload +GB/s +failed$'
    program 'echo upload 1 us'
    bench 1 "${options[@]}"
    expect err 'native printed no line "upload VALUE GB/s"'
    program 'exec sleep 90'
    bench 1 --rows upload --columns shm --program "$work/program" --time-limit 1
    expect err 'shm ran out of time'
}

measures_the_spanning_device() {
    timeout 100 "$(dirname "$0")/../../bench/span.sh" --quick --nodes 1 --only matrix "$build" \
        >"$work/out" 2>"$work/err" || give_up "span.sh failed"
    expect out "^matrix +384 +2($number){5} +0/6$"
    expect out "^matrix +64 +40($number){4} +0/44$"
}

measures_growth() {
    bench 0 --growth --quick --columns shm --json "$work/json"
    for load in '1000 commands' '100 buffers' '1024 kibibytes'; do
        expect out "^shm +$load($number){6} "
    done
    expect json '"added_mib"'
}

refuses_bad_options() {
    bench 2 --rows warp
    expect err "no row is called 'warp'"
    bench 2 --applications doom
    expect err "no application is called 'doom'"
    bench 2 --applications fft --columns socket
    expect err 'none of those columns runs applications'
    bench 2 --plots "$work/out"
    expect err 'cannot write to --plots'
    bench 2 --runs 0
    expect err 'takes a number from 1'
    bench 2 --columns pocl-remote
    expect err 'needs --pocl-remote PREFIX'
    bench 2 --pocl-remote "$work"
    expect err 'lacks bin/pocld'
    bench 2 --columns hosts
    expect err 'needs --hostfile FILE'
    bench 2 --idle --start 2
    expect err 'give only one of'
    bench 0 --help
    expect out '^Usage: yoke-bench'
}

# Beside the rest, since much of a job's time goes to waiting for mpirun.
if has_mpi; then
    (
        work=$work/mpi
        mkdir "$work"
        measures_mpi
        measures_a_job_on_hosts
        times_a_start
        watches_idle_processes mpi mpirun
    ) &
fi
measures_every_row
goes_without_mpi
alternates_and_takes_medians
watches_idle_processes tls
reports_a_program_that_goes_wrong
measures_the_spanning_device
measures_growth
refuses_bad_options
if has_mpi; then
    wait $!
fi
