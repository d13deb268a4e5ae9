# shellcheck shell=bash disable=SC2034
# Debian's piglit: each cl-api-* and cl-custom-* program is a case.
seconds=120
programs=$(compgen -G '/usr/lib/*/piglit/bin' | head -n 1)

list_cases() {
    compgen -G "$programs/cl-*" | sed 's|.*/||' | grep -E '^cl-(api|custom)-' | sort
}

run_case() {
    launch "$programs/$1"
}

judge() {
    case $1:$(grep -a '^PIGLIT: {"result"' | tail -n 1) in
    0:*'"pass"'*) echo pass ;;
    0:*'"skip"'*) echo skip ;;
    *) echo fail ;;
    esac
}

details() {
    grep -a '^PIGLIT: {"subtest"' | grep -v '"pass"'
}
