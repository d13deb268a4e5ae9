# shellcheck shell=bash
# Six tunnels, one for each suite. Tunnel N joins 10.1.N.1 and fd01:N::1 at end 1 with 10.2.N.1 and
# fd02:N::1 at end 2. The odd ones run over IPv4, and the even ones over IPv6.
TUNNELS=(1 2 3 4 5 6)

random_key() {
    echo "0x$(od -An -vN "$1" -tx1 /dev/urandom | tr -d ' \n')"
}

algorithms_of() {
    local bytes=$((($1 + ($1 - 1) / 2) % 2 ? 16 : 32))
    case $1 in
    1 | 2) echo "enc 'cbc(aes)' $(random_key $bytes) auth-trunc 'hmac(sha1)' $(random_key 20) 96" ;;
    3 | 4) echo "enc 'cbc(aes)' $(random_key $bytes) auth-trunc 'hmac(sha256)' $(random_key 32) 128" ;;
    *) echo "aead 'rfc4106(gcm(aes))' $(random_key $((bytes + 4))) 128" ;;
    esac
}

# Prints the config of end 1. End E is 10.77.0.E and fd77::E.
print_config() {
    local n from outer ends
    for n in "${TUNNELS[@]}"; do
        outer=fd77::
        ((n % 2 == 0)) || outer=10.77.0.
        for from in 1 2; do
            local to=$((3 - from)) ways=(- out in)
            ends="src $outer$from dst $outer$to proto esp spi 0x$from$n$n mode tunnel reqid $n"
            echo "xfrm state add $ends replay-window 1024 flag af-unspec $(algorithms_of "$n")"
            echo "xfrm policy add src 10.$from.$n.0/24 dst 10.$to.$n.0/24 dir ${ways[from]} tmpl $ends"
            echo "xfrm policy add src fd0$from:$n::/64 dst fd0$to:$n::/64 dir ${ways[from]} tmpl $ends"
        done
    done
}

# print_routes END DEVICE: for ip -batch.
print_routes() {
    local n
    for n in "${TUNNELS[@]}"; do
        echo "address add 10.$1.$n.1/32 dev $2"
        echo "address add fd0$1:$n::1/128 dev $2 nodad"
        echo "route add 10.$((3 - $1)).$n.0/24 dev $2 src 10.$1.$n.1"
        echo "route add fd0$((3 - $1)):$n::/64 dev $2 src fd0$1:$n::1"
    done
}

# ping_through END: that end, through each tunnel, with both versions and with fragments.
ping_through() {
    local n
    for n in "${TUNNELS[@]}"; do
        exits 0 ping -c 3 -i 0.01 -w 20 "10.$1.$n.1"
        exits 0 ping -c 3 -i 0.01 -w 20 -s 3000 "fd0$1:$n::1"
    done
}

# stream_through ADDRESS BYTES: to iperf3's server there, and back.
stream_through() {
    local way
    for way in --no-delay --reverse; do
        eventually timeout 50 iperf3 --client "$1" --bytes "$2" --connect-timeout 2000 --json $way >iperf.json
        jq -rs 'last.end.sum_received | "iperf3: \(.bytes) bytes, at \(.bits_per_second / 1e6 | floor) Mbit/s"' iperf.json
        equal "$(jq -s 'last.end.sum_received.bytes > 100000' iperf.json)" true
    done
}

# Fails if the gateway that wrote those counts has met a packet that no honest peer sends.
has_seen_only_good_packets() {
    equal "$(jq '.encrypted > 50 and .decrypted > 50' "$1")" true
    equal "$(jq '.dropped | del(.no_policy, .unsent) | add' "$1")" 0
}
