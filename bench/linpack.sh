#!/usr/bin/env bash
set -euo pipefail
usage="Usage: linpack.sh [options] BUILD PART...
Measures yoke-linpack on this machine. Every run must pass HPL's check. The parts are these:

  peak      one rank on the first GPU, against the best double-precision rate of clpeak
  hpl       ranks without a device, in turns with the HPL of hpcc, on the same cores and OpenBLAS

  --order N       default 96000 for peak, which needs 72 GiB on the GPU, and 10000 for hpl
  --block NB      default 384 for peak, and 192 for hpl
  --rows P        of the grid for hpl (default 1)
  --columns Q     by default one for each core; the ranks share the cores
  --runs R        figures are medians of so many (default 3)
  --quick         a small order, and one run"

# shellcheck source-path=SCRIPTDIR source=common.sh
source "$(dirname "$0")/common.sh"

order='' block='' rows=1 columns='' runs=''
read_options 'order block rows columns runs' '' "$@"
set -- "${operands[@]}"
if $quick; then runs=${runs:-1} order=${order:-1000}; else runs=${runs:-3}; fi
[[ $# -gt 1 && -x $1/bin/yoke-linpack ]] || quit "give a build folder with bin/yoke-linpack, and a part; see --help"
linpack=$(realpath "$1/bin/yoke-linpack")
shift
for part; do
    [[ $part =~ ^(peak|hpl)$ ]] || quit "no part is called '$part'; see --help"
    peer=clpeak
    [[ $part == peak ]] || peer=hpcc
    command -v $peer >/dev/null || quit "$part needs $peer; install Debian's package of that name"
done

folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder"

# write_input N NB P Q: with the variants that Debian's example for hpcc has.
write_input() {
    printf '%s\n' title title out 8 1 "$1" 1 "$2" 0 1 "$3" "$4" 16.0 1 2 1 4 1 2 1 1 1 1 1 1 2 64 0 0 1 8 >HPL.dat
    printf '%s\n' separator 0 0 0 0 | cat HPL.dat - >hpccinf.txt
}

# measure NAME OUTPUT COMMAND...: adds the run's Gflops to the file of that name.
measure() {
    rm -f "$2"
    timeout 3600 "${@:3}" >&2 || quit "$1 failed with status $?" 1
    grep -q '^||Ax-b||.*PASSED' "$2" || quit "$1 has not passed HPL's check" 1
    awk '/^W[RC][0-9]/ { print $NF + 0 }' "$2" | tee -a "$1" | sed "s/.*/$1: & Gflops/" >&2
}

# compare OURS THEIRS
compare() {
    echo "$(median_of_lines <"$1") $(median_of_lines <"$2")" |
        awk -v peer="$2" '{ printf "yoke-linpack %.1f Gflops, %s %.1f: a ratio of %.3f\n", $1, peer, $2, $1 / $2 }'
    rm "$1" "$2"
}

peak() {
    write_input "${order:-96000}" "${block:-384}" 1 1
    timeout 600 clpeak --compute-dp >rates || quit "clpeak failed with status $?" 1
    awk '$1 ~ /^double[0-9]*$/ { print $3 }' rates | sort -g | tail -n 1 >clpeak
    [[ -s clpeak ]] || quit "clpeak has found no device with double precision" 1
    for ((run = 0; run < runs; run++)); do
        measure ours out "$linpack" --devices gpu
    done
    sed -n '/^Rank 0: [0-9]/p; /^W[RC][0-9]/p; /^Rank 0: strips/,/PASSED/p' out
    compare ours clpeak
}

hpl() {
    local cores ranks threads
    cores=$(allowed_cores | wc -l)
    columns=${columns:-$((cores / rows > 0 ? cores / rows : 1))}
    ranks=$((rows * columns)) threads=$((cores / ranks > 0 ? cores / ranks : 1))
    local start=(env OMP_NUM_THREADS="$threads" OPENBLAS_NUM_THREADS="$threads"
        mpirun --allow-run-as-root --oversubscribe --bind-to none -n "$ranks")
    write_input "${order:-10000}" "${block:-192}" "$rows" "$columns"
    for ((run = 0; run < runs; run++)); do
        measure ours out "${start[@]}" "$linpack" --devices none --quiet
        measure hpcc hpccoutf.txt "${start[@]}" hpcc
    done
    echo "N = ${order:-10000} and NB = ${block:-192} on $rows x $columns ranks; threads of each: $threads"
    compare ours hpcc
}

for part; do
    case $part in
    peak) peak ;;
    hpl) hpl ;;
    esac
done
