#!/bin/sh
# An upgrade leaves a running node alone, since a restart would end its clients' work.
set -e

if [ "$1" = remove ] && [ -d /run/systemd/system ]; then
    deb-systemd-invoke stop yoke.service || true
fi
