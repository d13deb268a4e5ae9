#!/usr/bin/env bash
# --trace and --stats -.
# shellcheck disable=SC2016  # jq has variables of its own
# shellcheck source-path=SCRIPTDIR source=cli_checks.sh
source "$(dirname "$0")/cli_checks.sh" "$1"

# Prints what FILTER makes of the spans in trace.json, in order of time, each with its lane's name.
spans() {
    jq -r '(.traceEvents | map(select(.name == "thread_name") | {(.tid | tostring): .args.name})
            | add) as $lanes
           | .traceEvents | map(select(.ph == "X") | .lane = $lanes[.tid | tostring])
           | sort_by(.ts) | '"$1" trace.json | xargs
}

no_lane_overlaps() {
    equal "$(spans 'group_by(.tid) | map(. as $s | range(1; length)
                    | select($s[.].ts < $s[. - 1].ts + $s[. - 1].dur)) | length')" 0
}

test_a_trace_shows_kernels_and_transfers_in_their_order_although_clocks_differ() {
    local lead nodes=() apart=(unshare --time) servers=()
    "${apart[@]}" true 2>/dev/null || apart+=(--user --map-root-user)
    yoke keygen key
    for lead in 500000 -5; do
        local prefix=("${apart[@]}" --monotonic "$lead" --fork --kill-child)
        "${prefix[@]}" true 2>/dev/null || prefix=()
        "${prefix[@]}" yoke serve --listen 127.0.0.1:0 --key key --devices cpu 2>"./$lead.err" &
        servers+=($!)
        eventually grep -q 'listening on' "./$lead.err"
        nodes+=("$(sed -n 's/^yoke: listening on //p' "./$lead.err")")
    done
    prints '' yoke run --nodes "${nodes[0]},${nodes[1]}" --key key --trace trace.json \
        job_client pass 3
    kill -KILL "${servers[@]}"
    sed -i "s/${nodes[0]}/a/g; s/${nodes[1]}/b/g" trace.json
    equal "$(spans '.[] | select(.cat == "kernel") | .name, (.lane | sub(":.*"; ""))')" \
        'add device 0 of a add device 0 of b add device 0 of a'
    equal "$(spans '.[] | select(.cat == "transfer") | .lane, .args.bytes / 1048576')" \
        'link host -> a 1 link a -> b 1 link b -> a 1 link a -> host 1'
    equal "$(spans 'map(select(.cat == "build")) | length')" 2
    # The program's last wait is for its last read, so nothing can lie days from that.
    equal "$(spans '(map(select(.cat == "wait")) | last | .ts + .dur) as $last
                    | all(.ts >= 0 and .ts + .dur < $last + 1000000)')" true
    no_lane_overlaps
}

test_a_trace_has_every_process_however_it_ends() {
    exits 134 yoke run -n 2 --devices cpu --trace 'a "trace".json' \
        sh -c 'cd /; cli_client & cli_client _exit; wait; exec cli_client abort'
    mv 'a "trace".json' trace.json
    equal "$(spans 'map(select(.name == "increment")) | length')" 18
    equal "$(spans 'map(select(.cat == "wait") | .lane) | unique | length')" 3
    no_lane_overlaps
    has_no_temporary_files || fail "a folder is left"
}

test_a_traced_program_gets_the_same_results() {
    exits 0 yoke run -n 2 --devices cpu --trace trace.json api_random
    equal "$(spans 'map(.cat) | unique | .[]')" 'build kernel memory transfer wait'
    no_lane_overlaps
}

test_a_run_without_opencl_has_an_empty_trace_and_a_bad_file_stops_it_early() {
    prints '' yoke run --trace trace.json true
    equal "$(jq '[.traceEvents[] | select(.ph == "X")] | length' trace.json)" 0
    refuses 1 'cannot write the trace to no/folder' yoke run --trace no/folder touch ran
    [[ ! -e ran ]] || fail "the program ran"
    refuses 1 'cannot write the trace to /dev/full' yoke run --trace /dev/full true
}

test_the_table_tells_where_time_and_bytes_went() {
    local time='[0-9.]+ [um]?s'
    exits 0 yoke run -n 2 --devices cpu --stats - job_client pass 3
    equal "$(<out)" ''
    [[ ! -e ./- ]] || fail "a file was written"
    local lines=(
        "yoke: the program ran for $time, and waited $time for its nodes"
        'NODE LAUNCHES COMPUTING BUILDING RECEIVING RECEIVED SENT'
        "host 0 - - $time 1.0 MiB 1.0 MiB"
        "@yoke-[0-9a-f]+ 2 $time $time $time 2.0 MiB 2.0 MiB"
        "@yoke-[0-9a-f]+ 1 $time $time $time 1.0 MiB 1.0 MiB"
        'KERNEL LAUNCHES COMPUTING EACH'
        "add 3 $time $time"
        'Bytes: 1.0 MiB from host to node, 1.0 MiB from node to host, 2.0 MiB from node to node'
    )
    [[ $(xargs <err) =~ ^${lines[*]}$ ]] || fail "the table differs"
    exits 0 yoke run -n 20 --stats - true
    equal "$(wc -l <err) $(grep -c '^  5 more ' err)" '20 1'
}

run_tests
