#!/usr/bin/env bash
exec "$(dirname "$0")/churn.sh" --clients 8 "$1"
