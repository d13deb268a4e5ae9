#!/usr/bin/env bash
# An installation and the Debian package work away from the build, and their manuals and completion
# agree with the programs.
# shellcheck source-path=SCRIPTDIR source=cli_checks.sh
source "$(dirname "$0")/cli_checks.sh" "$1"

sources=$(sed -n 's/^CMAKE_HOME_DIRECTORY:INTERNAL=//p' "$build/CMakeCache.txt")
prefix="$(pwd -P)/a prefix"
sample=$prefix/share/doc/yoke/examples/config
unset DESTDIR

# From the subfolder that has the rules, which leaves the manifest of a real installation as it is.
install_to() {
    exits 0 cmake --install "$build/packaging" --prefix "$1"
}

install_to "a prefix"
PATH=$prefix/bin:$PATH

has_mpi() {
    [[ -e $build/libexec/yoke/yoke-rank ]]
}

# runs_demo DEVICES COMMAND...
runs_demo() {
    exits 0 "${@:2}" 256
    grep -q "^speed-up on $1 device" out || fail "the demo did not use $1 devices"
    equal "$(<err)" ""
}

# The loader's folder of a machine with PoCL on which Yoke is installed.
mkdir vendors
cp /etc/OpenCL/vendors/pocl.icd "$prefix/etc/OpenCL/vendors/yoke.icd" vendors

commands() {
    yoke --help | awk '/^Commands:/ { listed = 1; next } !NF { listed = 0 } listed { print $1 }'
}

flags_in_help() {
    "$@" --help | awk '/^  -/ { sub(/[[,=].*/, "", $1); print $1 }'
}

