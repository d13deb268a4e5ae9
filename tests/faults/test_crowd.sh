#!/usr/bin/env bash
exec "$(dirname "$0")/crowd.sh" --nodes 1 --seconds 1 "$1"
