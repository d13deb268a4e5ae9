#!/usr/bin/env bash
# What sshd is to ssh, for agent.sh. One serves all the hosts, and is itself on none.
# shellcheck source-path=SCRIPTDIR source=common.sh
source /run/hosts/common.sh

# serve HOST SESSION
serve() {
    local status=0
    exec 3>"$2/status"
    (
        exec <"$2/in" >"$2/out" 2>"$2/err" 3>&-
        exec on "$1" setsid env --ignore-environment --default-signal "${login_environment[@]}" \
            "HOME=$HOME" USER=root LOGNAME=root SHELL=/bin/bash bash -c "$(<"$2/command")"
    ) || status=$?
    rm -r "$2"
    echo "$status" >&3
}

cd "$HOME" || cd /
# Open for writing too, so that it does not end with each caller.
while read -r host session; do
    serve "$host" "$session" &
done <>"$state/requests"
