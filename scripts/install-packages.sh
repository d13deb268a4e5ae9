#!/usr/bin/env bash
# Usage: install-packages.sh PACKAGE...
# Installs those of the Debian packages that are missing. Where it cannot, it says what to install
# and lets the build go on, since the same things may be there under other names.
set -euo pipefail

[[ ${YOKE_INSTALL:-1} != 0 ]] || exit 0

if ! command -v dpkg-query >/dev/null || ! command -v apt-get >/dev/null; then
    echo "No apt here: if the build fails, install your system's versions of: $*" >&2
    exit 0
fi

missing=()
for package in "$@"; do
    states=$(dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null || true)
    grep -qx installed <<<"$states" || missing+=("$package")
done
((${#missing[@]} > 0)) || exit 0

apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=120)
if ((EUID != 0)); then
    if ! command -v sudo >/dev/null; then
        echo "Packages are missing and there is no sudo. As root: apt-get install ${missing[*]}" >&2
        exit 0
    fi
    apt=(sudo "${apt[@]}")
fi

echo "Installing missing Debian packages: ${missing[*]}"
# One broken source fails the update, while the others may still hold what is needed.
"${apt[@]}" update || true
"${apt[@]}" install -y --no-install-recommends "${missing[@]}" >/dev/null ||
    echo "That failed. If the build does too, as root: apt-get install ${missing[*]}" >&2
