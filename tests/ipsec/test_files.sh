#!/usr/bin/env bash
# yoke-ipsec on capture files, and on DPDK's virtual devices.
here=$(realpath "$(dirname "$0")")
# shellcheck source-path=SCRIPTDIR source=../cluster/cli_checks.sh
source "$here/../cluster/cli_checks.sh" "$1"

cp "$here/../../examples/ipsec.conf" example
# A raw IP capture with one header from 10.1.0.1 to 10.2.0.1.
printf '\xd4\xc3\xb2\xa1\2\0\4\0\0\0\0\0\0\0\0\0\xff\xff\0\0\x65\0\0\0' >empty.pcap
printf '\1\0\0\0\0\0\0\0\x14\0\0\0\x14\0\0\0\x45\0\0\x14\0\0\0\0\x40\x3b\0\0\x0a\1\0\1\x0a\2\0\1' >record
cat empty.pcap record >one.pcap

# is_refused STATUS PATTERN OPTION...
is_refused() {
    exits "$1" yoke-ipsec "${@:3}"
    [[ $(wc -l <err) == 1 && $(<err) == "yoke-ipsec: "*"; "* && $(<err) =~ $2 ]] ||
        fail "no single line with '$2' and a cure from: ${*:3}"
}

test_scapy_is_the_other_end() {
    if ! /usr/bin/python3 -c 'import scapy, cryptography' 2>/dev/null; then
        echo "Skipping this: python3-scapy or python3-cryptography was not found"
        return
    fi
    seconds_allowed=150 exits 0 /usr/bin/python3 "$here/with_scapy.py"
    cat err
}

test_one_file_sets_up_both_ends_also_through_yoke() {
    exits 0 yoke run --devices cpu -- yoke-ipsec --config example --read one.pcap --write sealed.pcap
    equal "$(<err)" 'yoke-ipsec: encrypted 1, decrypted 0, dropped 0'
    exits 0 yoke-ipsec --config example --mirror --read sealed.pcap --write opened.pcap
    cmp -i 24 opened.pcap one.pcap || fail "the packet has changed"
    exits 0 yoke-ipsec --config example --read sealed.pcap --write opened.pcap
    equal "$(<err)" 'yoke-ipsec: encrypted 0, decrypted 0, dropped 1: no_policy 1'
}

test_two_runs_with_one_key_use_other_ivs() {
    exits 0 yoke-ipsec --config example --read one.pcap --write first.pcap
    exits 0 yoke-ipsec --config example --read one.pcap --write second.pcap
    ! cmp -s -i 68 -n 8 first.pcap second.pcap || fail "the IV has come again"
}

test_a_capture_that_breaks_off_is_named_and_its_start_is_kept() {
    head -c 30 record | cat one.pcap - >cut.pcap
    exits 1 yoke-ipsec --config example --read cut.pcap --write sealed.pcap
    grep -q 'cut.pcap is damaged after 1 packets' err || fail "the damage is not named"
    equal "$(wc -c <sealed.pcap)" 116
}

test_mistakes_are_named_and_no_input_is_overwritten() {
    local files=(--read one.pcap --write result.pcap)
    sed '5s/spi/psi/' example >bad
    is_refused 2 'bad: line 5: word 10 ' --config bad "${files[@]}"
    is_refused 2 'cannot read missing' --config missing "${files[@]}"
    is_refused 2 'one.pcap is an input too' --config example --read ./one.pcap --write one.pcap
    is_refused 2 'example is an input too' --config example "${files[@]}" --stats example
    is_refused 2 'packets need one way' --config example "${files[@]}" --tun t0
    is_refused 2 "--mtu cannot be '9'" --config example "${files[@]}" --mtu 9
    is_refused 1 'example is no capture' --config example --read example --write result.pcap
    is_refused 1 'cannot write /dev/full' --config example --read one.pcap --write /dev/full
    tr '\145' '\161' <empty.pcap >cooked.pcap
    is_refused 1 'link type Linux cooked' --config example --read cooked.pcap --write result.pcap
    [[ ! -e result.pcap ]] || fail "a refusal has left an output"
}

run_tests
