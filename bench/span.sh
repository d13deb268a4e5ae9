#!/usr/bin/env bash
set -euo pipefail
usage="Usage: span.sh [options] BUILD [PART...]
Measures the spanning device on one-core nodes of this machine, with yoke-bench-span. Every run must
print the native checksum. The parts are these, and by default all:

  scaling   n-body, matrix product and stencil against one native core, and the stencil's traffic
  auto      small and transfer-bound programs against one node
  memory    buffers of three times --memory-limit on four nodes

  --nodes N       default 12, or all cores if there are fewer
  --runs R        figures are medians of so many (default 3); one native core in 'scaling' runs once
  --transport T   default tcp
  --mode M        auto (the default) or always
  --only CASE     leave out the other cases
  --quick         small sizes, and one run"

# shellcheck source-path=SCRIPTDIR source=common.sh
source "$(dirname "$0")/common.sh"

nodes=$(($(nproc) < 12 ? $(nproc) : 12)) runs='' transport=tcp mode=auto only=''
read_options 'nodes runs' 'transport mode only' "$@"
set -- "${operands[@]}"
if $quick; then runs=${runs:-1}; else runs=${runs:-3}; fi
program=${1-}/libexec/yoke-bench-span
[[ -x $program ]] || quit "no build folder with yoke-bench-span is given; see --help"
((nodes <= $(nproc))) || quit "$nodes nodes need as many cores, and there are $(nproc); lower --nodes"
yoke=("$1/bin/yoke" run --devices cpu --transport "$transport")
shift
(($# > 0)) || set -- scaling auto memory
for part; do
    [[ $part =~ ^(scaling|auto|memory)$ ]] || quit "no part is called '$part'; see --help"
done

# Each is CASE SIZE STEPS.
large=('nbody 18432 4' 'matrix 1152 2' 'stencil 8192 80')
small=('nbody 1024 60' 'matrix 128 80' 'stencil 512 600' 'stream 1024 40000' 'wait 1024 2000'
    'saxpy 2097152 12' 'atomics 2097152 120' 'transpose 1024 50')
limit_mib=64
if $quick; then
    large=('nbody 3072 4' 'matrix 384 2' 'stencil 2048 20')
    small=('nbody 512 20' 'matrix 64 40' 'stencil 256 200' 'stream 1024 4000' 'wait 1024 400'
        'saxpy 524288 8' 'atomics 524288 40' 'transpose 512 20')
fi

folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
unset POCL_MAX_PTHREAD_COUNT POCL_CPU_MAX_CU_COUNT
mapfile -t cores < <(allowed_cores)
((${#cores[@]} >= nodes)) || mapfile -t cores < <(seq 0 $((nodes - 1)))

# measure PLACE CASE SIZE STEPS: adds one run to the file of that place, which may be native-COUNT,
# node, span or limited.
measure() {
    local runner count=${1#native-} ones
    ones=$(printf '1,%.0s' "${cores[@]:0:nodes}")
    case $1 in
    native-*)
        runner=(env POCL_MAX_PTHREAD_COUNT="$count" POCL_CPU_MAX_CU_COUNT="$count"
            taskset -c "$(tr ' ' , <<<"${cores[*]:0:count}")")
        ;;
    node) runner=("${yoke[@]}" --cores 1 --) ;;
    span) runner=("${yoke[@]}" --cores "${ones%,}" --span="$mode" --stats "$folder/stats" --) ;;
    limited) runner=("${yoke[@]}" -n 4 --span="$mode" --memory-limit "${limit_mib}M" --stats "$folder/stats" --) ;;
    esac
    timeout 300 "${runner[@]}" "$program" "$2" --size "$3" --steps "$4" >>"$folder/run.$1" ||
        quit "$2 failed on '$1' with status $?" 1
    (($(awk '{ print $NF }' "$folder"/run.* | sort -u | wc -l) == 1)) ||
        quit "$2 has another checksum on '$1'" 1
}

# begins CASE: forgets the runs so far, and says whether the case is wanted.
begins() {
    rm -f "$folder"/run.*
    [[ -z $only || $only == "$1" ]]
}

# median PLACE steps|with-transfers
median() {
    awk -v word="$2" '{ print $2 == word ? $3 : $5 }' "$folder/run.$1" | median_of_lines
}

# counted PATTERN: the sum of those fields of the latest --stats, leaving out the nodes' launches.
counted() {
    tr -d '",:' <"$folder/stats" | awk -v pattern="^($1)\$" '
        $1 == "nodes" { among_nodes = 1 }
        $1 == "kernels" { among_nodes = 0 }
        $1 ~ pattern && !among_nodes { sum += $2 }
        END { printf "%.0f\n", sum }'
}

divided() {
    echo "$(counted split_launches)/$(counted launches)"
}

# show_halo SIZE STEPS: takes a shorter run from the latest one, which leaves steps alone.
show_halo() {
    local between host shorter=$((2 * ($2 / 8)))
    between=$(counted bytes_node_to_node) host=$(counted 'bytes_host_to_node|bytes_node_to_host')
    begins stencil
    measure span stencil "$1" "$shorter"
    between=$((between - $(counted bytes_node_to_node)))
    host=$((host - $(counted 'bytes_host_to_node|bytes_node_to_host')))
    awk -v between="$between" -v host="$host" -v steps=$(($2 - shorter)) -v halo=$((2 * (nodes - 1) * $1 * 4)) 'BEGIN {
        printf "A step of the stencil moves %.0f bytes between nodes and %.0f to or from the host:", between / steps, host / steps
        printf " %.3f times its halo of %d.\n", (between + host) / steps / halo, halo }'
}

scaling() {
    local each name size steps run
    echo "Seconds of the steps, whose data is in place, and efficiency against one native core."
    printf '%-8s %6s %5s %9s %9s %10s %15s %13s %8s\n' case size steps 'one core' Yoke efficiency \
        'with transfers' "native on $nodes" divided
    for each in "${large[@]}"; do
        read -r name size steps <<<"$each"
        begins "$name" || continue
        measure native-1 "$name" "$size" "$steps"
        measure "native-$nodes" "$name" "$size" "$steps"
        for ((run = 0; run < runs; run++)); do
            measure span "$name" "$size" "$steps"
        done
        echo "$each $(median native-1 steps) $(median span steps) $(median native-1 with-transfers)" \
            "$(median span with-transfers) $(median "native-$nodes" steps) $(divided)" |
            awk -v n="$nodes" '{ printf "%-8s %6d %5d %9.3f %9.3f %10.2f %15.2f %13.2f %8s\n",
                                 $1, $2, $3, $4, $5, $4 / $5 / n, $6 / $7 / n, $4 / $8 / n, $9 }'
        [[ $name != stencil || $nodes == 1 ]] || show_halo "$size" "$steps"
    done
}

