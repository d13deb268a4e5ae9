#!/usr/bin/env bash
# The config file and hostfiles, as the command and the OpenCL library read them.
# shellcheck source-path=SCRIPTDIR source=cli_checks.sh
source "$(dirname "$0")/cli_checks.sh" "$1"

unset YOKE_CONFIG XDG_CONFIG_HOME
export HOME=$scratch/home
folder=$HOME/.config/yoke
mkdir -p "$folder" vendors
echo "$build/lib/libyoke.so" >vendors/yoke.icd
installed=(env -u OCL_ICD_FILENAMES "OCL_ICD_VENDORS=$scratch/vendors/")
yoke keygen "$folder/cluster.key"

# One file for the node and its clients, as an editor on Windows would save it.
write_cluster() {
    {
        printf '\xef\xbb\xbf'
        printf '%s\r\n' '# the cluster' 'version = 1' '' "Nodes = $1, $1 # twice" \
            'listen = 127.0.0.1:0' 'key = "cluster.key"' 'transport=TLS' 'devices = cpu,all'
    } >"$folder/config"
}

test_one_file_serves_a_node_a_run_and_a_program_alone() {
    write_cluster 127.0.0.1:1
    serve standing
    write_cluster "$address"
    prints "$address,$address"$'\ntls' yoke run printenv YOKE_NODES YOKE_TRANSPORT
    exits 0 "${installed[@]}" yoke print-devices
    equal "$(grep -c " $address " out)" 2

    exits 0 yoke run yoke devices
    equal "$(grep -c " $address " out)" 2
    kill "$node"
    ends_with 0 "$node"
}

test_local_nodes_ignore_the_file_of_a_cluster() {
    local show=(sh -c 'env | grep -E "^YOKE_(TRANSPORT|KEY|DEVICES)=" | sort')
    write_cluster 127.0.0.1:1
    prints "$(yoke run --config /dev/null -n 2 "${show[@]}")" yoke run -n 2 "${show[@]}"
}

test_only_the_outer_run_acts_on_the_file() {
    printf 'node-count = 2\nstats = run.json\n' >"$folder/config"
    prints '' yoke run sh -c "rm '$folder/run.json' && yoke run -n 1 true"
    [[ ! -e $folder/run.json ]] || fail "the nested run wrote statistics"
    exits 0 yoke run sh -c "echo nonsense >'$folder/config' && yoke print-devices"
    equal "$(<err)" ""
}

test_a_bad_file_is_named_with_its_line_and_does_not_end_a_program() {
    printf '# first\r\n\r\nnodez = a:1\r\n' >"$folder/config"
    refuses 2 "yoke/config:3: unknown key 'nodez'" yoke run true
    refuses 2 "yoke/config:3: unknown key 'nodez'" yoke serve
    exits 0 "${installed[@]}" clinfo -l
    grep -q "^yoke: .*config:3: unknown key" err || fail "the library did not name the line"
    exits 0 yoke run --help
    prints '' yoke keygen other.key
    refuses 2 'config file missing: No such file' yoke run --config missing true
}

test_a_node_of_the_file_that_cannot_be_reached_is_named_with_its_line() {
    printf 'key = %s\n\nnodes = 127.0.0.1:1\n' "$PWD/own.key" >"$folder/config"
    yoke keygen own.key
    refuses 1 'yoke/config:3: node 127.0.0.1:1 refused' yoke run true
    exits 1 "${installed[@]}" yoke print-devices
    grep -q 'yoke/config:3: node 127.0.0.1:1 refused' err || fail "the library names no line"
}

test_files_may_be_pipes() {
    prints cpu yoke run --config <(echo 'devices = cpu') printenv YOKE_DEVICES
    export YOKE_CONFIG=/dev/null
    refuses 2 "/dev/fd/[0-9]+:2: 'b;c' is not a host" yoke run --hostfile <(printf 'a\nb;c\n') true
    refuses 2 'too large for a hostfile' yoke run --hostfile <(yes localhost) true
    unset YOKE_CONFIG
}

run_tests
