#!/usr/bin/env bash
# Usage: build.sh FOLDER TARGET [CMAKE-OPTION...]
# Configures every time, so that a package installed since the last build is found.
set -euo pipefail

folder=$1 target=$2
shift 2
cmake -S "$(dirname "$0")/.." -B "$folder" -G Ninja "$@"
cmake --build "$folder" --target "$target"
