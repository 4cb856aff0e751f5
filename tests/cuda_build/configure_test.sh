#!/usr/bin/env bash
# What cmake/Cuda.cmake decides and says, given stand-ins for nvcc.
set -euo pipefail

# shellcheck source=tests/cuda_build/sandbox.sh
source "$(dirname "${BASH_SOURCE[0]}")/sandbox.sh"

# toolkit FOLDER VERSION [COMPLAINT]: with a complaint, it compiles nothing unless given -ccbin.
toolkit() {
    local codes="sm_50 sm_70 sm_75 sm_80 sm_86 sm_89 sm_90"
    [[ $2 != 12.9 ]] || codes+=" sm_100 sm_101 sm_120"
    [[ $2 != 13.* ]] || codes="sm_75 sm_80 sm_86 sm_89 sm_90 sm_100 sm_110 sm_120"
    stand_in "$1/bin/fatbinary" </dev/null
    stand_in "$1/bin/nvcc" <<BODY
case \$1 in
--version) echo "Cuda compilation tools, release $2, V$2.1" && exit ;;
--list-gpu-code) printf '%s\n' $codes && exit ;;
esac
[[ -z '${3:-}' || \$* == *-ccbin* ]] || { echo '${3:-}' >&2 && exit 1; }
while [[ \$1 != -MF ]]; do shift; done
echo "trial.ptx : trial.cu /usr/include/stdint.h ${1// /\\ }/include/cuda.h" >"\$2"
BODY
}

mkdir "$scratch/project"
cat >"$scratch/project/CMakeLists.txt" <<PROJECT
cmake_minimum_required(VERSION 3.16)
project(trial NONE)
include("$root/cmake/Cuda.cmake")
message(STATUS "nvcc=<\${ZK_NVCC}> headers=<\${ZK_CUDA_INCLUDE_DIR}>")
PROJECT

# configure [NAME=VALUE...] [OPTION...]: afresh, with those variables in the environment.
configure() {
    local generator=()
    while [[ ${1:-} == [A-Z]*=* ]]; do
        export "${1?}"
        shift
    done
    ! have_command ninja || generator=(-G Ninja)
    rm -rf "$scratch/build"
    cmake -S "$scratch/project" -B "$scratch/build" "${generator[@]}" "-DCMAKE_SYSROOT=$scratch/system" "$@"
}

# refused PATTERN [NAME=VALUE...] [OPTION...]: ON stops, and AUTO goes on without GPUs, for the same reason.
refused() {
    expect 1 "*GPU support cannot be built: $1*-DZKRIG_CUDA=OFF*" configure "${@:2}" -DZKRIG_CUDA=ON
    expect 0 "*Building for the CPU only*: $1*nvcc=<>*" configure "${@:2}"
}

# chosen NVCC [NAME=VALUE...] [OPTION...]
chosen() {
    expect 0 "*nvcc=<$1>*" configure "${@:2}" -DZKRIG_CUDA=ON
}

kits=$scratch/kits
for version in 11.8 12.0 12.9 13.0; do toolkit "$kits/$version" "$version"; done
stand_in "$scratch/bin/gcc" <<<'echo "gcc (Stand-in) 14.2.0"; echo "a second line"'

# Refusals
refused "nvcc was not found*CUDA 12.0 or newer is needed*micromamba create"
refused "NVCC leads to $kits/none, which does not exist" "NVCC=$kits/none"
refused "CUDA_HOME leads to $kits/bin/nvcc, which does not exist" "CUDA_HOME=$kits"
refused "$scratch/bin/gcc does not run, or is not nvcc" NVCC=gcc
refused "$kits/11.8/bin/nvcc is CUDA 11.8, and CUDA 12.0 or newer is needed. Install" "NVCC=$kits/11.8/bin/nvcc"

toolkit "$kits/fussy" 12.0 "#error -- unsupported GNU version! gcc versions later than 12 are not supported!"
refused "CUDA 12.0 *needs GCC 12 or older*found gcc (Stand-in) 14.2.0. *-DCMAKE_CUDA_HOST_COMPILER=g++-12" \
    "CUDA_HOME=$kits/fussy"
chosen "$kits/fussy/bin/nvcc" "CUDA_HOME=$kits/fussy" -DCMAKE_CUDA_HOST_COMPILER=g++-12
toolkit "$kits/fussy" 12.9 "unsupported clang version! clang version must be less than 20 and greater than 3.2 ."
refused "CUDA 12.9 *needs a Clang less than 20 and greater than 3.2 as" "CUDA_HOME=$kits/fussy"
toolkit "$kits/fussy" 12.9 "gcc: fatal error: cannot execute cc1plus"
refused "CUDA 12.9 *needs a C++ compiler*apt-get install g++" "CUDA_HOME=$kits/fussy"
toolkit "$kits/fussy" 12.9 "cicc: not found"
refused "CUDA 12.9 *cannot compile an empty kernel*cicc: not found" "CUDA_HOME=$kits/fussy"
toolkit "$kits/part" 12.9
rm "$kits/part/bin/fatbinary"
refused "$kits/part/bin/nvcc has no fatbinary" "CUDA_HOME=$kits/part"

# Settings
expect 0 "*none, as ZKRIG_CUDA is OFF*nvcc=<>*" configure "CUDA_HOME=$kits/12.9" -DZKRIG_CUDA=off
expect 1 '*ZKRIG_CUDA is "maybe", expected AUTO, ON or OFF*' configure -DZKRIG_CUDA=maybe
expect 0 "*for sm_70 sm_75 sm_80 sm_86 sm_89 sm_90 and compute_70*" configure "CUDA_HOME=$kits/12.0"
expect 0 "*for sm_70 * sm_90 sm_100 sm_120 and compute_70*" configure "CUDA_HOME=$kits/12.9"
expect 0 "*for sm_75 * sm_120 and compute_75*" configure "CUDA_HOME=$kits/13.0"
expect 0 "*for sm_86 sm_89 sm_90 and*" configure "CUDA_HOME=$kits/12.9" "-DZKRIG_CUDA_ARCHITECTURES=86,sm_89;9.0"
for architecture in 50 120; do
    expect 1 "*has \"$architecture\", expected*CUDA 12.0*: 70, 75, 80, 86, 89, 90*" \
        configure "CUDA_HOME=$kits/12.0" "-DZKRIG_CUDA_ARCHITECTURES=$architecture"
done
toolkit "$kits/with space" 12.9
expect 0 "*headers=<$kits/with space/include>*" configure "CUDA_HOME=$kits/with space"

# Each place wins over those before it.
for folder in "$dev_cache/cuda-12.9" "$scratch"/system/{usr/local/cuda-12.4,usr/local/cuda-13.0,opt/cuda,usr/local/cuda}; do
    toolkit "$folder" 12.9
    chosen "$folder/bin/nvcc"
done
refused "*is CUDA 11.8*CUDA 12.9 is installed too: to use it, set NVCC=$scratch/system/usr/local/cuda/bin/nvcc" \
    "PATH=$PATH:$kits/11.8/bin"
settings=("PATH=$PATH:$kits/12.0/bin")
chosen "$kits/12.0/bin/nvcc" "${settings[@]}"
settings+=("CUDA_HOME=$kits/12.9")
chosen "$kits/12.9/bin/nvcc" "${settings[@]}"
settings+=("-DCMAKE_CUDA_COMPILER=$kits/13.0/bin/nvcc")
chosen "$kits/13.0/bin/nvcc" "${settings[@]}"
chosen "$kits/12.0/bin/nvcc" NVCC=nvcc "${settings[@]}"