test_a_staged_installation_stays_in_its_prefix() {
    DESTDIR=$scratch/stage install_to "$scratch/final"
    [[ ! -e final ]] || fail "DESTDIR was passed over"
    equal "$(find stage ! -type d ! -path "stage$scratch/final/*")" ""
    diff <(cd "stage$scratch/final" && find . | sort) <(cd "$prefix" && find . | sort)
    equal "$(<"stage$scratch/final/etc/OpenCL/vendors/yoke.icd")" "$scratch/final/lib/libyoke.so"
    equal "$(grep -rlF "$scratch/stage" stage)" ""
}

test_the_installation_does_not_lean_on_the_build() {
    equal "$(grep -rlIF -e "$build/" -e "$sources/packaging" -e "$sources/include" "$prefix")" ""
    # shellcheck disable=SC2016
    prints "$prefix/lib/libyoke.so" yoke run -- sh -c 'cat "$OCL_ICD_VENDORS"/*'
    equal "$(<"$prefix/etc/OpenCL/vendors/yoke.icd")" "$prefix/lib/libyoke.so"
}

has_cuda() {
    [[ -e $build/lib/yoke/cuda/libcudart.so.13 ]]
}

test_the_cuda_runtime_is_installed_with_its_link() {
    has_cuda || return 0
    equal "$(realpath -e "$prefix/lib/yoke/cuda/libcudart.so")" "$prefix/lib/yoke/cuda/libcudart.so.13"
    prints "$prefix/lib/yoke/cuda" env -u LD_LIBRARY_PATH yoke run printenv LD_LIBRARY_PATH
}

test_the_demo_runs() {
    runs_demo 2 yoke run -n 2 --devices cpu -- yoke-demo
    ! has_mpi || runs_demo 2 yoke run -n 2 --devices cpu --transport mpi -- yoke-demo
}

test_the_benchmark_finds_its_programs() {
    exits 0 yoke-bench --quick --rows launch-and-wait --columns shm
    grep -qE '^launch-and-wait.* [0-9]' out || fail "no figure"
}

test_programs_build_on_a_moved_installation() {
    install_to first
    mv first "moved prefix"
    mkdir program
    cat >program/where.c <<'END'
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_yoke.h>
#include <stdio.h>

int main(void)
{
    cl_platform_id platform;
    cl_device_id devices[2];
    cl_uint node;
    size_t size = 0;
    cl_balancer_yoke balancer = clCreateBalancerYOKE(2, 100, 10, NULL, NULL);
    return clGetBalancerShareYOKE(balancer, 1, NULL, &size) || size != 50 ||
           clReleaseBalancerYOKE(balancer) ||
           clEnqueueBroadcastBuffer(NULL, NULL, 0, NULL, 0, NULL, 0, 0, NULL, NULL) !=
               CL_INVALID_VALUE ||
           clGetPlatformIDs(1, &platform, NULL) ||
           clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 2, devices, NULL) ||
           clGetDeviceInfo(devices[1], CL_DEVICE_NODE_INDEX_YOKE, sizeof node, &node, NULL) ||
           printf("node %u\n", node) < 0;
}
END
    local files=(where.c) compilers=(cc) languages=C i flags
    if command -v c++ >/dev/null; then
        cp program/where.c program/where.cpp
        files+=(where.cpp) compilers+=(c++) languages+=" CXX"
    fi
    cat >program/CMakeLists.txt <<END
cmake_minimum_required(VERSION 3.20)
project(where $languages)
find_package(Yoke $(yoke --version | cut -d' ' -f2) EXACT REQUIRED)
foreach(source ${files[*]})
  add_executable(\${source}.out \${source})
  target_link_libraries(\${source}.out PRIVATE Yoke::Yoke)
endforeach()
END
    exits 0 cmake -S program -B program/build -G Ninja -DCMAKE_PREFIX_PATH="$scratch/moved prefix"
    exits 0 cmake --build program/build
    flags=$(PKG_CONFIG_PATH="$scratch/moved prefix/lib/pkgconfig" pkg-config --cflags --libs yoke)
    for i in "${!files[@]}"; do
        # xargs, like make's shell, takes pkg-config's escaped spaces.
        exits 0 xargs "${compilers[i]}" -Wall -Werror -o where "program/${files[i]}" <<<"$flags"
        prints "node 1" "moved prefix/bin/yoke" run -n 2 --devices cpu -- ./where
        prints "node 1" "moved prefix/bin/yoke" run -n 2 --devices cpu -- "program/build/${files[i]}.out"
    done
    exits 0 xargs cc -o example "moved prefix/share/doc/yoke/examples/mandelbrot.c" <<<"$flags"
}

test_each_function_of_the_link_library_has_a_manual_page() {
    local name names
    names=$(nm --defined-only "$prefix/lib/libyoke-ext.a" | awk '$2 == "T" && $3 ~ /^cl/ { print $3 }')
    [[ $names == *clRebalanceYOKE* ]] || fail "the library lacks the balancer"
    for name in $names; do
        exits 0 env -C "$prefix/share/man" groff -man -ww -Tascii -P-cbou "man3/$name.3"
        equal "$(<err)" ""
        grep -q "$name(" out || fail "the page of $name lacks its synopsis"
    done
}

test_the_partition_calls_need_only_mpi_and_have_manual_pages() {
    local name names
    has_mpi || return 0
    exits 0 mpicc -I "$prefix/include" -o heat "$prefix/share/doc/yoke/examples/heat.c" "$prefix/lib/libyoke-mpi.a"
    names=$(nm --defined-only "$prefix/lib/libyoke-mpi.a" | awk '$2 == "T" && $3 ~ /^yoke_/ { print $3 }')
    [[ $names == *yoke_partition_create* ]] || fail "the library lacks the partition calls"
    exits 0 groff -man -ww -Tascii -P-cbou "$prefix/share/man/man3/yoke-partition.3"
    equal "$(<err)" ""
    for name in $names; do
        [[ -e $prefix/share/man/man3/$name.3 && $(<out) == *"$name("* ]] || fail "$name has no page"
    done
}

test_an_icd_without_a_config_changes_nothing() {
    local -x OCL_ICD_VENDORS=$scratch/vendors/ YOKE_CONFIG=$sample
    prints "$(OCL_ICD_VENDORS=$scratch/vendors/pocl.icd clinfo -l)" clinfo -l
    runs_demo 2 yoke run -n 2 --devices cpu -- yoke-demo
}

# The nodes read the same file as the program, and must not take themselves for a driver.
test_a_program_sees_the_configured_nodes_without_yoke_run() {
    local -x OCL_ICD_VENDORS=$scratch/vendors/ XDG_CONFIG_HOME=$scratch/home YOKE_CONFIG=
    local first first_address
    mkdir -p home/yoke
    yoke keygen home/yoke/key
    echo "key = key" >home/yoke/config
    serve a
    first=$node first_address=$address
    serve b
    echo "nodes = $first_address, $address" >>home/yoke/config

    exits 0 clinfo -l
    equal "$(grep -c ^Platform out) $(grep -c '^Platform.* Yoke$' out) $(grep -c Device out)" "2 1 3"
    OCL_ICD_VENDORS=$prefix/etc/OpenCL/vendors/ runs_demo 2 yoke-demo
    runs_demo 3 yoke run -n 3 -- yoke-demo
    ! has_mpi || runs_demo 1 yoke run -n 1 --transport mpi -- yoke-demo
    kill "$first" "$node"
    ends_with 0 "$first"
    ends_with 0 "$node"
    equal "$(cat a.err b.err | grep -v 'listening on')" ""
}

test_the_unit_starts_a_node() {
    local line command
    line=$(sed -n 's/^ExecStart=//p' "$prefix/lib/systemd/system/yoke.service")
    mapfile -t command < <(xargs printf '%s\n' <<<"${line//\/etc\/yoke/etc}")
    equal "${command[0]}" "$prefix/bin/yoke"
    mkdir etc
    yoke keygen etc/key
    # With every line of the sample in force.
    sed -E 's/^#([a-z])/\1/; s/^listen = .*/listen = 127.0.0.1:0/' "$sample" >etc/config
    "${command[@]}" 2>unit.err &
    node=$!
    eventually grep -q 'listening on' unit.err
    runs_demo 1 yoke run --nodes "$(sed 's/.* //' unit.err)" --key etc/key --devices cpu -- yoke-demo
    kill "$node"
    ends_with 0 "$node"
}

