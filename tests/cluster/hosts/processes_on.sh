#!/usr/bin/env bash
# Usage: processes_on HOST
# Prints an id a line. Zombies are on no host. A caller on that host finds itself in the list.
# shellcheck source-path=SCRIPTDIR source=common.sh
source /run/hosts/common.sh

holder_of "${1-}"
hidden=" $$ $(<"$state/daemons") "
for folder in /proc/[0-9]*; do
    if [[ $folder/ns/uts -ef /proc/$holder/ns/uts && $hidden != *" ${folder#/proc/} "* ]]; then
        echo "${folder#/proc/}"
    fi
done
