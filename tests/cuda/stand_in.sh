# shellcheck shell=bash
# Sourced by the tests that need no toolkit, with the build folder as $1. Puts a copy of Yoke on the
# PATH whose CUDA runtime only says who it is, and leaves one without any in `bare`.
# shellcheck source-path=SCRIPTDIR source=../cluster/cli_checks.sh
source "$(dirname "$0")/../cluster/cli_checks.sh" "$1"

prefix=$(pwd -P)/prefix
cuda=$prefix/lib/yoke/cuda

# copy_yoke FOLDER
copy_yoke() {
    mkdir -p "$1"/{bin,lib/yoke}
    cp "$build/bin/yoke" "$1/bin"
    ln -s "$build/lib/libyoke.so" "$1/lib"
    ln -s "$build/lib/yoke/libyoke-mirror.so" "$1/lib/yoke"
    ln -s "$build/libexec" "$1"
}

# make_runtime FOLDER MAJOR OWNER
make_runtime() {
    mkdir -p "$1"
    cc -shared -fPIC -Wl,-soname,"libcudart.so.$2" -o "$1/libcudart.so.$2" -x c - \
        <<<"const char *owner(void) { return \"$3\"; }"
}

copy_yoke bare
copy_yoke "$prefix"
make_runtime "$cuda" 13 Yoke
PATH=$prefix/bin:$PATH
