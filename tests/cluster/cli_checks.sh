# shellcheck shell=bash
# Sourced by the tests of the `yoke` command, with the build folder as $1. Moves into a scratch
# folder, in which `out` and `err` hold the output of the latest command.
set -euo pipefail

build=$(realpath "$1")
PATH=$build/bin:$build/tests:$PATH
unset "${!YOKE_@}" "${!SLURM_@}" POCL_MAX_PTHREAD_COUNT
export YOKE_CONFIG=/dev/null
ulimit -c 0
scratch=$(mktemp -d)
cd "$scratch"
mkdir tmp
export TMPDIR=$scratch/tmp

clean_up() {
    local job
    for job in $(jobs -p); do
        kill -KILL "$job" 2>/dev/null || true
    done
    rm -rf "$scratch"
}
trap clean_up EXIT

fail() {
    echo "FAILED: $*" >&2
    tail -n 20 ./*out ./*err >&2 || true
    exit 1
}

# skip REASON: ends the script, in words that the count of the tests takes for neither outcome.
skip() {
    printf '[ RUN      ] %s\n[  SKIPPED ] %s\n' "${0##*/}" "$1"
    exit 0
}

# Runs every function whose name begins with test_.
run_tests() {
    local name
    for name in $(compgen -A function test_); do
        echo "${name#test_}" | tr _ ' '
        "$name"
        rm -f ./*out ./*err
    done
}

# equal ACTUAL EXPECTED
equal() {
    [[ $1 == "$2" ]] || fail "got '$1' instead of '$2'"
}

# exits STATUS COMMAND...: within `seconds_allowed`, or a minute.
exits() {
    local status=0
    timeout -k 5 "${seconds_allowed:-60}" "${@:2}" >out 2>err || status=$?
    [[ $status == "$1" ]] || fail "status $status instead of $1 from: ${*:2}"
}

# prints TEXT COMMAND...: succeeds, with that output and no message.
prints() {
    exits 0 "${@:2}"
    equal "$(<out)" "$1"
    equal "$(<err)" ""
}

# refuses STATUS PATTERN COMMAND...: fails with one line, which has a cure, and no output.
refuses() {
    exits "$1" "${@:3}"
    [[ ! -s out && $(wc -l <err) == 1 && $(<err) == "yoke: "*"; "* && $(<err) =~ $2 ]] ||
        fail "no single line with '$2' and a cure from: ${*:3}"
}

eventually() {
    local deadline=$((SECONDS + 60))
    until "$@" 2>/dev/null; do
        ((SECONDS < deadline)) || fail "never true: $*"
        sleep 0.02
    done
}

# ends_with STATUS PROCESS
ends_with() {
    local status=0
    eventually has_ended "$2"
    wait "$2" 2>/dev/null || status=$?
    equal "$status" "$1"
}

has_ended() {
    local process
    for process; do
        if grep -qs '^State:.[^Z]' "/proc/$process/status"; then
            return 1
        fi
    done
}

children_of() {
    { grep -ls "^PPid:.$1\$" /proc/[0-9]*/status || true; } | cut -d/ -f3 | sort -n
}

descendants_of() {
    local child
    for child in $(children_of "$1"); do
        echo "$child"
        descendants_of "$child"
    done
}

# named NAME ANCESTOR: the descendants that have that name.
named() {
    local process
    for process in $(descendants_of "$2"); do
        if grep -qsx "$1" "/proc/$process/comm"; then
            echo "$process"
        fi
    done
}

has_no_temporary_files() {
    [[ -z $(ls -A "$TMPDIR") ]]
}

# serve NAME OPTIONS...: starts a standing node, and sets `node` to its process and `address`.
# It listens at `listen`, or else on a free port.
# shellcheck disable=SC2034
serve() {
    yoke serve --listen "${listen:-127.0.0.1:0}" "${@:2}" >"$1.out" 2>"$1.err" &
    node=$!
    eventually grep -q 'listening on' "$1.err"
    address=$(sed -n 's/^yoke: listening on //p' "$1.err")
}
