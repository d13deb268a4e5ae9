#!/usr/bin/env bash
# Under `yoke run`, a program gets Yoke's CUDA runtime, or a warning that says why not.
# shellcheck source-path=SCRIPTDIR source=stand_in.sh
source "$(dirname "$0")/stand_in.sh" "$1"

unset LD_LIBRARY_PATH
make_runtime nvidia 13 NVIDIA
make_runtime nvidia 12 NVIDIA
cc -c -o main.o -x c - <<'END'
#include <stdio.h>
const char *owner(void);
__attribute__((section(".nv_fatbin"))) const char device_code[] = "code";
int main(void) { return puts(owner()) < 0; }
END
cc -o shared main.o nvidia/libcudart.so.13 -Wl,--enable-new-dtags,-rpath,"$scratch/nvidia"
# shellcheck disable=SC2016
cc -o pinned main.o nvidia/libcudart.so.13 -Wl,--disable-new-dtags,-rpath,'/missing:$ORIGIN/nvidia'

# warns PATTERN COMMAND...: in one line with a cure, and the program runs even so.
warns() {
    exits 0 "${@:2}"
    equal "$(<out)" NVIDIA
    [[ $(wc -l <err) == 1 && $(<err) == "yoke: "*"; "* && $(<err) =~ $1 ]] || fail "no warning of '$1'"
}

test_a_program_and_its_wrapper_get_the_library() {
    prints NVIDIA ./shared
    prints Yoke yoke run ./shared
    prints Yoke env LD_LIBRARY_PATH="$scratch/nvidia" yoke run sh -c ./shared
    prints Yoke env PATH="$scratch:$PATH" yoke run pinned
}

test_it_does_so_on_standing_nodes_and_in_jobs() {
    yoke keygen key
    serve node --key key
    prints Yoke yoke run --nodes "$address" --key key ./shared
    kill "$node"
    ends_with 0 "$node"
    [[ -e $build/libexec/yoke/yoke-rank ]] || return 0
    # A follower that printed another word would end the run.
    prints Yoke yoke run -n 2 --replicate ./pinned
}

test_the_variables_change_no_more_than_they_must() {
    prints "$cuda:/mine" env LD_LIBRARY_PATH=/mine yoke run yoke run printenv LD_LIBRARY_PATH
    prints "$cuda" env LD_LIBRARY_PATH= yoke run printenv LD_LIBRARY_PATH
    exits 1 yoke run printenv LD_PRELOAD
    exits 1 bare/bin/yoke run printenv LD_LIBRARY_PATH
}

test_a_program_that_cannot_get_it_is_warned_of() {
    cc -o static main.o -x c - <<<'const char *owner(void) { return "NVIDIA"; }'
    warns 'statically.*yoke nvcc' yoke run ./static
    cc -o older main.o nvidia/libcudart.so.12 -Wl,-rpath,"$scratch/nvidia"
    warns 'libcudart.so.12.*CUDA 13' yoke run ./older
    warns 'built without CUDA' bare/bin/yoke run ./shared
    cp -a "$prefix" 'a prefix'
    prints Yoke 'a prefix/bin/yoke' run ./shared
    warns 'without a space' 'a prefix/bin/yoke' run ./pinned
}

run_tests
