#!/usr/bin/env bash
# yoke status, against a program whose launches and bytes are known.
# shellcheck source-path=SCRIPTDIR source=cli_checks.sh
source "$(dirname "$0")/cli_checks.sh" "$1"

yoke keygen key
yoke keygen other.key

# values KEY: each of its values in the indented JSON of `out`.
values() {
    sed -n "s/^ \{6\}\"$1\": \(.*[^,]\),\?\$/\1/p" out | xargs
}

# row NODE: that row of the table in `out`, with single spaces.
row() {
    tr -s ' ' <out | grep "^$1 "
}

# holds FILE PATTERN
holds() {
    grep -Eq -- "$2" "$1" || fail "nothing in $1 matches: $2"
}

# last_line_holds FILE PATTERN
last_line_holds() {
    tail -n 1 "$1" | grep -Eq -- "$2"
}

# on_terminal ROWS COLUMNS COMMAND: its output, with the terminal's carriage returns taken out.
on_terminal() {
    TERM=xterm timeout 60 script -qec "stty rows $1 cols $2 && $3" /dev/null </dev/null | tr -d '\r'
}

stop() {
    kill "$@"
    wait "$@"
}

# shows KEY VALUE
shows() {
    exits 0 yoke status --json
    [[ $(values "$1") == "$2" ]]
}

test_a_standing_node_counts_its_clients_launches_and_bytes() {
    serve node --key key --devices cpu
    local -x YOKE_NODES=$address YOKE_KEY=key
    exits 0 yoke status --json
    equal "$(values name) $(values answered)" "$address true"
    equal "$(values clients) $(values clients_served) $(values launches)" '0 0 0'
    equal "$(values memory_bytes)" $(($(awk '/^MemTotal/ { print $2 }' /proc/meminfo) * 1024))
    holds out '"type": "cpu"'

    yoke run sh -c 'echo $$ >client; exec cli_client wait' >client.out &
    local run=$!
    eventually grep -q ready client.out
    exits 0 yoke status --json --transport tcp
    equal "$(values clients) $(values clients_served) $(values launches)" '1 1 3'
    equal "$(values bytes_sent) $(values bytes_received)" '4096 4096'
    kill -INT "$(<client)"
    ends_with 0 "$run"
    eventually shows clients 0

    printf 'nodes = %s\nkey = key\n' "$address" >config
    exits 0 env -u YOKE_NODES -u YOKE_KEY yoke status --config config
    equal "$(row NODE)" \
        'NODE ADDRESS DEVICES CLIENTS BUFFERS FREE MEMORY LAUNCHES SENT RECEIVED UPTIME NAMES'
    [[ $(row 0) =~ ^0\ $address\ 1\ cpu\ 0\ 0\ [0-9.]+[MGT]\ [0-9.]+[MGT]\ 6\ 8.0K\ 8.0K\ [0-9ms]+\ . ]] ||
        fail "the row is wrong"
    stop "$node"
}

test_a_stuck_program_is_seen_with_its_buffer() {
    # A node that is killed leaves its workers' folders to the next.
    TMPDIR=$scratch LD_PRELOAD=$build/tests/libsick.so SICKNESS=stuck \
        serve node --key key --devices cpu
    local -x YOKE_NODES=$address YOKE_KEY=key
    yoke run cli_client 2>client.err &
    local run=$!
    eventually shows buffer_bytes 4096
    kill -KILL "$node"
    ends_with 137 "$node"
    ends_with 1 "$run"
}

test_the_nodes_of_a_run_are_shown_from_below_it_or_started() {
    exits 0 yoke run -n 2 --devices cpu sh -c 'cli_client && yoke status --json'
    equal "$(values launches) $(values bytes_sent)" '3 3 4096 4096'
    exits 0 yoke status -n 3 --json
    equal "$(values answered) $(values clients_served)" 'true true true 0 0 0'
    has_no_temporary_files || fail "a folder is left"
}

test_what_cannot_be_asked_is_refused() {
    refuses 2 'no nodes.*--nodes.*config file' yoke status
    refuses 1 missing.key yoke status --nodes 127.0.0.1:1 --key missing.key
    refuses 1 'has no port' yoke status --nodes 127.0.0.1 --key key
}

