#!/usr/bin/env bash
# Usage: test_collective_losses.sh BUILD [RUNS [FIRST-SEED]]
# A worker is killed or frozen at a random moment in a loop of collectives.
runs=${2:-12} first_seed=${3:-1}
# shellcheck source-path=SCRIPTDIR source=cli_checks.sh
source "$(dirname "$0")/cli_checks.sh" "$1"

# lose_one SEED
lose_one() {
    local transports=(shm tcp tls) signal=KILL patience=60 run nodes worker
    RANDOM=$1
    if (($1 % 8 == 0)); then
        signal=STOP patience=2
    elif (($1 % 5 == 0)); then
        patience=off
    fi
    echo "seed $1: $signal over ${transports[$1 % 3]}"
    : >out
    YOKE_TEST_SEED=$1 yoke run -n 4 --devices cpu --transport "${transports[$1 % 3]}" \
        --node-timeout "$patience" collective_losses >out 2>err &
    run=$!
    eventually grep -q working out
    mapfile -t nodes < <(children_of "$(children_of "$run")")
    for worker in $(children_of "${nodes[RANDOM % 4]}"); do
        sleep "0.0$((RANDOM % 10))$((RANDOM % 10))"
        kill "-$signal" "$worker"
    done
    ends_with 0 "$run"
    equal "$(grep -c '^yoke: lost node' err)" 1
    has_ended "$worker" || fail "the worker has outlived the run"
}

test_a_node_is_lost_among_collectives() {
    local seed
    for ((seed = first_seed; seed < first_seed + runs; seed++)); do
        lose_one "$seed"
    done
}

run_tests
