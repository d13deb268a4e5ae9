# shellcheck shell=bash
# Sourced by the tests of how copies are started and joined, with the build folder as $1. Their yoke
# preloads a library that does nothing, so that each copy can act and write on its own.
# shellcheck source-path=SCRIPTDIR source=job_checks.sh
source "$(dirname "${BASH_SOURCE[0]}")/job_checks.sh" "$1"

prefix=$(pwd -P)/prefix
mirror=$prefix/lib/yoke/libyoke-mirror.so
mkdir -p "$prefix/bin" "$prefix/lib/yoke"
cp "$build/bin/yoke" "$prefix/bin"
ln -s "$build/libexec" "$prefix"
ln -s "$build/lib/libyoke.so" "$prefix/lib"
ln -s "$build/tests/libidle_mirror.so" "$mirror"
PATH=$prefix/bin:$PATH

# To begin a copy's script with: sets `copy` to its number.
# shellcheck disable=SC2016,SC2034
numbered='copy=${YOKE_COPY%%,*};'

# The script of copies that each leave a process in a session of its own, and list all in `pids.N`.
# shellcheck disable=SC2016,SC2034
lingering=$numbered' setsid sleep 100 & echo $$ $! >new.$copy; mv new.$copy pids.$copy;'

# has_started COUNT: so many lingering copies have listed their processes.
has_started() {
    [[ $(cat pids.* | wc -l) == "$1" ]]
}

copies_have_ended() {
    # shellcheck disable=SC2046
    has_ended $(cat pids.*)
}