test_each_node_that_does_not_answer_gets_its_reason() {
    local name nodes=() processes=()
    for name in frozen also_frozen stranger up down; do
        serve "$name" --key "$([[ $name == stranger ]] && echo other.key || echo key)"
        nodes+=("$address") processes+=("$node")
    done
    stop "$node"
    kill -STOP "${processes[@]:0:2}"
    exits 1 yoke status --key key --nodes "$(IFS=, && echo "${nodes[*]}")"
    kill -CONT "${processes[@]:0:2}"
    holds out "^0 +${nodes[0]} .*timed out.*; check"
    holds out "^1 +${nodes[1]} .*timed out.*; check"
    holds out "^2 +${nodes[2]} +wrong key.*; give --key"
    holds out "^3 +${nodes[3]} +[0-9]+ [a-z]pu "
    holds out "^4 +${nodes[4]} .*refused.*; start 'yoke serve'"

    exits 1 yoke status --key key --nodes "${nodes[2]},${nodes[3]}" --json
    equal "$(values answered) $(values clients)" 'false true 0'
    holds out '"problem": "wrong key'

    local columns
    for columns in 80 50; do
        on_terminal 24 "$columns" "yoke status --key key --nodes ${nodes[3]},${nodes[4]}" >out || true
        (($(wc -L <out) <= columns)) || fail "a line is wider than $columns"
        holds out 'ADDRESS +DEVICES +CLIENTS'
        [[ $(tr -s ' \n' ' ' <out) == *"the address that it listens on"* ]] || fail "the cure is cut"
    done
    stop "${processes[@]:0:4}"
}

test_a_watch_shows_rates_and_outlasts_its_node() {
    serve node --key key --devices cpu
    yoke status --nodes "$address" --key key --json --watch 0.1 >watch.out 2>watch.err &
    local watch=$!
    eventually last_line_holds watch.out '"per_second":\{"launches":0.0,'
    prints 'checked 1' yoke run --nodes "$address" --key key cli_client
    eventually last_line_holds watch.out '"launches":3,.*"per_second":\{"launches":0.0,'
    holds watch.out '"per_second":\{"launches":([1-9]|0\.[0-9]*[1-9])'
    stop "$node"
    eventually last_line_holds watch.out '"answered":false,"problem":".*refused'
    listen=$address serve again --key key --devices cpu
    eventually last_line_holds watch.out '"answered":true.*"clients_served":0,'
    kill -INT "$watch"
    ends_with 0 "$watch"
    equal "$(grep -cv '^{"time_ms":[0-9]*,"nodes":\[{.*}\]}$' watch.out)$(<watch.err)" 0
    stop "$node"
}

test_a_watch_appends_to_a_file_and_redraws_a_terminal() {
    yoke status -n 2 --watch 0.1 >watch.out 2>watch.err &
    local watch=$!
    eventually awk '/2 of 2 nodes answered/ { count++ } END { exit count < 2 }' watch.out
    local started
    mapfile -t started < <(descendants_of "$watch")
    kill -INT "$watch"
    ends_with 0 "$watch"
    holds watch.out 'SENT/s +RECEIVED/s'
    ! grep -q $'\033' watch.out || fail "a file got escape sequences"
    has_ended "${started[@]}" || fail "a process is left"
    has_no_temporary_files || fail "a folder is left"

    # The title, the headings and two rows fit, and a line says how many do not.
    local script='yoke status --watch 0.1 & until [ -e seen ]; do sleep 0.02; done; kill $!'
    TERM=xterm script -qfec "stty rows 6 cols 90 && yoke run -n 4 sh -c '$script'" screen.out \
        </dev/null >/dev/null &
    watch=$!
    eventually awk '/\033\[H.*4 of 4 nodes/ { count++ } END { exit count < 2 }' screen.out
    touch seen
    ends_with 0 "$watch"
    holds screen.out '\(2 more lines\)'
}

test_a_name_that_is_not_text_does_not_reach_the_output() {
    LD_PRELOAD=$build/tests/libsick.so SICKNESS=name serve node --key key --devices cpu
    exits 0 yoke status --nodes "$address" --key key
    equal "$(row 0 | grep -o 'r.*sum.*')" 'résumé ?[2J????????" end'
    exits 0 yoke status --nodes "$address" --key key --json
    grep -qF '"name": "résumé ?[2J????????\" end",' out || fail "the name is not clean"
    stop "$node"
}

run_tests
