#!/usr/bin/env bash
# Makes a private cluster out of namespaces, and runs a command on its first host.
set -euo pipefail

usage="Usage: with_hosts.sh [options] [--] COMMAND...
Runs COMMAND on alpha, the first host of a cluster that lasts as long as it does. Exits with its
status, or with 77 if this machine cannot make such a cluster.

  --count N           hosts alpha, beta, gamma, ... (default 3, at most 24), and one more, login
  --launcher agent    mpirun reaches the hosts through a stand-in for ssh (default)
  --launcher ssh      every host has a real sshd
  --launcher slurm    login has slurmctld, and the others slurmd
  --node-prefix TEXT  Slurm calls the nodes TEXT1, TEXT2, ... and not by their host names
  --rate RATE         limit each host's link, both ways, to a rate such as 1gbit or 100mbit

Host N, from 1, is also NAME.cluster.test, 10.77.0.N and fd77::N; for login N is 100. Each has its
own /dev/shm, and shares all other files. TMPDIR is a folder that vanishes with the cluster.

  on HOST COMMAND...  runs a command there, with the caller's environment and folder
  processes_on HOST   lists the ids of the processes there, apart from the cluster's own daemons"

quit() {
    echo "with_hosts.sh: $2" >&2
    exit "$1"
}

count=3 launcher=agent prefix='' rate=''
while [[ ${1-} == -* ]]; do
    case $1 in
    --help) exec echo "$usage" ;;
    --) shift && break ;;
    --count) count=${2-} ;;
    --launcher) launcher=${2-} ;;
    --node-prefix) prefix=${2-} ;;
    --rate) rate=${2-} ;;
    *) quit 2 "unknown option $1; see --help" ;;
    esac
    shift 2 || quit 2 "$1 needs a value; see --help"
done
(($# > 0)) || quit 2 "no command; see --help"
[[ $count =~ ^([1-9]|1[0-9]|2[0-4])$ ]] || quit 2 "--count takes a number from 1 to 24"
[[ $rate =~ ^([1-9][0-9]*[mg]bit)?$ ]] || quit 2 "--rate takes a rate such as 1gbit or 100mbit"

tools=(unshare nsenter setpriv ip ${rate:+tc})
case $launcher in
agent) ;;
ssh) tools+=(sshd ssh ssh-keygen) ;;
slurm) tools+=(munged slurmctld slurmd sinfo) ;;
*) quit 2 "--launcher takes agent, ssh or slurm" ;;
esac
PATH+=:/usr/sbin:/sbin
for tool in "${tools[@]}"; do
    command -v "$tool" >/dev/null || quit 77 "$tool is not installed"
done

apart=(unshare --net --mount --uts --ipc --pid --mount-proc --kill-child)
if ((EUID != 0)); then
    [[ $launcher == agent ]] || quit 77 "the daemons of --launcher $launcher need root"
    apart+=(--user --map-root-user)
fi
if ! why=$("${apart[@]}" ip link add type veth 2>&1); then
    quit 77 "cannot make namespaces with links between them: $why"
fi

# However this shell dies, unshare follows, then the cluster's first process, and with that all
# the others. Not by exec, because unshare does not heed SIGTERM.
setpriv --pdeathsig KILL "${apart[@]}" \
    "$(dirname "$(realpath "$0")")/init.sh" "$count" "$launcher" "$prefix" "$rate" "$@"
exit
