#!/usr/bin/env bash
set -euo pipefail
usage="Usage: cuda.sh [options] BUILD [PART...]
Measures CUDA programs on one-core nodes of this machine. Each run checks its result against the
host's. The parts are these, and by default both:

  scaling   a tiled matrix product and an n-body with --span, against one node
  managed   faults and time of an iterative program in managed memory, for each kind of prefetching

  --nodes N       default 12, or all cores if there are fewer
  --runs R        figures are medians of so many (default 3)
  --transport T   default tcp
  --quick         small sizes, and one run

YOKE_BENCH_CUDA may name a binary of bench/cuda/programs.cu. Otherwise 'yoke nvcc' builds one."

# shellcheck source-path=SCRIPTDIR source=common.sh
source "$(dirname "$0")/common.sh"

nodes=$(($(nproc) < 12 ? $(nproc) : 12)) runs='' transport=tcp
read_options 'nodes runs' transport "$@"
set -- "${operands[@]}"
if $quick; then runs=${runs:-1}; else runs=${runs:-3}; fi
yoke=${1-}/bin/yoke
[[ $# -gt 0 && -x $yoke ]] || quit "no build folder with bin/yoke is given; see --help"
[[ -e $1/lib/yoke/cuda/libcudart.so.13 ]] || quit "$1 was built without CUDA; install the CUDA 13 toolkit, and build again"
((nodes <= $(nproc))) || quit "$nodes nodes need as many cores, and there are $(nproc); lower --nodes"
shift
(($# > 0)) || set -- scaling managed
for part; do
    [[ $part =~ ^(scaling|managed)$ ]] || quit "no part is called '$part'; see --help"
done

# Each is CASE SIZE STEPS.
large=('matrix 1152 2' 'nbody 18432 2')
iterative=(managed 4194304 100)
if $quick; then
    large=('matrix 384 2' 'nbody 3072 2')
    iterative=(managed 262144 20)
fi

folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
unset POCL_MAX_PTHREAD_COUNT POCL_CPU_MAX_CU_COUNT

program=${YOKE_BENCH_CUDA:-$folder/programs}
if [[ -z ${YOKE_BENCH_CUDA-} ]]; then
    "$yoke" nvcc -O2 -o "$program" "$(dirname "$0")/cuda/programs.cu" || quit "cannot build the programs" 1
fi
[[ -f $program && -x $program ]] || quit "YOKE_BENCH_CUDA is '$program', which is no program; check the path"
program=$(realpath "$program")

# measure PLACE CASE SIZE STEPS: adds one run to the file of that place, which is node or span.
measure() {
    local place=(--cores 1) status=0
    if [[ $1 == span ]]; then
        place=(--cores "$(seq "$nodes" | sed 's/.*/1/' | paste -sd,)" --span --stats "$folder/stats")
    fi
    timeout 300 "$yoke" run --devices cpu --transport "$transport" "${place[@]}" -- "$program" "${@:2}" \
        >>"$folder/run.$1" 2>"$folder/messages" || status=$?
    grep -v '^yoke: managed memory: ' "$folder/messages" >&2 || true
    ((status == 0)) || quit "$2 failed on '$1' with status $status" 1
}

# median FILE COLUMN
median() {
    awk -v column="$2" '{ print $column }' "$folder/$1" | median_of_lines
}

# The launches of the latest --stats that were divided, and all.
divided() {
    tr -d '",:' <"$folder/stats" | awk '
        $1 == "nodes" { among_kernels = 0 }
        $1 == "kernels" { among_kernels = 1 }
        among_kernels { sums[$1] += $2 }
        END { printf "%d/%d\n", sums["split_launches"], sums["launches"] }'
}

scaling() {
    local each name size steps run
    echo "Seconds of the steps, whose data is in place, and efficiency of $nodes nodes against one."
    printf '%-8s %6s %5s %9s %9s %10s %8s\n' case size steps 'one node' spanning efficiency divided
    for each in "${large[@]}"; do
        read -r name size steps <<<"$each"
        rm -f "$folder"/run.*
        for ((run = 0; run < runs; run++)); do
            measure node "$name" "$size" "$steps"
            measure span "$name" "$size" "$steps"
        done
        echo "$each $(median run.node 3) $(median run.span 3) $(divided)" |
            awk -v n="$nodes" '{ printf "%-8s %6d %5d %9.3f %9.3f %10.2f %8s\n", $1, $2, $3, $4, $5, $4 / $5 / n, $6 }'
    done
}

managed() {
    local setting run
    echo "${iterative[2]} steps over $((iterative[1] >> 18)) MiB on one node; the host reads a quarter and changes an eighth."
    echo "Faults and bytes are those of the whole run."
    printf '%-8s %9s %9s %14s %12s\n' prefetch seconds faults 'MiB to device' 'MiB to host'
    for setting in off static dynamic on; do
        rm -f "$folder"/run.*
        for ((run = 0; run < runs; run++)); do
            YOKE_CUDA_REPORT=1 YOKE_CUDA_PREFETCH=$setting measure node "${iterative[@]}"
            grep '^yoke: managed memory: ' "$folder/messages" | tr -dc '0-9 \n' >>"$folder/run.counts" ||
                quit "the program has not reported its faults; link it with Yoke's runtime" 1
        done
        echo "$setting $(median run.node 3) $(median run.counts 1) $(median run.counts 2) $(median run.counts 3)" |
            awk '{ printf "%-8s %9.3f %9d %14.1f %12.1f\n", $1, $2, $3, $4 / 2 ^ 20, $5 / 2 ^ 20 }'
    done
}

echo "Nodes of one core over $transport."
for part; do
    echo
    case $part in
    scaling) scaling ;;
    managed) managed ;;
    esac
done
