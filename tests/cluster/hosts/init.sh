#!/usr/bin/env bash
# Usage: init.sh COUNT LAUNCHER NODE-PREFIX RATE COMMAND...
# The first process in the namespaces of with_hosts.sh. It stays beside the bridge, on no host, and
# reaps the orphans of all.
here=$(dirname "$0")
# shellcheck source-path=SCRIPTDIR source=common.sh
source "$here/common.sh"

if (($$ != 1)); then
    echo "init.sh changes mounts and links, so only with_hosts.sh may run it" >&2
    exit 2
fi

names=(alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi omicron pi rho
    sigma tau upsilon phi chi psi omega)
hosts=("${names[@]:0:$1}") launcher=$2 node_prefix=$3 rate=$4
shift 4

# await COMMAND...
await() {
    local deadline=$((SECONDS + 60))
    until "$@" 2>/dev/null; do
        if ((SECONDS > deadline)); then
            echo "with_hosts.sh: the cluster did not start; never true: $*" >&2
            tail -n 10 "$state"/logs/* >&2
            exit 1
        fi
        sleep 0.01
    done
}

# daemon LOG COMMAND...: in a session of its own, out of the reach of signals to COMMAND's group.
daemon() {
    setsid env --default-signal "${@:2}" </dev/null >"$state/logs/$1" 2>&1 &
    printf '%s ' $! >>"$state/daemons"
    disown
}

# cover FILE: inside the cluster, the file reads as the standard input did.
cover() {
    cat >"$state/covers/${1##*/}"
    mount --bind "$state/covers/${1##*/}" "$1"
}

make_state() {
    local tool
    mount -t tmpfs -o mode=755 hosts /run
    mkdir -p "$state"/{bin,covers,holders,logs,sessions,tmp}
    chmod 1777 "$state/tmp"
    ln -s "$here/common.sh" "$state"
    for tool in on processes_on agent; do
        ln -s "$here/$tool.sh" "$state/bin/$tool"
    done
    export PATH=$state/bin:$PATH TMPDIR=$state/tmp
}

# The bucket holds 4 ms, so that a late timer loses nothing, and at least two of the 64 KiB packets
# that TCP hands down. The queue is long enough that a few streams fill it without losses.
limit_rate() {
    local megabits=${rate/gbit/000}
    local burst=$((${megabits%mbit} * 500))
    echo "qdisc add dev $1 root tbf rate $rate burst $((burst > 140000 ? burst : 140000))" \
        "latency 100ms"
}

# make_host NAME NUMBER
make_host() {
    daemon "$1" unshare --net --mount --uts --ipc sleep infinity
    local holder=$!
    echo "$holder" >"$state/holders/$1"
    await grep -qx sleep "/proc/$holder/comm"
    ip link add name "to-$1" master switch up type veth peer name eth0 netns "$holder"
    on "$1" sh -ec "hostname $1
        mount -t tmpfs shm /dev/shm
        ip -batch -" <<-EOF
		link set lo up
		link set eth0 addrgenmode none
		address add 10.77.0.$2/24 dev eth0
		address add fd77::$2/64 dev eth0 nodad
		link set eth0 up
	EOF
    if [[ $rate ]]; then
        limit_rate "to-$1" | tc -batch -
        limit_rate eth0 | on "$1" tc -batch -
    fi
    printf "%s $1.cluster.test $1\n" "10.77.0.$2" "fd77::$2" >>"$state/covers/hosts"
}

make_network() {
    local index
    printf '%s localhost\n' 127.0.0.1 ::1 | cover /etc/hosts
    # An unknown name must fail at once, and no question may go to a name server.
    [[ ! -e /etc/nsswitch.conf ]] ||
        printf '%s: files\n' passwd group shadow hosts | cover /etc/nsswitch.conf
    ip link add name switch up type bridge mcast_snooping 0
    for index in "${!hosts[@]}"; do
        make_host "${hosts[index]}" $((index + 1))
    done
    make_host login 100
}

start_agent() {
    mkfifo "$state/requests"
    daemon agent "$here/agent_server.sh"
    export OMPI_MCA_plm_rsh_agent=$state/bin/agent
}

# shellcheck source-path=SCRIPTDIR source=ssh.sh
source "$here/ssh.sh"
# shellcheck source-path=SCRIPTDIR source=slurm.sh
source "$here/slurm.sh"

# Whatever job or cluster the caller is in, this is another.
unset OMPI_MCA_plm_rsh_agent "${!SLURM_@}"
make_state
[[ $launcher != ssh ]] || configure_ssh
make_network
case $launcher in
agent) start_agent ;;
ssh) start_ssh ;;
slurm) start_slurm ;;
esac
on alpha "$@"
exit
