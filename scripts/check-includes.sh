#!/usr/bin/env bash
# Usage: check-includes.sh ROOT
# Checks that includes point one way, that the pure layers stay pure, and that the programs outside
# src/ use only the public headers.
set -euo pipefail
cd "$1"

# What each layer may include besides itself. A new folder of src/ needs a line here.
declare -A below=(
    [base]=""
    [model]="base"
    [partition]="base"
    [footprint]="model base"
    [kernel]="footprint model base"
    [plan]="partition model base"
    [divide]="plan footprint partition model base"
    [accord]="plan model base"
    [engine]="model base"
    [wire]="model base"
    [study]="footprint wire model base"
    [analyser]="study kernel footprint client node model base"
    [synth]="study kernel footprint model base"
    [synthesiser]="synth analyser study kernel model base"
    [tune]="footprint model base"
    [tuner]="tune study footprint model base"
    [net]="model base"
    [device]="model base"
    [exchange]="engine wire net model base"
    [node]="exchange engine wire net device model base"
    [rank]="node net model base"
    [client]="study tune accord divide footprint plan exchange engine wire net model base"
    [balancer]="partition base"
    [icd]="client accord footprint balancer model base"
    [ext]="balancer"
    [mirror]="base"
    [front]="partition base"
    [cli]="study tune client footprint node wire net model base"
)
pure_layers="model partition footprint plan divide accord engine wire"
# A list of what is allowed, because there is no end to the headers that do I/O.
pure_headers="assert.h endian.h inttypes.h limits.h stdalign.h stdarg.h stdbool.h stddef.h stdint.h
              stdlib.h string.h"
faults=0

fault() {
    echo "$*" >&2
    faults=$((faults + 1))
}

is_among() {
    [[ " ${2//$'\n'/ } " == *" $1 "* ]]
}

includes_of() {
    sed -nE 's/^[[:space:]]*#[[:space:]]*include[[:space:]]*["<]([^">]+)[">].*/\1/p' "$1"
}

# A header of base is as pure as what it includes. The other layers in reach are checked themselves.
is_pure() {
    local inner
    if [[ $1 == base/* && -f src/$1 ]]; then
        for inner in $(includes_of "src/$1"); do
            is_pure "$inner" || return 1
        done
    else
        [[ -f src/$1 || $1 == CL/* ]] || is_among "$1" "$pure_headers"
    fi
}

check_layer_include() {
    local file=$1 layer=$2 header=$3
    if [[ $header == *../* ]]; then
        fault "$file: name $header from src/, without .."
    elif [[ -f src/$header ]] && ! is_among "${header%%/*}" "$layer ${below[$layer]}"; then
        fault "$file: $layer may not include $header"
    elif is_among "$layer" "$pure_layers" && [[ ! -f ${file%/*}/$header ]] && ! is_pure "$header"; then
        fault "$file: $layer is pure, and $header may bring I/O, threads or a clock"
    fi
}

while read -r file; do
    layer=$(cut -d/ -f2 <<<"$file")
    if [[ ! -v below[$layer] ]]; then
        fault "$file: $layer is not among the layers that $0 knows"
        continue
    fi
    for header in $(includes_of "$file"); do
        check_layer_include "$file" "$layer" "$header"
    done
done < <(find src -name '*.[ch]')

while read -r file; do
    for header in $(includes_of "$file"); do
        if [[ -f src/$header || $header == *../* ]]; then
            fault "$file: $header is not a public header"
        fi
    done
done < <(find include apps examples bench -name '*.[ch]')

((faults == 0))
