#!/usr/bin/env bash
# Usage: on HOST COMMAND...
# Becomes the command, so that the caller can signal it and wait for it.
# shellcheck source-path=SCRIPTDIR source=common.sh
source /run/hosts/common.sh

holder_of "${1-}"
exec nsenter --target "$holder" --net --mount --uts --ipc --wdns="$PWD" -- "${2:?}" "${@:3}"
