#!/usr/bin/env bash
# How `yoke run --replicate` starts, joins and ends the copies of a program on one machine.
# shellcheck disable=SC2016  # quoted scripts are for the shell that yoke runs
# shellcheck source-path=SCRIPTDIR source=copy_checks.sh
source "$(dirname "$0")/copy_checks.sh" "$1"

# With no limit on silence, since these jobs all start at once.
replicate=(--replicate --node-timeout off --devices null)
await_all='until [ "$(cat pids.* | wc -l)" = 2 ]; do sleep 0.02; done;'

test_links_and_lines_join_neighbours() {
    prints 'all is well' yoke run "${replicate[@]}" -n 4 copy_client streams
}

test_a_process_that_is_no_copy_reaches_all_nodes_through_the_gateway() {
    exits 0 yoke run --replicate --node-timeout off --devices cpu -n 2 sh -c \
        "$numbered"'[ $copy = 2 ] || env -u YOKE_COPY -u YOKE_REPLICATE job_client pass 1'
    equal "$(<err)" ''
}

test_followers_inherit_all_that_the_leader_does_but_its_streams() {
    local long copy
    long=$(seq 20000)
    echo input >in
    (
        umask 027
        ulimit -S -s 4000 -n 200
        trap '' USR2
        exits 0 env LONG="$long" LD_PRELOAD=libm.so.6 yoke run "${replicate[@]}" -n 4 --stats s \
            bash -c "$numbered"'
            { printf "[%s]" "$@"; pwd; umask; ulimit -S -s -n; trap -p; ls /proc/self/fd
              env -u YOKE_COPY; } >facts.$copy
            echo "$YOKE_COPY $(cat)" >own.$copy
            grep Cpus_allowed_list /proc/self/status >cores.$copy
            echo out; echo err >&2
            until [[ -e cores.2 && -e cores.3 && -e cores.4 ]]; do sleep 0.02; done' \
            - 'a b' '' $'\n' <in 7<in
    )
    equal "$(<out) $(<err)" 'out err'
    [[ $(<own.1) =~ ^1,4,1,(yoke-[0-9a-f]+)\ input$ ]] || fail "the leader is $(<own.1)"
    for copy in 2 3 4; do
        equal "$(<own.$copy)" "$copy,4,1,${BASH_REMATCH[1]} "
        diff facts.1 facts.$copy || fail "copy $copy differs"
    done
    grep -qx "LD_PRELOAD=$mirror:libm.so.6" facts.2 || fail "the library is not preloaded first"
    grep -qx YOKE_REPLICATE=on facts.2 || fail "the client is not told"
    ! grep -E '^(OMPI|PMIX|POCL_MAX)' facts.2 || fail "a rank's variables have reached a copy"
    (($(nproc) < 2)) || [[ $(<cores.1) != "$(<cores.2)" ]] || fail "the copies share their cores"
    has_no_temporary_files || fail "a file is left"
}

test_the_status_of_all_is_the_runs_and_what_they_leave_is_ended() {
    exits 3 yoke run "${replicate[@]}" -n 2 sh -c "$lingering $await_all exit 3"
    equal "$(<err)" ''
    copies_have_ended || fail "a process is left"
}

test_a_follower_that_outstays_the_leader_is_stopped() {
    prints '' yoke run "${replicate[@]}" -n 2 sh -c "$lingering $await_all"'[ $copy = 1 ] || wait'
    copies_have_ended || fail "a process is left"
}

test_a_follower_that_ends_otherwise_stops_the_job() {
    refuses 70 "copy of 'sh' on node 1 .* status 2, but the leader with 1;" \
        yoke run "${replicate[@]}" -n 2 sh -c "$lingering $await_all"'exit $copy'
    refuses 139 "copy of 'sh' on node 1 .* died of signal 11" \
        yoke run "${replicate[@]}" -n 2 sh -c "$numbered"'[ $copy = 1 ] || kill -SEGV $$; sleep 100'
}

