#!/usr/bin/env bash
# When the scripts fetch a toolkit, with a stand-in for micromamba. Nothing is downloaded.
set -euo pipefail

# shellcheck source=tests/cuda_build/sandbox.sh
source "$(dirname "${BASH_SOURCE[0]}")/sandbox.sh"
# shellcheck source=scripts/lib/cuda.sh
source "$root/scripts/lib/cuda.sh"

build=$scratch/build fetched=$dev_cache/cuda-12.9
offer() {
    offer_cuda "$build" "-DCMAKE_SYSROOT=$scratch/system" "$@"
}

expect 0 "*no CUDA toolkit is installed; with micromamba, mamba or conda*" offer

stand_in "$scratch/bin/micromamba" <<'BODY'
echo "micromamba $*"
while [[ $1 != --prefix ]]; do shift; done
mkdir -p "$2/bin" && touch "$2/bin/nvcc" && chmod +x "$2/bin/nvcc"
[[ -z ${OFFLINE:-} ]]
BODY

expect 0 "" offer -DZKRIG_CUDA=OFF
expect 0 "" offer -D ZKRIG_CUDA:STRING=off
expect 0 "" offer -DCMAKE_CUDA_COMPILER=/named/nvcc
NVCC=/named/nvcc expect 0 "" offer
mkdir "$build"
echo ZKRIG_CUDA:STRING=OFF >"$build/CMakeCache.txt"
expect 0 "" offer

OFFLINE=1 expect 0 "*could not be fetched" offer -DZKRIG_CUDA=AUTO
[[ ! -e $fetched ]] || die "a failed fetch left half a toolkit"
rm "$build/CMakeCache.txt"

expect 0 "*micromamba create*--prefix $fetched *conda-forge cuda-version=12.9 cuda-nvcc-impl*" offer
expect 0 "" offer

touch "$fetched.partial" # as an interrupted fetch leaves it
expect 0 "*micromamba create*" offer

rm -r "$fetched"
stand_in "$scratch/system/usr/local/cuda/bin/nvcc" </dev/null
expect 0 "" offer
