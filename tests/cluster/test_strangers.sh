#!/usr/bin/env bash
# What a standing node gives to those who lack the key, or who listen in.
# shellcheck source-path=SCRIPTDIR source=cli_checks.sh
source "$(dirname "$0")/cli_checks.sh" "$1"

yoke keygen key
yoke keygen other.key

stop() {
    kill "$@"
    wait "$@" || true
}

# tap_on ADDRESS NAME: sets `tap` to the process of a proxy that records, and `tapped` to its address.
tap_on() {
    tap "${1##*:}" "$2" >"$2.out" &
    tap=$!
    eventually test -s "$2.out"
    tapped=127.0.0.1:$(<"$2.out")
}

# answer_to TEXT: prints how many bytes the node sends before it hangs up.
answer_to() (
    exec 3<>"/dev/tcp/127.0.0.1/${address##*:}"
    env printf "$1" >&3
    status=0
    timeout "${patience:-30}" cat <&3 >answer 2>/dev/null || status=$?
    ((status != 124)) || echo "the node did not hang up"
    wc -c <answer
)

# The page faults of the children that the node has reaped, which any child has.
traces_of_children() {
    echo "$(children_of "$node")$(awk '{ print $11 }' "/proc/$node/stat")"
}

test_a_wrong_key_no_key_and_a_web_request_get_nothing() {
    serve node --key key --devices cpu
    local before transport
    before=$(traces_of_children)
    tap_on "$address" strangers
    for transport in tls tcp; do
        local -x YOKE_NODES=$tapped YOKE_TRANSPORT=$transport
        refuses 1 "wrong key for node $tapped" yoke run --key other.key cli_client
        # Past the check that `yoke run` makes first.
        exits 1 yoke run --key key env YOKE_KEY=other.key cli_client
        equal "$(grep -c "^yoke: wrong key for node $tapped" err) $(<out)" '1 '
        refuses 2 'needs a key' yoke run cli_client
    done
    # Each of the four got a TLS alert, of 7 bytes. The others are the checks that held the key.
    equal "$(find . -name 'strangers.*.down' -size 7c | wc -l)" 4
    equal "$(answer_to 'GET / HTTP/1.1\r\nHost: localhost\r\n\r\n')" 0
    equal "$(answer_to 'YOKE\x04\0\0\0a session number\0\0\0\0\x01\0\0\0\0\x02\0')" 0
    equal "$(traces_of_children)" "$before"

    prints 'checked 1' yoke run --key key cli_client
    [[ $(traces_of_children) != "$before" ]] || fail "a worker leaves no trace"
    stop "$tap" "$node"
    equal "$(grep -v 'listening on' node.err)" ''
}

test_a_caller_has_only_the_handshake_timeout() {
    serve node --key key --handshake-timeout 0.1
    # Less than the usual timeout.
    equal "$(patience=9 answer_to '')" 0
    equal "$(patience=9 answer_to '\x16\x03\x01')" 0
    stop "$node"
}

# holders TEXT FILE...: how many of the files hold the text.
holders() {
    { grep -laF -e "$@" || true; } | wc -l
}

test_a_capture_shows_what_buffers_hold_over_tcp_but_not_over_tls() {
    local name transport nodes=() processes=() text
    for name in a b; do
        serve $name --key key --devices cpu
        nodes+=("$address") processes+=("$node")
    done
    for transport in tcp tls; do
        tap_on "${nodes[0]}" $transport.a
        local first=$tapped
        processes+=("$tap")
        tap_on "${nodes[1]}" $transport.b
        processes+=("$tap")
        exits 0 yoke run --nodes "$first,$tapped" --key key --transport $transport secrets
    done
    stop "${processes[@]}"

    for text in small-up- large-up- 'kernel void add'; do
        equal "$(holders "$text" tcp.a.*.up) $(holders "$text" tls.*)" '1 0'
    done
    # These never pass the client, so the one stream that has them is between the nodes.
    for text in tnbmm.vq. mbshf.vq.; do
        equal "$(holders $text tcp.b.*.up) $(holders $text tcp.*) $(holders $text tls.*)" '1 1 0'
    done
    for text in uocnn/wr/ nctig/wr/; do
        equal "$(holders $text tcp.b.*.down) $(holders $text tls.*)" '1 0'
    done
    equal "$(find . -name 'tls.*' -size +1024k | wc -l)" 3
}

test_a_node_refuses_a_key_that_others_can_read() {
    local mode
    for mode in 640 604 620; do
        install -m $mode key open.key
        refuses 1 'chmod 600 open.key' yoke serve --listen 127.0.0.1:0 --key open.key
    done
}

test_a_node_that_is_given_only_a_port_listens_on_loopback() {
    listen=0 serve node --key key
    equal "$(ss -Hlntup | awk -v node="pid=$node," 'index($0, node) { print $5 }')" \
        "127.0.0.1:${address##*:}"
    stop "$node"
}

test_another_version_gets_one_line() {
    LD_PRELOAD=$build/tests/libnewer.so serve node --key key
    local -x YOKE_NODES=$address YOKE_KEY=key
    refuses 1 "version mismatch: node $address speaks protocol 99 " yoke run cli_client
    echo "$build/lib/libyoke.so" >yoke.icd
    OCL_ICD_VENDORS=$scratch/yoke.icd exits 1 cli_client
    equal "$(grep -c ^yoke: err) $(grep -c '^yoke: version mismatch' err)" '1 1'
    stop "$node"
    equal "$(grep -v 'listening on' node.err)" ''
}

run_tests
