#!/usr/bin/env bash
# Usage: generate.sh TEMPLATE PAGE VERSION PROGRAM
# Writes a man page whose lists come from the program's --help, so that they cannot fall behind it.
# In the template, a line that is only @HELP@, @SYNOPSIS@, @COMMANDS@ or @KEYS@ stands for a list.
set -euo pipefail

template=$1 page=$2 version=$3 program=$4
date=$(date -u +%F -d "@${SOURCE_DATE_EPOCH:-$EPOCHSECONDS}")

as_roff() {
    awk -v list="$1" -f "$(dirname "$0")/lists.awk"
}

help_of_every_command() {
    local commands command
    commands=$("$program" --help | sed -nE 's/^  ([a-z]+) .*/\1/p')
    for command in $commands; do
        "$program" "$command" --help
    done
}

while IFS= read -r line; do
    case $line in
    @HELP@) "$program" --help | as_roff help ;;
    @SYNOPSIS@) help_of_every_command | as_roff synopsis ;;
    @COMMANDS@) help_of_every_command | as_roff commands ;;
    @KEYS@) help_of_every_command | as_roff keys ;;
    .TH*) printf '%s %s "Yoke %s"\n.nh\n.ad l\n' "$line" "$date" "$version" ;;
    *) printf '%s\n' "$line" ;;
    esac
done <"$template" >"$page.new"
mv "$page.new" "$page"