test_man_pages_are_sound_and_have_every_flag() {
    local page command flag
    for page in yoke.1 yoke-bench.1 yoke-demo.1 yoke-config.5 yoke-hostfile.5; do
        exits 0 groff -man -ww -Tascii -P-cbou "$prefix/share/man/man${page#*.}/$page"
        equal "$(<err)" ""
        mv out "$page"
    done
    for command in $(commands); do
        awk -v command="$command" '/^   yoke / { is_in = $2 == command } is_in' yoke.1 >section
        [[ -s section ]] || fail "yoke(1) lacks $command"
        for flag in $(flags_in_help yoke "$command"); do
            grep -qE -e "^ {7}$flag\b" section || fail "yoke(1) lacks $command $flag"
        done
    done
    for flag in $(flags_in_help yoke-bench); do
        grep -qE -e "^ {7}$flag\b" yoke-bench.1 || fail "yoke-bench(1) lacks $flag"
    done

    local key keys
    keys=$(sed -nE '/^KEYS/,/^EXAMPLES/s/^ {7}([a-z-]+) = .*/\1/p' yoke-config.5)
    [[ $keys == *node-count*node-timeout*listen*max-clients* ]] || fail "yoke-config(5) lacks keys"
    for key in $keys; do
        echo "$key =" >one.config
        refuses 2 "$key has no value" yoke devices --config one.config
    done
}

