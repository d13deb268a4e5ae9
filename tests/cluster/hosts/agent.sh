#!/usr/bin/env bash
# Usage: agent [-l USER] [USER@]HOST WORD...
# Stands in for ssh. The command is started by agent_server.sh, so that it is no descendant of the
# caller, and all that it can notice of the caller's death is that its pipes close.
# shellcheck source-path=SCRIPTDIR source=common.sh
source /run/hosts/common.sh

while [[ ${1-} == -* ]]; do
    [[ $1 != -l ]] || shift
    shift
done
name=${1#*@}
shift
[[ ${1-} != -l ]] || shift 2

host=''
while read -r address full short; do
    case ${name,,} in "$address" | "$full" | "$short") host=${short:-$HOSTNAME} ;; esac
done </etc/hosts
if [[ -z $host ]]; then
    echo "agent: cannot resolve the host name $name" >&2
    exit 255
fi

session=$(mktemp -d "$state/sessions/XXXXXX")
mkfifo "$session"/{in,out,err,status}
printf '%s' "$*" >"$session/command"
echo "$host $session" >"$state/requests"
# In the order in which the server opens them, since each side waits for the other.
exec 3<"$session/status" 4>"$session/in" 5<"$session/out" 6<"$session/err"

relay=(setpriv --pdeathsig KILL cat)
"${relay[@]}" <&0 >&4 2>/dev/null &
exec 4>&-
"${relay[@]}" <&5 &
output=$!
"${relay[@]}" <&6 >&2 &
errors=$!
exec 5<&- 6<&-

read -r status <&3 || status=255
wait "$output" "$errors" || true
exit "$status"
