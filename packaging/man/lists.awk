# Turns --help texts into the part of a man page that the variable `list` names:
#   help       all but the usage line
#   synopsis   the usage lines alone
#   commands   a subsection for each text
#   keys       the options that a config file may set, each once

function escaped(text) {
    gsub(/\\/, "\\e", text)
    gsub(/-/, "\\-", text)
    gsub(/'/, "\\(aq", text)
    return text ~ /^\./ ? "\\&" text : text
}

# The first word is bold, and the rest, which is a value, is in italics.
function tagged(term, joint,    space) {
    space = index(term, " ")
    if (!space || term ~ /^[^ ]*,/)
        return "\\fB" escaped(term) "\\fR"
    return "\\fB" escaped(substr(term, 1, space - 1)) "\\fR" joint \
           "\\fI" escaped(substr(term, space + 1)) "\\fR"
}

function is_prose() {
    return list == "help" || list == "commands"
}

/^Usage: / {
    usage = escaped(substr($0, 8))
    if (list == "commands")
        print ".SS \"" usage "\""
    if (list == "synopsis")
        print (NR > 1 ? ".br\n" : "") usage
    begins_paragraph = 0
    has_text = 0
    next
}

/^$/ {
    begins_paragraph = has_text
    next
}

# An item: its term, and after two spaces either a description or "(VARIABLE)".
/^  [^ ]/ {
    term = substr($0, 3)
    rest = ""
    if (match(term, /  +/)) {
        rest = substr(term, RSTART + RLENGTH)
        term = substr(term, 1, RSTART - 1)
    }
    has_variable = rest ~ /^\(YOKE_[A-Z_]+\)$/
    if (is_prose())
        print ".TP\n" tagged(term, " ") (rest == "" ? "" : (has_variable ? "  " : "\n") escaped(rest))

    is_new_key = list == "keys" && has_variable && rest != "(YOKE_CONFIG)" && !seen[rest]++
    if (is_new_key) {
        key = tolower(substr(rest, 7, length(rest) - 7))
        gsub(/_/, "-", key)
        if (sub(/\[=/, " ", term))
            sub(/\]$/, "", term)
        sub(/^[^ ]*/, key, term)
        print ".TP\n" tagged(term, " = ")
    }
    next
}

/^   / {
    sub(/^ +/, "")
    if (is_prose() || is_new_key)
        print escaped($0)
    next
}

is_prose() {
    print (begins_paragraph ? ".PP\n" : "") escaped($0)
    begins_paragraph = 0
    has_text = 1
}
