#!/usr/bin/env bash
# Prints the project's C files, one a line, relative to its root.
set -euo pipefail
cd "$(dirname "$0")/.."

find include src apps examples bench tests -name '*.[ch]' -o -name '*.cu' -o -name '*.cpp' -o -path 'src/*.cl' -o -path 'bench/*.cl' -o -path 'apps/*.cl' | sort
