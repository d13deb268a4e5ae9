#!/usr/bin/env bash
# The copies of a replicated program on several hosts, which are network namespaces.
# shellcheck disable=SC2016  # quoted scripts are for the shell that yoke runs
if [[ ${2-} != inside ]]; then
    "$(dirname "$0")/hosts/with_hosts.sh" bash "$0" "$1" inside
    status=$?
    ((status == 77)) || exit $status
    # shellcheck source-path=SCRIPTDIR source=cli_checks.sh
    source "$(dirname "$0")/cli_checks.sh" "$1"
    skip "the hosts cannot be made"
fi
# shellcheck source-path=SCRIPTDIR source=copy_checks.sh
source "$(dirname "$0")/copy_checks.sh" "$1"

printf '%s\n' beta alpha gamma >hosts
job=(--replicate --node-timeout off --hostfile "$PWD/hosts" --devices null)

# All hosts but gamma share what is in this folder.
apart=$PWD/apart
mkdir -p "$apart"/{tmp,work}
on gamma mount -t tmpfs apart "$apart"

# Notes what each copy finds, and then has the copies talk.
report=$numbered'echo "$(hostname) ${YOKE_COPY%,*} $(cat "$OCL_ICD_VENDORS"*)" >found.$copy
    env -u YOKE_COPY >environment.$copy; exec copy_client streams'

found() {
    equal "$(cat found.*)" "$(printf "%s $prefix/lib/libyoke.so\n" "$@")"
}

test_each_copy_is_beside_its_node_and_all_have_one_environment() {
    prints 'all is well' env TMPDIR="$apart" yoke run "${job[@]}" sh -c "$report"
    found 'beta 1,3,2' 'alpha 2,3,2' 'gamma 3,3,2'
    diff --from-file environment.2 environment.[13] || fail "the environments differ"
    equal "$(on gamma find "$apart" -name 'yoke-*')" ''
}

test_an_unlisted_host_leads_and_a_host_without_its_folder_makes_another() {
    prints 'all is well' on login env TMPDIR="$apart/tmp" yoke run "${job[@]}" sh -c "$report"
    found 'beta 1,4,4' 'alpha 2,4,4' 'gamma 3,4,4' 'login 4,4,4'
    equal "$(diff environment.4 environment.3 | sed -n 's/^> \(.*\)=.*/\1/p' | sort | xargs)" \
        'OCL_ICD_VENDORS YOKE_VENDORS'
}

test_a_host_that_lacks_the_program_or_the_folder_is_named() {
    printf '#!/bin/sh\ntouch "ran.$(hostname)"\n' >"$apart/program"
    chmod +x "$apart/program"
    refuses 127 "on node 2 \(gamma\) did not start: cannot run '.*/apart/program'" \
        yoke run "${job[@]}" "$apart/program"
    [[ ! -e ran.alpha ]] || fail "the leader ran"
    refuses 1 'on node 2 \(gamma\) did not start: cannot enter .*/apart/work' \
        env -C "$apart/work" yoke run "${job[@]}" true
}

parent_of() {
    awk '$1 == "PPid:" { print $2 }' "/proc/$1/status"
}

test_no_copy_outlives_a_killed_rank_of_another_host() {
    start_job "${job[@]}" sh -c "$lingering echo ready; wait"
    eventually has_started 3
    kill -KILL "$(parent_of "$(parent_of "$(cut -d' ' -f1 pids.3)")")"
    ends_with 137 "$run"
    tells_of_loss run.err || fail "the loss is not told once"
    eventually copies_have_ended
}

run_tests_at_once
eventually cluster_is_idle
