# shellcheck shell=bash
# Bash completion for yoke. Commands, flags and values are read from --help, so that they are
# always those of the installed program.

# Usage: _yoke_offer WORD COMPGEN-OPTION...
_yoke_offer() {
    mapfile -t COMPREPLY < <(compgen "${@:2}" -- "$1")
}

# Readline's own completion of names knows best how to quote them.
_yoke_offer_files() {
    compopt -o default 2>/dev/null
    COMPREPLY=()
}

# Usage: _yoke_offer_value WORD SHAPE, where the shape is as --help shows it: FILE, or all|cpu|gpu.
_yoke_offer_value() {
    local earlier=${1%"${1##*,}"}
    case $2 in
    FILE* | FOLDER) _yoke_offer_files ;;
    HOST*) _yoke_offer "${1##*,}" -A hostname -P "$earlier" ;;
    [[:upper:]]*'|'*) _yoke_offer "$1" -W "${2#*|}" ;; # SIZE|off
    *'|'*) _yoke_offer "${1##*,}" -W "${2//|/ }" -P "$earlier" ;;
    esac
}

# Usage: _yoke_offer_program PLACE, of the program's name among the words.
_yoke_offer_program() {
    if declare -F _command_offset >/dev/null; then
        # From the package bash-completion: goes on with the program's own completion.
        _command_offset "$1"
    elif (($1 == COMP_CWORD)) && [[ ${COMP_WORDS[$1]} != */* ]]; then
        _yoke_offer "${COMP_WORDS[$1]}" -c
    else
        _yoke_offer_files
    fi
}

# Prints the place of the first word that is neither an option nor a part of one. Bash makes words
# of their own of = and :, as in --nodes=a:7655. Reads the caller's `shapes`.
_yoke_first_operand() {
    local place word previous
    for ((place = 2; place <= COMP_CWORD; place++)); do
        word=${COMP_WORDS[place]} previous=${COMP_WORDS[place - 1]}
        if [[ $previous == -- ]]; then
            break
        elif [[ $word != [-=:]* && $previous != [=:]* && ! ${shapes[${previous:-none}]-} ]]; then
            break
        fi
    done
    echo "$place"
}

_yoke() {
    local yoke=${1/#\~\//$HOME/} word=${COMP_WORDS[COMP_CWORD]} flag shape help operand
    local -A shapes=([--help]="" [--version]="")
    COMPREPLY=()

    if ((COMP_CWORD == 1)); then
        help=$("$yoke" --help 2>/dev/null | sed -nE 's/^  ([a-z]+) .*/\1/p')
        [[ $word != -* ]] || help=${!shapes[*]}
        _yoke_offer "$word" -W "$help"
        return
    fi

    help=$("$yoke" "${COMP_WORDS[1]}" --help 2>/dev/null) || return
    while read -r flag shape; do
        shapes[$flag]=$shape
    done < <(sed -nE 's/^  (-[-a-zDI]+)( [^ ([][^ ]*)?.*/\1\2/p' <<<"$help")

    operand=$(_yoke_first_operand)
    if ((operand <= COMP_CWORD)); then
        case ${help%%$'\n'*} in
        *PROGRAM*) _yoke_offer_program "$operand" ;;
        *FILE*) _yoke_offer_files ;;
        *) _yoke_offer "$word" -W "${!shapes[*]}" ;;
        esac
        return
    fi

    flag=${COMP_WORDS[COMP_CWORD - 1]}
    [[ $flag != = ]] || flag=${COMP_WORDS[COMP_CWORD - 2]}
    shape=${shapes[${flag:-none}]-}
    if [[ $shape ]]; then
        _yoke_offer_value "${word#=}" "$shape"
    elif [[ $word == -* ]]; then
        _yoke_offer "$word" -W "${!shapes[*]}"
    fi
}

complete -F _yoke yoke
