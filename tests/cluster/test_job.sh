#!/usr/bin/env bash
# An MPI job on this machine: what the program gets, and every way in which the job can end.
# shellcheck disable=SC2016  # quoted scripts are for the shell that yoke runs
# shellcheck source-path=SCRIPTDIR source=job_checks.sh
source "$(dirname "$0")/job_checks.sh" "$1"

job=(-n 3 --transport mpi --devices cpu)

start() {
    start_job "${job[@]}" "$@"
    mapfile -t family < <(descendants_of "$run")
    mapfile -t ranks < <(named yoke-rank "$run")
    equal "${#ranks[@]}" 3
    segment=$(grep -m 1 -o '/.*vader_segment.*' "/proc/${ranks[0]}/maps")
}

leaves_nothing() {
    "$@" has_ended "${family[@]}" || fail "a process is left"
    "$@" has_no_temporary_files || fail "a file is left"
    "$@" test ! -e "${segment-}" || fail "shared memory is left"
}

test_the_program_gets_its_arguments_input_and_status_and_nothing_of_mpi() {
    local words=('a b' "it's" '"q"' '' '$HOME' '*' ':' $'two\nlines' -n)
    echo typed | exits 7 yoke run "${job[@]}" sh -c \
        'printf "[%s]" "$@"; cat; env | grep -E "^(OMPI|PMIX|ORTE|HWLOC|YOKE_INSIDE)"; exit 7' - \
        "${words[@]}"
    equal "$(<out)" "$(printf '[%s]' "${words[@]}")typed"
    equal "$(<err)" ''
}

test_each_rank_computes_on_its_own_cores() {
    (($(nproc) > 1)) || return 0
    start_job --cores 1,1 --transport mpi --devices cpu cli_client wait
    local rank shares=()
    for rank in $(named yoke-rank "$run"); do
        shares+=("$(cat "/proc/$rank/task/"*/status | grep Cpus_allowed_list | sort -u | cut -f2)")
    done
    [[ ${shares[*]} =~ ^[0-9]+\ [0-9]+$ && ${shares[0]} != "${shares[1]}" ]] ||
        fail "the ranks' threads may run on: ${shares[*]}"
    kill -INT "$run"
    ends_with 0 "$run"
}

test_arguments_reach_mpirun_as_words_and_its_refusal_is_reported() {
    exits 0 yoke run "${job[@]}" --mpirun-args "-x 'NOTE=two words' --mca btl tcp,self" \
        --mpirun-args '--mca btl_tcp_if_include lo' sh -c \
        'job_client pass 2 && cat $(pgrep -f "yoke-rank .* ${YOKE_NODES##*@}" | sed "s|.*|/proc/&/environ|")'
    equal "$(grep -zcx 'NOTE=two words' out)" 3
    exits 1 yoke run "${job[@]}" --mpirun-args --no-such-flag touch ran
    grep -q '^yoke: mpirun could not start the nodes; ' err || fail "no reason is given"
    [[ ! -e ran ]] || fail "the program ran"
    refuses 1 "needs Open MPI's mpirun" env PATH=/nowhere "$build/bin/yoke" run "${job[@]}" /bin/true
}

test_a_program_that_uses_mpi_itself_works() {
    prints '2 ranks, sum 21' env OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 \
        yoke run "${job[@]}" mpirun --oversubscribe --mca pml ob1 -n 2 mpi_client
}

test_only_the_ranks_load_mpi_and_nothing_of_yoke_listens_on_a_port() {
    start cli_client wait
    local others
    mapfile -t others < <(named cli_client "$run" && named 'yoke-\(keeper\|messages\)' "$run")
    equal "${#others[@]}" 3
    equal "$(ports_of "$run" "${others[@]}" "${ranks[@]}")" ''
    [[ -n $(ports_of "$(named mpirun "$run")") ]] || fail "ports cannot be seen"
    grep -q libmpi "/proc/${ranks[0]}/maps" || fail "libraries cannot be seen"
    if grep -q libmpi "/proc/${others[0]}/maps"; then
        fail "the program has loaded MPI"
    fi
    # Ctrl-C, which the program handles, and after which it still needs its devices.
    kill -INT -- "-$run"
    ends_with 0 "$run"
    equal "$(xargs <run.out)" 'checked 3 ready checked 3'
    leaves_nothing
}

