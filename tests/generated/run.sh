#!/usr/bin/env bash
set -euo pipefail
usage="Usage: run.sh [options] BUILD [CHECK...]
Generates kernels, runs them on the host with every access traced, and holds Yoke against that. The
checks are these, and by default 'footprints whole 2 3 7 tight':

  footprints   no access lies outside the footprint of its slab, and overwrites are complete
  whole        the machine's own driver gives the host's bytes
  N            so does --span=always on N nodes
  tight        and on 3 nodes that each have room for less than one buffer

  --first N    the first kernel's number, which is its seed (default 0)
  --count N    kernels (default 10000); both are multiples of 5
  --batch N    kernels in a program (default 50)
  --jobs N     programs at once (default: one for each core)
  --optimise   let PoCL optimise, which takes twice as long
  --each       read the buffers after every launch, to find the one that goes wrong
  --spoil HOW  falsify 'bytes', or the footprints' 'reads', 'writes', 'certainty' or 'grain'
  --keep DIR   keep sources, logs and --stats there"

quit() {
    echo "run.sh: $1" >&2
    exit 2
}

first=0 count=10000 batch=50 jobs=$(nproc) spoil='' keep='' ways=() driver_flags=-cl-opt-disable
while [[ ${1-} == -* ]]; do
    case $1 in
    --help) exec echo "$usage" ;;
    --optimise) driver_flags='' ;;
    --each) ways+=(each) ;;
    --first | --count | --batch | --jobs)
        [[ ${2-} =~ ^(0|[1-9][0-9]{0,8})$ ]] || quit "$1 cannot be '${2-}'; give a whole number"
        printf -v "${1#--}" %s "$2"
        shift
        ;;
    --spoil | --keep)
        [[ -n ${2-} ]] || quit "$1 needs a value; see --help"
        printf -v "${1#--}" %s "$2"
        shift
        ;;
    *) quit "unknown option $1; see --help" ;;
    esac
    shift
done
((first % 5 + count % 5 + batch % 5 == 0)) || quit "kernels come in chains of 5; give multiples of that"
((count && batch && jobs)) || quit "there is nothing to do; give counts above 0"
[[ -x ${1-}/tests/generated ]] || quit "no build folder with tests/generated is given; see --help"
build=$(realpath "$1") here=$(dirname "$(realpath "$0")")
shift
(($# > 0)) || set -- footprints whole 2 3 7 tight
checks=("$@")
for check; do
    [[ $check =~ ^(footprints|whole|tight|[1-9][0-9]?)$ ]] || quit "no check is called '$check'; see --help"
done
[[ $spoil != bytes ]] || ways+=(spoil) spoil=''
generated=$build/tests/generated quarantine=$build/tests/libquarantine.so
[[ -f $quarantine ]] || quit "$quarantine is missing; build the target quarantine"

scratch=$(mktemp -d)
trap 'wait; rm -rf "$scratch"' EXIT
results=$scratch/results
mkdir "$results"
# PoCL then compiles a kernel once for all group sizes.
export POCL_WORK_GROUP_SPECIALIZATION=0 POCL_MAX_PTHREAD_COUNT=1 POCL_CPU_MAX_CU_COUNT=1
export POCL_EXTRA_BUILD_FLAGS=$driver_flags

# Every access becomes a call into host.cl, even one that repeats the one before.
build_for_host() {
    "${YOKE_CLANG:-clang-16}" -x cl -cl-std=CL1.2 -cl-no-stdinc -include "$here/host.cl" -O0 -w \
        -fPIC -shared -nostdlib -fsanitize=kernel-address,signed-integer-overflow,integer-divide-by-zero \
        -fsanitize-trap=undefined -ftrap-function=host_undefined \
        -mllvm -asan-instrumentation-with-call-threshold=0 -mllvm -asan-opt=0 -mllvm -asan-stack=0 \
        -mllvm -asan-globals=0 -mllvm -asan-kernel-mem-intrinsic-prefix "$1.cl" -o "$1.so"
}

# run_check CHECK STEM FIRST COUNT
run_check() {
    local ways=("${ways[@]}") nodes=(-n "$1") runner=(timeout -k 5 $((120 + 4 * $4)))
    case $1 in
    footprints)
        "${runner[@]}" "$generated" footprints "$3" "$4" "$2.so" "$build/bin/yoke" ${spoil:+"$spoil"}
        return
        ;;
    tight) nodes=(-n 3 --memory-limit 500K) ways+=(tight) ;;
    esac
    runner+=(env LD_PRELOAD="$quarantine ${LD_PRELOAD-}")
    [[ $1 == whole ]] ||
        runner+=("$build/bin/yoke" run "${nodes[@]}" --span=always --stats "$2.$1.json" --)
    "${runner[@]}" "$generated" bytes "$3" "$4" "$2.so" "${ways[@]}"
}

# Adds what --stats says to a check's counts.
count_divided() {
    tr -d '",' <"$1" | awk '
        $1 == "split_launches:" { launches += $2; kernels += $2 > 0 }
        END { print "counts: divided-kernels", kernels + 0, "divided-launches", launches + 0 }'
}

# run_batch FIRST COUNT
run_batch() {
    local stem=$results/$1 check status
    export POCL_CACHE_DIR=$scratch/cache$1/pocl XDG_CACHE_HOME=$scratch/cache$1
    mkdir -p "$POCL_CACHE_DIR"
    "$generated" source "$1" "$2" >"$stem.cl"
    build_for_host "$stem" || touch "$stem.failed"
    for check in "${checks[@]}"; do
        status=0
        run_check "$check" "$stem" "$1" "$2" >"$stem.$check.log" 2>&1 </dev/null || status=$?
        [[ ! -s $stem.$check.json ]] || count_divided "$stem.$check.json" >>"$stem.$check.log"
        ((status != 0)) || continue
        touch "$stem.failed"
        flock "$scratch" sed -e "1i Check '$check' ended with status $status for --first $1 --count $2:" \
            -e '/^counts:\|^left out:\|^yoke: kernel .* no member/d' "$stem.$check.log"
        [[ -s $stem.$check.log ]] || echo "Check '$check' ended silently with status $status for --first $1 --count $2"
    done
    rm -rf "$XDG_CACHE_HOME" "$stem.so"
    touch "$stem.done"
}

batches=0
for ((start = first; start < first + count; start += batch)); do
    ((batches++ < jobs)) || wait -n || true
    run_batch "$start" $((first + count - start < batch ? first + count - start : batch)) &
done
wait

for check; do
    cat "$results"/*."$check".log | awk -v check="$check" '
        $1 == "counts:" { for (i = 2; i < NF; i += 2) { if (!($i in sum)) names[n++] = $i; sum[$i] += $(i + 1) } }
        END { printf "%s:", check; for (i = 0; i < n; i++) printf " %s %.0f", names[i], sum[names[i]]; print "" }'
done | tee "$scratch/summary"
[[ -z $keep ]] || cp -rT "$results" "$keep"
failed=$((batches - $(find "$results" -name '*.done' | wc -l) + $(find "$results" -name '*.failed' | wc -l)))
echo "$failed of $batches programs failed, in $SECONDS s."
if grep -v '^1:' "$scratch/summary" | grep -q 'divided-launches 0$'; then
    echo "A check divided nothing, and so shows nothing; --keep has the reasons in its --stats."
    exit 1
fi
((failed == 0))
