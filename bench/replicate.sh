#!/usr/bin/env bash
set -euo pipefail
usage="Usage: replicate.sh [options] BUILD [PART...]
Measures --replicate beside the central mode, with yoke-bench-replicate on null devices and attached
buffers. The parts are these, and by default all:

  messages  control messages at the busiest process, on 2, 4, ... 64 nodes of this machine
  rate      launches a second on nodes of one core
  dry       dry runs of a halo exchange as one node of 64, 1,024 and 4,096

  --nodes N     those of 'rate' (default 12, or all cores but one), and the most in 'messages'
  --runs R      times are medians of so many (default 3); messages are counted once
  --plot FILE   draw the dry runs there, as SVG
  --quick       few nodes and steps, and one run"

# shellcheck source-path=SCRIPTDIR source=common.sh
source "$(dirname "$0")/common.sh"

nodes='' runs='' plot=''
read_options 'nodes runs' plot "$@"
set -- "${operands[@]}"
program=${1-}/libexec/yoke-bench-replicate
[[ -x $program ]] || quit "no build folder with yoke-bench-replicate is given; see --help"
yoke=("$1/bin/yoke" run)
shift
(($# > 0)) || set -- messages rate dry

mapfile -t cores < <(allowed_cores)
rate_nodes=${nodes:-$((${#cores[@]} > 12 ? 12 : ${#cores[@]} - 1))}
for part; do
    [[ $part =~ ^(messages|rate|dry)$ ]] || quit "no part is called '$part'; see --help"
    [[ $part != rate ]] || ((rate_nodes > 0 && rate_nodes < ${#cores[@]})) ||
        quit "'rate' needs a core for each node and one for the host, and there are ${#cores[@]}; lower --nodes, or leave it out"
done
[[ -z $plot || " $* " == *" dry "* ]] || quit "--plot draws the part 'dry'; add that"

# A dry run takes about dry_steps steps of one device, whatever its size.
most_nodes=${nodes:-64} message_steps=2000 rate_steps=200000 dry_sizes=(64 1024 4096) dry_steps=819200
if $quick; then
    most_nodes=${nodes:-4} message_steps=200 rate_steps=2000 dry_sizes=(16 64) dry_steps=2560 runs=${runs:-1}
fi
runs=${runs:-3}

folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT

# measure FILE CASE STEPS OPTION...: adds a run's line to the file. The options end with --, or with
# a command behind that.
measure() {
    timeout 300 "${yoke[@]}" "${@:4}" "$program" "$2" --steps "$3" --attach >>"$folder/$1" ||
        quit "'$2' failed with status $? under yoke run ${*:4}" 1
}

# median FILE WORD: of the figures that follow the word.
median() {
    awk -v word="$2" '{ for (i = 1; i < NF; i += 2) if ($i == word) print $(i + 1) }' "$folder/$1" |
        median_of_lines
}

# count_messages NODES OPTION...: prints those of the host and of the busiest node. A null device
# has no result to check, so this checks that each node ran its launches.
count_messages() {
    measure counted launches "$message_steps" -n "$1" --devices null --stats "$folder/stats" "${@:2}" --
    tr -d '",:' <"$folder/stats" | awk -v nodes="$1" -v launches=$((message_steps * 11 / 10)) '
        $1 == "kernels" { exit }
        $1 == "host_control_messages" { host = $2 }
        $1 == "control_messages" && $2 > most { most = $2 }
        $1 == "launches" { complete += $2 == launches }
        END { printf "%.0f %.0f\n", host, most; exit complete != nodes || most == 0 }' ||
        quit "with -n $1 ${*:2}, --stats lacks some launches or all control messages" 1
}

messages() {
    local count central replicated
    echo "Control messages, sent plus received, in a whole run with $((message_steps * 11 / 10)) launches for each node."
    printf '%5s %14s %22s %25s\n' nodes 'central: host' 'central: busiest node' 'replicated: busiest node'
    for ((count = 2; count <= most_nodes; count *= 2)); do
        central=$(count_messages "$count" --transport shm)
        replicated=$(count_messages "$count" --replicate)
        echo "$count $central $replicated" | awk '{ printf "%5d %14d %22d %25d\n", $1, $2, $3, ($4 > $5 ? $4 : $5) }'
    done
}

rate() {
    local run ones spare
    ones=$(printf '1,%.0s' "${cores[@]:0:rate_nodes}") spare=$(tr ' ' , <<<"${cores[*]:rate_nodes}")
    for ((run = 0; run < runs; run++)); do
        measure central launches "$rate_steps" --cores "${ones%,}" --devices null --transport shm -- taskset -c "$spare"
        measure replicated launches "$rate_steps" --cores "${ones%,}" --devices null --replicate --
    done
    echo "Launches a second on $rate_nodes nodes of one core, with $rate_steps for each. The central host uses"
    echo "shared memory, and has the other $((${#cores[@]} - rate_nodes)) of the machine's cores to itself."
    printf '%10s %11s %6s\n' central replicated ratio
    echo "$(median central launches-a-second) $(median replicated launches-a-second)" |
        awk '{ printf "%10.0f %11.0f %6.2f\n", $1, $2, $2 / $1 }'
}

dry() {
    local size run word heads
    : >"$folder/table"
    for size in "${dry_sizes[@]}"; do
        for ((run = 0; run < runs; run++)); do
            measure "dry-$size" costs $((dry_steps / size / 20 * 20)) --dry-run "$size" --
        done
        for word in devices local remote peak-kib local-launch remote-launch local-copy remote-copy step-us; do
            median "dry-$size" "$word"
        done | xargs >>"$folder/table"
    done
    echo "Dry runs of a halo exchange: nanoseconds for a command, with its share of the wait at the end,"
    echo "and for a launch with its clFlush and clReleaseEvent. Memory is the program's peak."
    printf '%5s %-22s %-22s %s\n' '' '  all commands' '  launches' '  copies'
    heads=$(printf ' %7s %7s %6s' local remote ratio)
    printf '%5s%s %9s %8s %10s\n' nodes "$heads$heads$heads" 'step, us' MiB 'KiB a node'
    awk 'function pair(near, far) { printf " %7.0f %7.1f %6.3f", near, far, far / near }
         { printf "%5d", $1; pair($2, $3); pair($5, $6); pair($7, $8)
           printf " %9.1f %8.1f %10.1f\n", $9, $4 / 1024, $4 / $1 }' "$folder/table"
    [[ -z $plot ]] || awk -f "$(dirname "$0")/replicate_plot.awk" "$folder/table" >"$plot"
}

for part; do
    case $part in
    messages) messages ;;
    rate) rate ;;
    dry) dry ;;
    esac
    echo
done
