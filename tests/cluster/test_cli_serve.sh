#!/usr/bin/env bash
# Keys and standing nodes, as far as the door. No OpenCL call is made.
# shellcheck source-path=SCRIPTDIR source=cli_checks.sh
source "$(dirname "$0")/cli_checks.sh" "$1"

yoke keygen key
yoke keygen other.key

test_keygen_makes_distinct_private_keys_and_overwrites_none() {
    equal "$(stat -c %a key)" 600
    [[ $(cksum <key) != "$(cksum <other.key)" ]] || fail "the keys are alike"
    cp key before
    refuses 1 key yoke keygen key
    cmp key before || fail "the key was overwritten"
    refuses 1 missing/key yoke keygen missing/key
}

test_a_node_admits_only_its_key_and_ends_cleanly_on_either_signal() {
    for signal in TERM INT; do
        serve "$signal" --key key
        for transport in auto tcp tls; do
            local run=(yoke run --nodes "$address" --transport "$transport")
            refuses 1 "$address.*key" "${run[@]}" --key other.key echo started
            prints started "${run[@]}" --key key echo started
        done
        kill "-$signal" "$node"
        ends_with 0 "$node"
        equal "$(<"$signal.out")" ""
    done
}

test_a_node_that_insists_on_tls_refuses_plain_tcp() {
    serve node --key key --transport tls
    refuses 1 tls yoke run --nodes "$address" --key key --transport tcp echo started
    prints started yoke run --nodes "$address" --key key echo started
    kill "$node"
    ends_with 0 "$node"
}

test_a_port_in_use_is_refused() {
    serve node --key key
    refuses 1 "$address" yoke serve --listen "$address" --key key
    kill "$node"
    ends_with 0 "$node"
}

test_the_program_starts_only_if_some_node_answers() {
    serve up --key key
    local up=$address up_node=$node
    serve down --key key
    kill "$node"
    ends_with 0 "$node"
    refuses 1 "$address" yoke run --nodes "$address" --key key echo started
    refuses 1 'none of the 2 nodes' yoke run --nodes "$address,$address" --key key echo started
    prints started yoke run --nodes "$address,$up" --key key echo started
    kill "$up_node"
    ends_with 0 "$up_node"
}

run_tests
