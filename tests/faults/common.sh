# shellcheck shell=bash
# Sourced by the scripts here, with their arguments, after they have set `usage` and the defaults of
# their options: `--some-name N` sets `some_name`, which must be listed in `options`. Goes on as
# cli_checks.sh does, and makes a key and a folder of vendors that has only Yoke.
here=$(dirname "$(realpath "${BASH_SOURCE[0]}")")

quit() {
    echo "${0##*/}: $1" >&2
    exit 2
}

while [[ ${1-} == -* ]]; do
    [[ $1 != --help ]] || exec echo "${usage-Usage: ${0##*/} BUILD}"
    [[ " ${options-} " == *" $1 "* ]] || quit "unknown option $1; see --help"
    [[ ${2-} =~ ^[1-9][0-9]{0,8}$ ]] || quit "$1 cannot be '${2-}'; give a whole number from 1"
    option=${1#--}
    printf -v "${option//-/_}" %s "$2"
    shift 2
done
(($# == 1)) || quit "no single build folder is given; see --help"
[[ -x $1/tests/steady_client ]] || quit "$1 has no tests/steady_client; run make with cmocka installed"

# shellcheck source-path=SCRIPTDIR source=../cluster/cli_checks.sh
source "$here/../cluster/cli_checks.sh" "$1"

yoke keygen key
mkdir vendors
echo "$build/lib/libyoke.so" >vendors/yoke.icd
export POCL_MAX_PTHREAD_COUNT=1 POCL_CACHE_DIR=$scratch/cache

# Fills POCL_CACHE_DIR with the workload's kernel, for all three nodes at the price of one. The
# result is kept in the build folder. If it no longer fits the driver, runs are only slower.
warm_cache() {
    local kept=$build/tests/faults-cache number
    if [[ ! $kept -nt $build/tests/steady_client ]]; then
        exits 0 yoke run --devices cpu -- steady_client 1 1 20
        rm -rf "$kept"
        cp -r "$POCL_CACHE_DIR" "$kept.$$"
        mv -T "$kept.$$" "$kept" 2>/dev/null || rm -rf "$kept.$$"
    else
        cp -r "$kept" "$POCL_CACHE_DIR"
    fi
    cp -r "$POCL_CACHE_DIR" first-cache
    for number in 2 3; do
        cp -r first-cache "$POCL_CACHE_DIR/yoke-node-$number"
    done
}

# start_nodes COUNT: sets `listeners` and, for the clients, `addresses`.
start_nodes() {
    local number
    listeners=() addresses=''
    for ((number = 1; number <= $1; number++)); do
        serve "node-$number" --key key --devices cpu
        listeners+=("$node")
        addresses+=${addresses:+,}$address
    done
}

stop_nodes() {
    local listener
    for listener in "${listeners[@]}"; do
        kill "$listener"
        ends_with 0 "$listener"
    done
}

# start_client NAME TRANSPORT COMMAND...: sets `client` to its process. Its output goes to NAME.out
# and NAME.err.
# shellcheck disable=SC2034
start_client() {
    : >"$1.out"
    OCL_ICD_VENDORS=$scratch/vendors/ YOKE_NODES=$addresses YOKE_KEY=$scratch/key \
        YOKE_TRANSPORT=$2 "${@:3}" >"$1.out" 2>"$1.err" &
    client=$!
}

# await_ready NAME PROCESS
await_ready() {
    local deadline=$((SECONDS + 150))
    until [[ $(<"$1.out") == ready* ]]; do
        if ! kill -0 "$2" 2>/dev/null || ((SECONDS > deadline)); then
            fail "$1 never got ready"
        fi
        sleep 0.01
    done
}

# ends_well NAME PROCESS: with status 0 and no message.
ends_well() {
    ends_with 0 "$2"
    equal "$(<"$1.err")" ""
}

# has_workers COUNT: on each node.
has_workers() {
    local listener
    for listener in "${listeners[@]}"; do
        [[ $(children_of "$listener" | wc -l) == "$1" ]] || return
    done
}

# usage_of PROCESS: prints the processes, threads, descriptors and resident KiB of it and all its
# descendants. Pages of files are left out, since the driver's libraries would drown the rest.
usage_of() {
    local process key value processes=0 threads=0 descriptors=() memory=0
    for process in "$1" $(descendants_of "$1"); do
        processes=$((processes + 1))
        descriptors+=("/proc/$process/fd/"*)
        while read -r key value _; do
            case $key in
            Threads:) threads=$((threads + value)) ;;
            RssAnon: | RssShmem: | VmSwap:) memory=$((memory + value)) ;;
            esac
        done < <(cat "/proc/$process/status") # `read` would seek in a file that changes
    done
    echo "$processes $threads ${#descriptors[@]} $memory"
}
