#!/bin/sh
set -e

if [ "$1" = purge ]; then
    rm -rf /var/cache/yoke
    rm -f /etc/systemd/system/multi-user.target.wants/yoke.service
    if getent passwd _yoke >/dev/null; then
        # A key stays, and must not pass to the next user who gets the same number.
        if [ -d /etc/yoke ]; then
            chown -hR --from=_yoke root:root /etc/yoke
        fi
        # Without adduser, which need not be installed any more, the user stays.
        deluser --quiet --system _yoke || true
    fi
fi

if [ -d /run/systemd/system ]; then
    systemctl daemon-reload || true
fi
