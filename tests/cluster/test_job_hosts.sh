#!/usr/bin/env bash
# Jobs over three hosts, which are network namespaces with their own host names.
# YOKE_TEST_LAUNCHER=ssh reaches them through a real sshd. YOKE_TEST_PROBES may name a folder with
# clcases.c, an outside OpenCL program that is then run too.
# shellcheck disable=SC2016  # quoted scripts are for the shell that yoke runs
if [[ ${2-} != inside ]]; then
    "$(dirname "$0")/hosts/with_hosts.sh" --launcher "${YOKE_TEST_LAUNCHER:-agent}" \
        bash "$0" "$1" inside "${YOKE_TEST_PROBES-}"
    status=$?
    ((status == 77)) || exit $status
    # shellcheck source-path=SCRIPTDIR source=cli_checks.sh
    source "$(dirname "$0")/cli_checks.sh" "$1"
    skip "the hosts cannot be made"
fi
probes=$3
# shellcheck source-path=SCRIPTDIR source=job_checks.sh
source "$(dirname "$0")/job_checks.sh" "$1"

printf '%s\n' beta gamma alpha >hosts
job=(--hostfile hosts --devices cpu)

others_are_empty() {
    [[ -z $(processes_on beta)$(processes_on gamma) ]]
}

leaves_nothing() {
    "$@" others_are_empty || fail "a process is left on another host"
    "$@" cluster_is_idle || fail "a process is left"
}

test_each_host_has_one_node_in_the_order_of_the_file() {
    printf '\xef\xbb\xbf# hosts\r\n\r\nfd77::2 slots=8\r\n\talpha\tslots=2 # here\r\n' >saved
    printf 'GAMMA.cluster.test\r\nfd77::2\r\nlocalhost' >>saved
    start_job --hostfile saved --devices cpu --stats stats.json \
        sh -c 'job_client pass 1 && echo ready && exec sleep 100'
    local host
    for host in alpha beta gamma; do
        equal "$(on_host $host yoke-rank | wc -l)" 1
    done
    kill "$run"
    ends_with 143 "$run"
    equal "$(jq -r '.nodes[] | .name, .launches' stats.json | xargs)" \
        'fd77::2 1 alpha 0 GAMMA.cluster.test 0'
    equal "$(<run.err)" ''
    leaves_nothing
}

test_programs_run_right_across_the_hosts() {
    exits 0 yoke run "${job[@]}" sh -c 'api_transfers && api_random && cli_client'
    equal "$(tail -n 1 out)" 'checked 3'
    leaves_nothing
}

test_the_outside_cases_pass() {
    if [[ -z $probes ]]; then
        echo "(left out: YOKE_TEST_PROBES is not set)"
        return
    fi
    cc -O2 -w "$probes/clcases.c" -o clcases -lOpenCL -pthread
    exits 0 yoke run "${job[@]}" ./clcases
    equal "$(tail -n 1 out)" '13 passed, 0 failed, 0 skipped'
    echo "clcases over three hosts: all 13 pass"
}

test_a_launching_host_that_is_not_listed_offers_no_device() {
    printf '%s\n' gamma 10.77.0.2 >two
    exits 0 on login yoke devices --hostfile two --devices cpu
    equal "$(awk 'NR > 1 { print $2 }' out | xargs)" 'gamma 10.77.0.2'
    exits 0 on login yoke run --hostfile two --devices cpu job_client pass 4
    leaves_nothing
}

test_an_unknown_host_is_named_with_its_line() {
    printf '%s\n' beta '' '# next' nowhere >wrong
    exits 1 yoke run --hostfile wrong touch ran
    grep -q "^yoke: wrong:4: unknown host 'nowhere'; " err || fail "the line is not named"
    [[ ! -e ran ]] || fail "the program ran"
    leaves_nothing eventually
}

test_ctrl_c_or_a_crash_leaves_no_process_on_any_host() {
    start_job "${job[@]}" job_client endless
    kill -INT -- "-$run"
    ends_with 130 "$run"
    leaves_nothing
    start_job "${job[@]}" job_client churn
    kill -SEGV "$(pgrep -x job_client)"
    ends_with 139 "$run"
    leaves_nothing
}

test_the_loss_of_a_remote_rank_ends_the_job_and_names_its_host() {
    start_job "${job[@]}" job_client endless
    kill -KILL "$(on_host gamma yoke-rank)"
    ends_with 137 "$run"
    tells_of_loss run.err || fail "the loss is not named"
    grep -q gamma run.err || fail "the host is not named"
    leaves_nothing eventually
}

test_the_loss_of_a_hosts_daemon_or_of_all_that_launched_leaves_no_process() {
    start_job "${job[@]}" job_client endless
    kill -KILL "$(on_host gamma orted)"
    eventually has_ended "$run"
    if wait "$run"; then
        fail "the job succeeded"
    fi
    leaves_nothing eventually
    start_job "${job[@]}" job_client endless
    kill -KILL "$(pgrep -x mpirun)" "$(pgrep -x yoke-keeper)" "$run" 2>/dev/null || true
    eventually others_are_empty
}

run_tests
