#!/usr/bin/env bash
# Usage: linux_peer.sh BUILD
# A gateway against Linux's own ESP, both set up by one file. Many kernels lack ESP, so the peer is
# Debian's user-mode-linux, on a tap device in a network namespace.
here=$(realpath "$(dirname "$0")")
[[ ${2-} == inside ]] || exec "$here/../cluster/hosts/with_hosts.sh" --count 1 bash "$0" "$1" inside
# shellcheck source-path=SCRIPTDIR source=../cluster/cli_checks.sh
source "$here/../cluster/cli_checks.sh" "$1"
# shellcheck source-path=SCRIPTDIR source=tunnels.sh
source "$here/tunnels.sh"

# It sees this machine's files, and cannot change them.
write_peers_init() {
    cat >init <<END
#!/bin/sh
export PATH=/usr/sbin:/usr/bin:/sbin:/bin
mount -t proc proc /proc
mount -t tmpfs tmpfs /mnt
mkdir /mnt/lib && ln -s /usr/lib/uml/modules /mnt/lib/modules
modprobe -d /mnt -a ipv6 xfrm_user esp4 esp6 authenc echainiv seqiv cbc gcm ctr hmac aes_generic \
    sha1_generic sha256_generic sha512_generic ghash-generic drbg jitterentropy_rng
ip link set lo up
ip link set vec0 up
ip address add 10.77.0.1/24 dev vec0
ip address add fd77::1/64 dev vec0 nodad
ip -batch "$PWD/routes" && ip -batch "$PWD/config" && echo "The peer is ready, on Linux \$(uname -r)"
TMPDIR=/mnt iperf3 --server >/dev/null
END
    chmod +x init
}

test_linux_and_a_gateway_carry_ping_and_iperf3() {
    local gateway
    ip address flush scope global
    ip tuntap add tap0 mode tap
    ip link set tap0 up
    ip address add 10.77.0.2/24 dev tap0
    ip address add fd77::2/64 dev tap0 nodad
    print_config >config
    print_routes 1 vec0 >routes
    write_peers_init
    HOME=$PWD linux.uml mem=256M root=/dev/root rootfstype=hostfs ro init="$PWD/init" \
        vec0:transport=tap,ifname=tap0 con=null con0=null,fd:1 >linux.out 2>&1 &
    yoke-ipsec --config config --mirror --tun tunnel --stats stats 2>gateway.err &
    gateway=$!
    eventually grep -q ready gateway.err
    eventually grep 'The peer is ready' linux.out
    print_routes 2 tunnel | ip -batch -
    ping_through 1
    stream_through 10.1.1.1 10M
    stream_through fd01:6::1 10M
    kill -TERM $gateway
    ends_with 0 $gateway
    has_seen_only_good_packets stats
    tail -n 1 gateway.err
}

run_tests
