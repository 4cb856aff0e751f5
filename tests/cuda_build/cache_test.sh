#!/usr/bin/env bash
# The kernel cache spares a second compilation, and never gives a stale file or hides a warning.
#
# usage: cache_test.sh NVCC OPTION...
set -euo pipefail

# shellcheck source=scripts/lib/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../scripts/lib/common.sh"

nvcc=("$@")
scratch=$(mktemp --directory)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

# compile OUTPUT SOURCE OPTION...
compile() {
    "$root/cmake/cached-nvcc.sh" cache "$1" "$2" "${nvcc[@]}" "${@:3}"
}

echo '#define VALUE 1111' >value.h
printf '#include "value.h"\n__global__ void set(int *out) { *out = VALUE; }\n' >kernel.cu
compile first.ptx kernel.cu
echo '// from the cache' >>"$(echo cache/*.ptx)"
compile second.ptx kernel.cu --Werror=all-warnings
grep -q 'from the cache' second.ptx || die "the same source was compiled again"
grep -q value.h second.ptx.d || die "a file from the cache has no list of its headers"

echo '#define VALUE 2222' >value.h
compile second.ptx kernel.cu
grep -q 2222 second.ptx || die "a changed header went unnoticed"

compile first.cubin first.ptx -arch=sm_90
compile second.cubin second.ptx -arch=sm_90
compile third.cubin second.ptx -arch=sm_86
! cmp --silent first.cubin second.cubin || die "changed PTX went unnoticed"
! cmp --silent second.cubin third.cubin || die "another architecture went unnoticed"

echo '__global__ void idle() { int unused; }' >kernel.cu
compile warns.ptx kernel.cu 2>/dev/null
! compile warns.ptx kernel.cu --Werror=all-warnings 2>/dev/null || die "a warning was hidden"