test_ctrl_c_or_a_crash_ends_the_job_in_mid_kernel() {
    start job_client endless
    kill -INT -- "-$run"
    ends_with 130 "$run"
    equal "$(<run.err)" ''
    leaves_nothing
    start job_client churn
    kill -SEGV "$(named job_client "$run")"
    ends_with 139 "$run"
    equal "$(grep -vc "^yoke: 'job_client' died of signal 11" run.err || true)" 0
    leaves_nothing
}

test_the_loss_of_any_rank_ends_the_job_even_if_the_program_would_go_on() {
    local index
    for index in 0 2; do
        start sh -c 'echo ready; exec sleep 100'
        kill -KILL "${ranks[index]}"
        ends_with 137 "$run"
        tells_of_loss run.err || fail "the loss is not named"
        leaves_nothing
    done
}

test_a_crashing_kernel_decides_the_status_even_if_the_program_succeeds() {
    exits 139 yoke run "${job[@]}" sh -c 'faults "a_dead_node*"; true'
    tells_of_loss err || fail "the loss is not named"
}

test_sigkill_of_yoke_its_keeper_or_mpirun_leaves_nothing() {
    local victim process
    for victim in yoke-itself yoke-keeper mpirun; do
        start job_client endless
        process=$(named $victim "$run")
        kill -KILL "${process:-$run}"
        ends_with 137 "$run"
        leaves_nothing eventually
    done
}

test_sigterm_to_every_process_is_a_cancellation_and_no_loss() {
    start job_client endless
    kill -TERM "$run" "${family[@]}" 2>/dev/null || true
    ends_with 143 "$run"
    if tells_of_loss run.err; then
        fail "a node is blamed"
    fi
    leaves_nothing
}

test_ctrl_c_ends_a_start_that_hangs() {
    mkdir -p slow
    printf '#!/bin/sh\ncase $1 in --version) echo Open MPI ;; *) echo ready; exec sleep 100 ;; esac\n' \
        >slow/mpirun
    chmod +x slow/mpirun
    PATH=$PWD/slow:$PATH setsid env --default-signal yoke run "${job[@]}" touch ran 2>run.err &
    run=$!
    eventually grep -q ready run.err
    mapfile -t family < <(descendants_of "$run")
    kill -INT -- "-$run"
    ends_with 130 "$run"
    [[ ! -e ran ]] || fail "the program ran"
    leaves_nothing
}

test_a_hang_up_under_nohup_does_not_end_a_start() {
    mkdir -p late
    printf '#!/bin/sh\n[ "$1" = --version ] || kill -HUP $PPID\nexec %s "$@"\n' \
        "$(command -v mpirun)" >late/mpirun
    chmod +x late/mpirun
    prints ran env --ignore-signal=HUP PATH="$PWD/late:$PATH" yoke run "${job[@]}" echo ran
}

test_a_kernel_that_never_ends_stops_no_rank_and_is_warned_of_once_its_program_has_gone() {
    start sh -c 'job_client endless & echo $! >endless; exec sleep 100'
    local variables
    mapfile -t variables < <(tr '\0' '\n' <"/proc/$(<endless)/environ" | grep -E '^(YOKE|OCL)_')
    env "${variables[@]}" job_client pass 2 >second.out 2>second.err &
    eventually env "${variables[@]}" sh -c \
        'yoke status --json | jq -e ".nodes[1].buffer_bytes > 1024" >/dev/null'
    kill "$(<endless)"
    eventually grep -q '^yoke: a program has ended, but its kernel still runs on node 1' run.err
    kill "$run"
    ends_with 143 "$run"
}

run_tests
