#!/usr/bin/env bash
# Usage: slurm.sh BUILD
# Jobs under a real Slurm, whose two nodes and login host are network namespaces. Needs root.
# YOKE_TEST_PROBES is as for test_job_hosts.sh.
# shellcheck disable=SC2016  # quoted scripts are for the shell that Slurm runs
if [[ ${2-} != inside ]]; then
    exec "$(dirname "$0")/hosts/with_hosts.sh" --launcher slurm --count 2 --node-prefix node \
        bash "$0" "$1" inside "${YOKE_TEST_PROBES-}"
fi
probes=$3 slurm_config=$SLURM_CONF
# shellcheck source-path=SCRIPTDIR source=job_checks.sh
source "$(dirname "$0")/job_checks.sh" "$1"
export SLURM_CONF=$slurm_config

# submit COMMAND: as a batch job on both nodes. Sets `id`.
submit() {
    rm -f batch.out
    id=$(on login sbatch --parsable -N2 -o batch.out -e batch.err --wrap "exec $1")
}

queue_is_empty() {
    [[ -z $(squeue --noheader) ]]
}

# ends_as STATE STATUS:SIGNAL
ends_as() {
    eventually queue_is_empty
    equal "$(scontrol show job "$id" | grep -oE '\b(JobState|ExitCode)=[^ ]*' | xargs)" \
        "JobState=$1 ExitCode=$2"
    cluster_is_idle || fail "a process is left"
}

test_a_batch_job_takes_its_allocation() {
    submit 'yoke run --stats stats.json sh -c "api_transfers && api_random"'
    ends_as COMPLETED 0:0
    equal "$(jq -r '.nodes[] | .name, .launches > 0' stats.json | xargs)" 'node1 true node2 true'
}

test_the_outside_cases_pass() {
    if [[ -z $probes ]]; then
        echo "(left out: YOKE_TEST_PROBES is not set)"
        return
    fi
    cc -O2 -w "$probes/clcases.c" -o clcases -lOpenCL -pthread
    submit 'yoke run ./clcases'
    ends_as COMPLETED 0:0
    equal "$(tail -n 1 batch.out)" '13 passed, 0 failed, 0 skipped'
    echo "clcases under Slurm: all 13 pass"
}

test_an_allocation_is_taken_from_the_login_host_and_from_within_a_step() {
    exits 0 on login salloc -N2 yoke run cli_client
    equal "$(<out)" 'checked 2'
    exits 0 on login salloc -N2 srun -N1 -n1 -w node2 yoke run job_client pass 4
    exits 0 on login salloc -N1 srun yoke run cli_client
    equal "$(<out)" 'checked 1'
}

test_each_task_of_a_wide_step_and_a_run_with_n_keep_to_their_own_host() {
    exits 0 on login salloc -N2 srun yoke run cli_client
    equal "$(xargs <out)" 'checked 1 checked 1'
    exits 0 on login salloc -N2 srun -N1 -n1 yoke run -n 3 --transport mpi cli_client
    equal "$(<out)" 'checked 3'
}

test_scancel_ends_the_job_in_mid_kernel() {
    submit 'yoke run job_client endless'
    eventually grep -q ready batch.out
    equal "$(on_host alpha yoke-rank | wc -l) $(on_host beta yoke-rank | wc -l)" '1 1'
    scancel "$id"
    ends_as CANCELLED 143:0
    if tells_of_loss batch.err; then
        fail "a node is blamed"
    fi
}

test_a_crash_or_the_loss_of_a_rank_fails_the_job() {
    submit 'yoke run cli_client abort'
    ends_as FAILED 134:0
    submit 'yoke run job_client endless'
    eventually grep -q ready batch.out
    kill -KILL "$(on_host beta yoke-rank)"
    ends_as FAILED 137:0
}

test_a_suspended_job_goes_on_and_a_frozen_rank_fails_it() {
    submit 'yoke run --node-timeout 5 job_client churn'
    eventually grep -q ready batch.out
    scontrol suspend "$id"
    eventually grep -q '^State:.T' "/proc/$(pgrep -x mpirun)/status"
    sleep 6
    scontrol resume "$id"
    sleep 6
    if tells_of_loss batch.err; then
        fail "a node is blamed"
    fi
    kill -STOP "$(on_host beta yoke-rank)"
    ends_as FAILED 69:0
    grep -q 'node 1 (node2) did not answer' batch.err || fail "the node is not named"
}

run_tests
