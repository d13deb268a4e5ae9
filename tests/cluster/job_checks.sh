# shellcheck shell=bash
# Sourced by the tests of MPI jobs, with the build folder as $1.
# shellcheck source-path=SCRIPTDIR source=cli_checks.sh
source "$(dirname "${BASH_SOURCE[0]}")/cli_checks.sh" "$1"

[[ -x $build/libexec/yoke/yoke-rank ]] || skip "Yoke was built without MPI"

# start_job OPTION... PROGRAM...: in a new session. Sets `run` once the program has printed "ready".
# shellcheck disable=SC2034
start_job() {
    rm -f run.out
    setsid env --default-signal yoke run "$@" >run.out 2>run.err &
    run=$!
    eventually grep -q ready run.out
}

# Prints the ports on which the processes listen, over TCP or UDP.
ports_of() {
    local process socket
    for process; do
        for socket in $(readlink "/proc/$process/fd/"* | sed -n 's/^socket:\[\(.*\)\]/\1/p'); do
            awk -v inode="$socket" '$10 == inode && ($4 == "0A" || $4 == "07") { print $2 }' \
                "/proc/$process/net/"{tcp,udp}*
        done
    done
}

# Whether the job's one line blames the loss of a node.
tells_of_loss() {
    [[ $(grep -c '^yoke: the job has lost a node' "$1") == 1 ]]
}

# names_silent PATTERN: the job of start_job ends, and its one line about a loss names these.
names_silent() {
    ends_with 69 "$run"
    tells_of_loss run.err || fail "the loss is not told once"
    grep -Eq "^yoke: the job has lost a node, and is ended: $1 within [0-9.]+ s; " run.err ||
        fail "the line does not say '$1'"
}

# The job of start_job has run until now, with nothing to say.
is_unharmed() {
    kill "$run" || fail "the job has ended"
    ends_with 143 "$run"
    equal "$(<run.err)" ''
}

# As run_tests, for tests that mostly sleep. Each has a folder of its own.
run_tests_at_once() {
    local name status=0
    local -A processes
    for name in $(compgen -A function test_); do
        mkdir "$name"
        (
            scratch=$PWD/$name
            cd "$scratch"
            TMPDIR=$(mktemp -d)
            trap clean_up EXIT
            "$name"
        ) >"$name.log" 2>&1 &
        processes[$name]=$!
    done
    for name in "${!processes[@]}"; do
        echo "${name#test_}" | tr _ ' '
        wait "${processes[$name]}" || status=1
        cat "$name.log"
    done
    return $status
}

# These two are for use within hosts/with_hosts.sh, where no process but the cluster's can be seen.
cluster_is_idle() {
    ps -eo stat,comm | awk '$1 !~ /^Z/ && $2 ~ /^(yoke|mpirun|orted|srun|job_client)/ { left = 1 }
                            END { exit left }'
}

# on_host HOST NAME
on_host() {
    comm -12 <(processes_on "$1" | sort) <(pgrep -x "$2" | sort)
}
