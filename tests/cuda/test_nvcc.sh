#!/usr/bin/env bash
# What `yoke nvcc` asks of nvcc, and what it refuses. This nvcc only prints its arguments.
# shellcheck source-path=SCRIPTDIR source=stand_in.sh
source "$(dirname "$0")/stand_in.sh" "$1"

mkdir -p toolkit/bin wrapper
printf '#!/bin/sh\nprintf "%%s\\n" "$@"\n' >toolkit/bin/nvcc
printf '#!/bin/sh\nexec yoke nvcc "$@"\n' >wrapper/nvcc
chmod +x toolkit/bin/nvcc wrapper/nvcc
export YOKE_NVCC=$scratch/toolkit/bin/nvcc
linking=(-cudart=shared "-L$cuda" "-Xlinker=\"-rpath=$cuda\"")

# becomes WORDS ARGUMENT...: nvcc gets those words after the ones that link Yoke's runtime.
becomes() {
    exits 0 yoke nvcc "${@:2}"
    equal "$(paste -sd' ' out)" "${linking[*]} $1"
}

# adds WORDS ARGUMENT...
adds() {
    becomes "${*:2}${1:+ $1}" "${@:2}"
}

test_arguments_stay_text() {
    # shellcheck disable=SC2016
    local words=(-o 'a b' '-DX=$(id); *' '' 'x.cu')
    prints "$(printf '%s\n' "${linking[@]}" "${words[@]}")" yoke nvcc "${words[@]}"
    adds '' -c -lineinfo -shared -rdc=false -L/usr/local/cuda/lib64 -lm -o libcublas.so -run-args -dc
    adds '' -lcublas_helpers libnppx.a cublas.cu -I cudnn -Lcufft
}

test_help_is_yokes_unless_it_follows_two_dashes() {
    exits 0 yoke nvcc --help
    grep -q '^Usage: yoke nvcc' out || fail "no usage line"
    prints "$(yoke --version)" yoke nvcc --version
    becomes --version -- --version
}

test_ptx_is_always_embedded() {
    adds '' -arch=sm_90 x.cu
    adds '' -arch all-major x.cu
    becomes x.cu -arch=native x.cu
    adds -code=compute_80 -arch compute_80 -code=sm_90
    adds '-arch=compute_90 -code=compute_90' --gpu-code=sm_100,sm_90
    adds '' -arch=compute_90 -code sm_90,compute_90
    adds -gencode=arch=compute_90,code=compute_90 -gencode arch=compute_100,code=sm_100 \
        -gencode=code=sm_90,arch=compute_90
    adds '' -gencode 'arch=compute_90,code=[sm_90,compute_90]'
    adds '' -ptx -gencode arch=compute_90,code=sm_90
    adds '' -cubin -arch=compute_90 -code=sm_90
}

test_other_runtimes_are_left_out() {
    becomes x.o -cudart static --cudart=none -lcudart -l cudart_static x.o /opt/libcudart_static.a \
        -l:libcudart.so.13
    becomes '-l=m,z -Xlinker=-s' -lm,cudart_static,z -Xlinker -lcudart_static,-s
}

test_nvidias_libraries_are_refused_by_name() {
    local product
    for product in cuBLAS cuFFT cuRAND cuSOLVER cuSPARSE cuDNN NCCL NVRTC; do
        refuses 2 "$product" yoke nvcc x.cu "-l${product,,}"
    done
    refuses 2 NPP yoke nvcc -l nppicc
    refuses 2 cuBLAS yoke nvcc --library=m,cublasLt_static
    refuses 2 cuFFT yoke nvcc /opt/libcufft_static_nocallback.a
    refuses 2 cuDNN yoke nvcc libcudnn_ops.so.9
    refuses 2 cuRAND yoke nvcc -Xlinker '-lm -lcurand'
}

test_separate_compilation_is_refused() {
    local option
    for option in -rdc=true -dc --device-c -dlto -code=lto_90; do
        refuses 2 "separately.*$option" yoke nvcc "$option" x.cu
    done
    refuses 2 '-rdc true' yoke nvcc -rdc true x.cu
}

test_options_files_are_read() {
    printf -- '-lcudart_static\n"x.o"\n' >link.rsp
    becomes x.o --options-file link.rsp
    echo -lcublas >algebra.rsp
    refuses 2 cuBLAS yoke nvcc -optf=link.rsp,algebra.rsp
    echo '-optf loop.rsp' >loop.rsp
    refuses 2 'name itself' yoke nvcc -optf loop.rsp
    refuses 2 missing.rsp yoke nvcc -optf missing.rsp
}

test_nvcc_is_looked_for_in_order() {
    local found
    found=$(printf '%s\n' "${linking[@]}" x.cu)
    prints "$found" env YOKE_NVCC= PATH="$scratch/toolkit/bin" CUDA_HOME=missing "$prefix/bin/yoke" nvcc x.cu
    prints "$found" env YOKE_NVCC= PATH=missing CUDA_HOME=toolkit "$prefix/bin/yoke" nvcc x.cu
    refuses 1 'no nvcc.*missing' env YOKE_NVCC= PATH=missing CUDA_HOME=missing "$prefix/bin/yoke" nvcc x.cu
    refuses 1 YOKE_NVCC env YOKE_NVCC=./missing yoke nvcc x.cu
    refuses 1 'in its turn' env YOKE_NVCC= PATH="$scratch/wrapper:$PATH" nvcc x.cu
}

test_what_cannot_work_is_refused() {
    refuses 2 'nothing to compile' yoke nvcc
    refuses 2 '-arch needs a value' yoke nvcc x.cu -arch
    refuses 1 'built without CUDA' bare/bin/yoke nvcc x.cu
    cp -a "$prefix" a,b
    refuses 1 "without ','" a,b/bin/yoke nvcc x.cu
}

run_tests
