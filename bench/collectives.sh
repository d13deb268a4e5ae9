#!/usr/bin/env bash
set -euo pipefail
usage="Usage: collectives.sh [options] BUILD [NAME...]
Times Yoke's collectives on CPU nodes of this machine, in turns with Open MPI's own on as many ranks.
Both check their numbers. Then shows each collective's traffic, from --stats. The names are
broadcast, allreduce and alltoall (the default), allgather, reduce, reducescatter and scan.

  --nodes N       default 8
  --bytes B       of a member's larger buffer (default 67108864)
  --calls C       in each run, after two to warm up (default 10)
  --runs R        default 3; figures are medians of the runs' medians
  --transport T   Yoke's: mpi (the default), shm, tcp or tls; or mpi-tcp, which puts both on TCP"

quit() {
    echo "collectives.sh: $1" >&2
    exit 2
}

nodes=8 bytes=67108864 calls=10 runs=3 transport=mpi
while [[ ${1-} == -* ]]; do
    case $1 in
    --help) exec echo "$usage" ;;
    --nodes | --bytes | --calls | --runs)
        [[ ${2-} =~ ^[1-9][0-9]{0,9}$ ]] || quit "$1 cannot be '${2-}'; give a whole number from 1"
        printf -v "${1#--}" %s "$2"
        ;;
    --transport) transport=${2-} ;;
    *) quit "unknown option $1; see --help" ;;
    esac
    shift 2 || quit "$1 needs a value; see --help"
done
[[ -x ${1-}/libexec/yoke-bench-mpi-collectives ]] || quit "no build folder with Open MPI's programs is given; see --help"
build=$1
shift
(($# > 0)) || set -- broadcast allreduce alltoall

mpi_path=(--mca pml ob1)
yoke=(timeout 600 "$build/bin/yoke" run -n "$nodes" --devices cpu --transport "${transport%-tcp}")
if [[ $transport == mpi-tcp ]]; then
    mpi_path+=(--mca btl 'self,tcp' --mca btl_tcp_if_include lo)
    yoke+=(--mpirun-args "${mpi_path[*]}")
fi
# Each rank gets the cores that a node does.
share=$(($(nproc) / nodes))
binding=(--bind-to none)
((share == 0)) || binding=(--use-hwthread-cpus --map-by "slot:pe=$share")
mpirun=(timeout 600 mpirun --allow-run-as-root -n "$nodes" --host "localhost:$(nproc)" --oversubscribe
    --mca oob_tcp_if_include lo --mca plm isolated "${binding[@]}" "${mpi_path[@]}")

folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
for ((run = 0; run < runs; run++)); do
    "${yoke[@]}" -- "$build/libexec/yoke-bench-collectives" "$bytes" "$calls" "$@" >>"$folder/yoke"
    "${mpirun[@]}" "$build/libexec/yoke-bench-mpi-collectives" "$bytes" "$calls" "$@" >>"$folder/mpi" </dev/null
done

median() {
    awk -v name="$2" '$1 == name { print $2 }' "$folder/$1" | sort -g |
        awk '{ all[NR] = $1 } END { print (all[int((NR + 1) / 2)] + all[int(NR / 2) + 1]) / 2 }'
}

echo "$nodes nodes over $transport, $bytes bytes. The host's bytes are those of a whole run."
printf '%-14s %10s %10s %6s %12s %20s\n' collective 'Yoke ms' 'MPI ms' ratio 'host bytes' 'most sent / payload'
for name; do
    # With the two calls that warm up, this makes three. The host reads one word from each member.
    "${yoke[@]}" --stats "$folder/stats" -- "$build/libexec/yoke-bench-collectives" "$bytes" 1 "$name" >/dev/null
    tr -d ' "' <"$folder/stats" | tr ',{}' '\n' |
        awk -F: -v name="$name" -v yoke="$(median yoke "$name")" -v mpi="$(median mpi "$name")" -v bytes="$bytes" '
            $1 == "bytes_host_to_node" || $1 == "bytes_node_to_host" { host += $2 }
            $1 == "bytes_sent" && $2 > most { most = $2 }
            END { printf "%-14s %10.3f %10.3f %6.2f %12d %20.2f\n", name, yoke, mpi, yoke / mpi, host, most / 3 / bytes }'
done
