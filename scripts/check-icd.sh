#!/usr/bin/env bash
# Usage: check-icd.sh LIBRARY
# The ICD lives in other people's programs, so it must bring no stray symbol or library into them.
set -euo pipefail
export LC_ALL=C

library=$1
entry_points="clGetExtensionFunctionAddress clGetPlatformInfo clIcdGetPlatformIDsKHR"
status=0

exported=$(nm -D --defined-only --without-symbol-versions "$library" |
    awk '$2 != "A" { print $3 }' | sort | xargs)
if [[ $exported != "$entry_points" ]]; then
    echo "$library must export exactly $entry_points, but exports: $exported" >&2
    status=1
fi

needed=$(readelf -d "$library" | sed -nE 's/.*\(NEEDED\).*\[(.*)\]/\1/p')
for name in $needed; do
    case $name in
    libc.so.* | ld-linux*.so.* | libssl.so.* | libcrypto.so.*) ;;
    *)
        echo "$library may link only libc and OpenSSL, but links $name" >&2
        status=1
        ;;
    esac
done
exit "$status"
