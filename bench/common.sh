# shellcheck shell=bash
# What the benchmark scripts share.

# quit MESSAGE [STATUS]
quit() {
    echo "${0##*/}: $1" >&2
    exit "${2-2}"
}

# The cores that this process may use, one on a line.
allowed_cores() {
    sed -n 's/^Cpus_allowed_list:\s*//p' /proc/self/status | tr , '\n' |
        awk -F- '{ for (core = $1; core <= $NF; core++) print core }'
}

# Of the numbers on standard input.
median_of_lines() {
    sort -g | awk '{ all[NR] = $1 } END { printf "%.9g\n", (all[int((NR + 1) / 2)] + all[int(NR / 2) + 1]) / 2 }'
}
