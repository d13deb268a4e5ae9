#!/usr/bin/env bash
# The preloaded library makes copies behave as one program. Only host1 has the leader's files.
# shellcheck disable=SC2016
here=$(realpath "$(dirname "$0")")
# shellcheck source-path=SCRIPTDIR source=../cluster/cli_checks.sh
source "$here/../cluster/cli_checks.sh" "$1"

export MIRROR=$build/lib/yoke/libyoke-mirror.so MOCK_CLIENT=$build/tests/mirror/libyoke.so
witness=$build/tests/mirror_witness
count=4 leader=1
exec </dev/null

# replicate STATUS COMMAND...
replicate() {
    rm -rf host* copy*.out met* arrived
    exits "$1" mirror_board "$count" "$leader" env LD_PRELOAD="$MIRROR" "${@:2}"
}

all_succeeded() {
    equal "$(tr ' ' '\n' <out | sort -u)" 0
    equal "$(<err)" ""
    equal "$(find host* -mindepth 1 ! -path "host$leader/*")" ""
}

all_agree() {
    local copy
    all_succeeded
    for ((copy = 1; copy <= count; copy++)); do
        cmp "copy$copy.out" "copy$leader.out" || fail "copy $copy saw something else"
    done
}

plays() {
    replicate 0 "$witness" "$1"
    all_agree
    equal "$(tail -n 1 copy1.out)" played
}

# stops SCENE TEXT
stops() {
    replicate 125 "$witness" "$1"
    [[ $(wc -l <err) == 1 && $(<err) == *"$2"*"; "* ]] || fail "no line with '$2' and a cure"
}

test_clocks_seeds_and_hosts_are_the_leaders() {
    local count=7 leader=5 scene
    for scene in clocks busy_clock seeds host; do
        plays "$scene"
    done
}

test_each_job_has_its_own_seeds() {
    plays seeds
    mv copy1.out first.out
    plays seeds
    equal "$(comm -12 <(sort first.out) <(sort copy1.out))" played
}

test_a_deadline_holds_on_a_host_that_was_started_later() {
    unshare -rTf --monotonic 86400 true 2>/dev/null || return 0
    rm -rf host*
    exits 0 mirror_board "$count" 1 bash -c '
        [[ $YOKE_COPY != 1,* ]] || skew=(unshare -rTf --monotonic 86400)
        exec "${skew[@]}" env LD_PRELOAD="$MIRROR" "$0" deadlines' "$witness"
    all_agree
}

test_standard_input_reaches_all() {
    seq 100000 >numbers
    plays input <numbers
    plays input < <(cat numbers)
    mkfifo silence
    plays silent_input <>silence
}

test_files_are_read_by_all_and_written_once() {
    plays descriptors
    equal "$(<host1/data)" 0xb34
    plays streams
    equal "$(cat host1/{log,errors,unclosed})" $'one\nTwo\nonce\nat the end'
    plays paths
    equal "$(ls host1/box)" $'b\nd'
    plays folders
    plays large
    plays commands
}

test_copies_may_write_text_of_their_own() {
    plays own_text
    equal "$(wc -c <host1/log)" 200100
}

test_fresh_memory_is_zero() {
    local count=1
    plays memory
    exits 1 env LD_PRELOAD="$MIRROR" "$witness" memory
}

test_the_library_is_inert_outside_a_copy() {
    local scene
    for scene in descriptors streams paths folders commands network; do
        mkdir "plain_$scene"
        exits 0 env -C "plain_$scene" LD_PRELOAD="$MIRROR" "$witness" "$scene"
    done
    equal "$(readelf -d "$MIRROR" | grep NEEDED | grep -v -e '\[libc\.so' -e '\[ld-linux')" ""
}

test_each_process_has_its_own_keys() {
    plays lineage
    equal "$(grep -c bytes copy1.out) $(sort -u copy1.out | grep -c bytes)" "9 9"
    equal "$(<host1/spawned)" once
}

test_scripts_run_as_one() {
    local shell
    for shell in sh bash; do
        replicate 0 "$shell" -c '
            read -r word
            date +%N >stamp
            seq 30000 | tee -a numbers | sort -rn | head -n 1 >>"$word"
            rm "$(mktemp)" && rmdir "$(mktemp -d)" && ln -s a link && ln -sf b link && rm link || exit 1
            echo "$YOKE_COPY" | { read -r own && [ "${own%%,*}" = 1 ]; } || exit 1
            yes | head -n 1 >/dev/null
            cp numbers more && mkdir box && mv more box && ls -l box >/dev/null && rm -r box
            env -i "$0" seeds | cat /dev/stdin >seeds
            "$0" input <numbers &
            wait
            [ "$(cat "$word")" = 30000 ] && exec /usr/bin/printf "%s\n" "$(cat stamp seeds)"
        ' "$witness" <<<last
        all_agree
        equal "$(ls host1) $(wc -l <host1/numbers)" $'last\nnumbers\nseeds\nstamp 30000'
    done
}

test_a_program_that_a_host_lacks_is_named() {
    replicate 125 sh -c 'cp /bin/true made && ./made'
    grep -q 'cannot run ./made: No such file' err || fail "the program is not named"
}

test_a_real_job_runs_as_one() {
    [[ -e $build/libexec/yoke/yoke-rank ]] || return 0
    prints once yoke run --replicate -n 4 -- sh -c '
        mkdir job && cd job && cat >>input && "$0" streams >/dev/null && cat input' \
        "$witness" <<<once
    refuses 70 'copy 3 called time' yoke run --replicate -n 4 -- "$witness" leader_meets
}

test_the_cxx_library_is_covered() {
    command -v c++ >/dev/null || return 0
    c++ -o library "$here/library.cpp"
    replicate 0 "$scratch/library" <<<word
    all_agree
    equal "$(head -n 1 copy3.out)" "$(grep '^word [0-9]' host1/log)"
}

test_other_threads_are_let_through_or_refused() {
    plays threads
    equal "$(<host1/log)" thread
    stops thread_creates 'called creat("twice") on another thread'
    equal "$(find host* -type f)" ""
    stops thread_reads 'called read on another thread'
}

test_the_clients_calls_pass_through() {
    plays client
}

test_what_cannot_be_agreed_is_refused() {
    stops shared_mapping 'called mmap with MAP_SHARED'
    stops wide_input 'called getwchar'
    stops network 'called socket'
}

test_no_copy_is_kept_waiting() {
    local count=7
    plays meetings
    plays burst
}

test_copies_that_diverge_are_stopped() {
    stops other_call 'copy 3 called time where the leader called clock'
    stops other_path 'copy 3 called open("b?") where the leader called open("a")'
    stops other_size 'copy 3 called read where the leader called read with other arguments'
    stops one_more 'copy 3 called clock where the leader called exit(0)'
    stops other_status 'copy 3 called exit(1) where the leader called exit(0)'
    stops follower_meets 'copy 3 waited in an OpenCL call where the leader called time'
    stops leader_meets 'copy 3 called time where the leader waited in an OpenCL call'
    stops leaders_thread_meets 'while copy 3 made a call of libc that the leader did not'
    stops followers_thread_meets "did not make the leader's calls of libc"
}

test_followers_end_with_a_leader_that_is_killed() {
    replicate 0 "$witness" leader_dies
    equal "$(<out)" "137 141 141 141"
}

run_tests
