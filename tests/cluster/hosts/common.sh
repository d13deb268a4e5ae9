# shellcheck shell=bash
# Sourced by the scripts that run inside the cluster.
set -euo pipefail

# On a file system of the cluster's own. In it:
#   holders/HOST   the id of the process that keeps that host's namespaces alive
#   daemons        the ids of all that the cluster itself runs on its hosts
#   logs/          what those wrote
state=/run/hosts

# What a login starts with. Two clusters have the same host names and process ids, so in a common
# /tmp Open MPI would give both the same session folder.
# shellcheck disable=SC2034
login_environment=("PATH=$state/bin:/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin"
    "TMPDIR=$state/tmp")

# holder_of HOST: sets `holder`.
# shellcheck disable=SC2034
holder_of() {
    if [[ ! -f $state/holders/$1 ]]; then
        echo "${0##*/}: no host is called '$1'" >&2
        exit 255
    fi
    read -r holder <"$state/holders/$1"
}