# offers WORD...: what Tab offers at the end of `yoke WORD...`, sorted. "files" stands for
# readline's own completion of names.
# shellcheck disable=SC2034,SC2317
offers() (
    set +e
    # shellcheck source=/dev/null
    source "$prefix/share/bash-completion/completions/yoke"
    compopt() { echo files; }
    COMP_WORDS=(yoke "$@") COMP_CWORD=$#
    {
        _yoke yoke
        printf '%s\n' "${COMPREPLY[@]}"
    } | sort -u | xargs
)

test_completion_follows_the_help() {
    local command
    equal "$(offers "")" "$(commands | sort | xargs)"
    for command in $(commands); do
        equal "$(offers "$command" -)" \
            "$({ flags_in_help yoke "$command" && echo --help && echo --version; } | sort -u | xargs)"
    done
    equal "$(offers run --transport t)" "tcp tls"
    equal "$(offers run --transport = s)" shm
    equal "$(offers run --host-pointers =)" "cached shared"
    equal "$(offers run --devices gpu,c)" gpu,cpu
    equal "$(offers run -n "")" ""
    equal "$(offers run --node-timeout "")" off
    equal "$(offers serve --memory-limit "")" off
    equal "$(offers serve --key "")" files
    equal "$(offers keygen "")" files
    equal "$(offers nvcc -O2 -o "")" files
    equal "$(offers status --json --wa)" --watch
    equal "$(offers status --watch --js)" --json
    equal "$(offers nonsense "")" ""
}

test_completion_goes_on_to_the_program() {
    equal "$(offers run yoke-de)" yoke-demo
    equal "$(offers run -n 2 -- yoke-de)" yoke-demo
    equal "$(offers run --nodes a : 7655,b : 7655 --key = k yoke-de)" yoke-demo
    equal "$(offers run ./pro)" files
    equal "$(offers run -n 2 yoke-demo --tr)" files
}

test_the_debian_package_holds_a_working_yoke() {
    command -v dpkg-deb >/dev/null || return 0
    exits 0 "$sources/packaging/deb/build.sh" "$build" .
    local package
    package=yoke_$(yoke --version | cut -d' ' -f2)_$(dpkg --print-architecture).deb
    exits 0 dpkg-deb -x "$package" root
    runs_demo 2 root/usr/bin/yoke run -n 2 --devices cpu -- root/usr/bin/yoke-demo
    ! has_mpi || runs_demo 1 root/usr/bin/yoke run --devices cpu --transport mpi -- root/usr/bin/yoke-demo

    equal "$(ls root)" $'etc\nusr'
    equal "$(<root/etc/OpenCL/vendors/yoke.icd)" /usr/lib/libyoke.so
    prints $'/etc/OpenCL/vendors/yoke.icd\n/etc/yoke/config' dpkg-deb -I "$package" conffiles
    equal "$(grep -v -e '^#' -e '^$' root/etc/yoke/config)" ""
    exits 0 gzip -t root/usr/share/man/man1/yoke.1.gz root/usr/share/man/man3/clRebalanceYOKE.3.gz
    exits 0 cc -I root/usr/include -o example root/usr/share/doc/yoke/examples/mandelbrot.c \
        -L root/usr/lib -lyoke-ext -lOpenCL
    exits 0 dpkg-deb -f "$package" Depends
    grep -q libopencl1 out || fail "the package does not depend on the loader"
    ! has_mpi || grep -q openmpi-bin out || fail "the package does not depend on mpirun"
    ! has_cuda || grep -q 'libzstd' out || fail "the package does not depend on what unpacks PTX"
    ! has_cuda || [[ -e root/usr/lib/yoke/cuda/libcudart.so ]] || fail "the package lacks the CUDA runtime"
    ! grep -i llvm out || fail "a node has no use for LLVM"
    [[ -e $build/libexec/yoke/yoke-analyser ]] || return 0
    prints 'pocl-opencl-icd | opencl-icd, clang-16' dpkg-deb -f "$package" Recommends
    echo 'kernel void k(void) {}' >k.cl
    prints 'k: can be divided' root/usr/bin/yoke analyze k.cl
}

run_tests