auto() {
    local each name size steps run
    echo "Seconds from upload to download, and the spanning device's over one node's."
    printf '%-10s %8s %6s %9s %9s %9s %6s %12s\n' case size steps 'one core' 'one node' spanning ratio divided
    for each in "${small[@]}"; do
        read -r name size steps <<<"$each"
        begins "$name" || continue
        measure native-1 "$name" "$size" "$steps"
        for ((run = 0; run < runs; run++)); do
            measure node "$name" "$size" "$steps"
            measure span "$name" "$size" "$steps"
        done
        echo "$each $(median native-1 with-transfers) $(median node with-transfers)" \
            "$(median span with-transfers) $(divided)" |
            awk '{ printf "%-10s %8d %6d %9.3f %9.3f %9.3f %6.2f %12s\n", $1, $2, $3, $4, $5, $6, $6 / $5, $7 }'
    done
}

memory() {
    begins memory || return 0
    measure native-1 memory $((3 * limit_mib)) 4
    measure limited memory $((3 * limit_mib)) 4
    echo "$((3 * limit_mib)) MiB of buffers on four nodes of $limit_mib MiB give the native checksum; divided: $(divided)."
}

echo "$nodes nodes of one core over $transport, --span=$mode."
for part; do
    echo
    case $part in
    scaling) scaling ;;
    auto) auto ;;
    memory) memory ;;
    esac
done