test_a_follower_that_ends_long_before_the_leader_stops_the_job() {
    refuses 70 "copy of 'sh' on node 1 .* status 0, but the leader still runs 2 s later" \
        yoke run --replicate --node-timeout 2 -n 2 sh -c "$numbered"'[ $copy = 2 ] || sleep 100'
}

test_a_leader_that_waits_for_its_reader_is_not_late() {
    yoke run --replicate --node-timeout 2 -n 2 sh -c 'touch began; head -c 1000000 /dev/zero' \
        2>err | { eventually test -e began && sleep 2.5 && wc -c >out; } || fail "the job failed"
    equal "$(<out)$(<err)" 1000000
}

test_the_first_verdict_is_told_once_and_harmlessly() {
    refuses 70 '^yoke: a\?\[2J\?b\? é %s; cure$' yoke run "${replicate[@]}" -n 2 \
        sh -c "$lingering $await_all"'copy_client verdict "$0"; echo more' \
        $'a\e[2J\nb\xc2\x9b é %s; cure\n'
    copies_have_ended || fail "a process is left"
}

test_a_verdict_of_a_leader_alone_stops_it() {
    refuses 70 '^yoke: cause; cure$' yoke run "${replicate[@]}" copy_client verdict 'cause; cure'
}

test_a_missing_program_is_told_once() {
    refuses 127 "on node [12] \($(hostname)\) did not start: cannot run 'absent'" \
        yoke run "${replicate[@]}" -n 3 absent
}

# kills STATUS PROCESS-NAME PLACE: kills that one of those below `yoke run`, or else `yoke` itself.
kills() {
    start_job "${replicate[@]}" -n 2 sh -c "$lingering $await_all echo ready; wait"
    local victim
    victim=$(named "$2" "$run" | sed -n "$3p")
    kill -KILL "${victim:-$run}"
    ends_with "$1" "$run"
    eventually copies_have_ended
}

test_no_copy_outlives_a_killed_yoke() {
    kills 137 yoke 1
}

test_no_copy_outlives_a_killed_rank() {
    kills 137 yoke-rank 2
    tells_of_loss run.err || fail "the loss is not told once"
}

test_no_copy_outlives_a_killed_minder() {
    kills 137 yoke-minder 1
    grep -q "on node 1 .* died of signal 9" run.err || fail "the copy is not named"
}

test_a_leader_that_is_told_to_stop_decides_the_status() {
    start_job "${replicate[@]}" -n 2 sh -c \
        "$lingering $await_all"'[ $copy = 1 ] || exit 0; trap "exit 9" TERM; echo ready; wait'
    kill "$run"
    ends_with 9 "$run"
    equal "$(<run.err)" ''
}

test_a_nested_run_keeps_the_nodes_and_may_not_choose_others() {
    exits 0 yoke run "${replicate[@]}" sh -c 'yoke run printenv YOKE_REPLICATE && ! yoke run -n 1 true'
    equal "$(<out)" on
    grep -q '^yoke: a program that runs under --replicate cannot choose' err || fail "no refusal"
}

test_an_installation_that_cannot_replicate_says_so() {
    cp -a "$prefix" 'my yoke'
    refuses 1 'cannot preload .* a space' 'my yoke/bin/yoke' run --replicate true
    mv 'my yoke' other
    rm other/libexec
    refuses 1 'yoke-rank.* for MPI jobs' other/bin/yoke run --replicate true
    rm other/lib/yoke/*
    refuses 1 'libyoke-mirror.so.* --replicate needs it' other/bin/yoke run --replicate true
}

test_a_dry_run_has_one_plain_node() {
    prints 'YOKE_DEVICES=null YOKE_DRY_RUN=64 YOKE_TRANSPORT=shm' \
        env -u LD_PRELOAD yoke run --replicate --dry-run 64 sh -c \
        'env | grep -E "^(LD_PRELOAD|YOKE_(COPY|DEVICES|DRY_RUN|NODES=.*,|REPL|TRANS))" | sort | xargs'
}

run_tests_at_once
