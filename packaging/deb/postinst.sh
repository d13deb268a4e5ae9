#!/bin/sh
# Makes the service's user. The service is neither enabled nor started, and no key is made: a
# cluster has one key for all of its machines.
set -e

[ "$1" = configure ] || exit 0

# An upgrade keeps whatever the administrator has made of the user's groups.
if ! getent passwd _yoke >/dev/null; then
    adduser --quiet --system --group --no-create-home --home /nonexistent _yoke
    for group in video render; do
        if getent group "$group" >/dev/null; then
            adduser --quiet _yoke "$group"
        fi
    done
fi

if [ -d /run/systemd/system ]; then
    systemctl daemon-reload || true
fi
