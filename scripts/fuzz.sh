#!/usr/bin/env bash
# Usage: fuzz.sh FOLDER SECONDS TARGET...
# Runs fuzz targets, such as wire, node and config, side by side for that long. FOLDER is a build
# with -DYOKE_FUZZ=ON, or a copy of its tests/fuzz_* alone. Each target's inputs gather in
# FOLDER/findings/TARGET, from which the next run goes on; its log and any finding lie beside that.
set -euo pipefail

if (($# < 3)) || [[ ! $2 =~ ^[1-9][0-9]*$ ]]; then
    echo "Usage: $0 FOLDER SECONDS TARGET..." >&2
    exit 2
fi
folder=$1 seconds=$2
shift 2
for target; do
    if [[ ! -x $folder/tests/fuzz_$target ]]; then
        echo "$folder/tests/fuzz_$target is missing; check the name, or build it with make fuzz" >&2
        exit 2
    fi
done

# The sanitizers of clang 14 cannot place their shadow memory among widely randomized addresses.
launcher=()
if setarch -R true 2>/dev/null; then
    launcher=(setarch -R)
fi

declare -A processes
trap 'kill "${processes[@]}" 2>/dev/null || true' INT TERM
for target; do
    place=$folder/findings/$target
    mkdir -p "$place"
    UBSAN_OPTIONS=print_stacktrace=1 "${launcher[@]}" "$folder/tests/fuzz_$target" \
        -max_total_time="$seconds" -timeout=20 -artifact_prefix="$place-" "$place" \
        >"$place.log" 2>&1 &
    processes[$target]=$!
done

status=0
for target; do
    log=$folder/findings/$target.log
    if wait "${processes[$target]}"; then
        echo "$target: no finding; $(grep '^Done ' "$log"), $(grep DONE "$log" | grep -o 'cov: [0-9]*')"
    else
        tail -n 60 "$log"
        echo "$target: FAILED; see $log"
        status=1
    fi
done
exit "$status"
