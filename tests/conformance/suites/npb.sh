# shellcheck shell=bash disable=SC2154
# SNU NPB's multi-device programs, class S, on two devices. Each verifies its own result.

list_cases() {
    printf '%s\n' ep cg mg ft
}

run_case() {
    [[ $side != native ]] || export POCL_DEVICES="pthread pthread"
    # The kernels, and the headers that they include, are read from the working folder.
    cp "$npb/${1^^}"/*.{cl,h} .
    launch "$npb/bin/$1.S.x"
}

judge() {
    if (($1 == 0)) && grep -aqE 'Verification += +SUCCESSFUL'; then
        echo pass
    else
        echo fail
    fi
}
