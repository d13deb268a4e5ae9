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

# read_options 'COUNT...' 'TEXT...' ARGUMENT...: gives the variable of each option's name its value,
# and the array 'operands' what follows the options. --quick sets 'quick', and --help prints 'usage'.
# shellcheck disable=SC2034,SC2154
read_options() {
    local count_names=" $1 " text_names=" $2 "
    shift 2
    quick=false
    while [[ ${1-} == -* ]]; do
        if [[ $1 == --help ]]; then
            exec echo "$usage"
        elif [[ $1 == --quick ]]; then
            quick=true
            shift
            continue
        elif [[ $count_names == *" ${1#--} "* ]]; then
            [[ ${2-} =~ ^[1-9][0-9]{0,8}$ ]] || quit "$1 cannot be '${2-}'; give a whole number from 1"
        elif [[ $text_names != *" ${1#--} "* ]]; then
            quit "unknown option $1; see --help"
        fi
        (($# > 1)) || quit "$1 needs a value; see --help"
        printf -v "${1#--}" %s "$2"
        shift 2
    done
    operands=("$@")
}
