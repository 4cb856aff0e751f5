# shellcheck shell=bash
# A machine with no toolkit: a scratch folder, a PATH of a few tools, and none of the variables that lead to nvcc.

# shellcheck source=scripts/lib/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../scripts/lib/common.sh"

scratch=$(mktemp --directory)
trap 'rm -rf "$scratch"' EXIT
mkdir "$scratch/bin"
for tool in cmake make ninja cat chmod dirname flock mkdir rm sed touch; do
    ! have_command "$tool" || ln --symbolic "$(type -P "$tool")" "$scratch/bin"
done
unset NVCC NVCC_CCBIN CUDACXX CUDAHOSTCXX CUDA_HOME CUDA_PATH
export PATH=$scratch/bin ZKRIG_DEV_CACHE=$scratch/cache
# shellcheck disable=SC2034 # It is for the scripts that source this file.
dev_cache=$ZKRIG_DEV_CACHE

# stand_in PATH: its body comes from stdin.
stand_in() {
    mkdir -p "$(dirname "$1")"
    { echo "#!$BASH" && cat; } >"$1"
    chmod +x "$1"
}

# expect STATUS PATTERN COMMAND...: the output is matched as one line, since CMake wraps its messages.
expect() {
    local output words status=0
    output=$("${@:3}" 2>&1) || status=$?
    read -r -d '' -a words <<<"$output" || true
    # shellcheck disable=SC2053 # The right side is a pattern.
    [[ $status == "$1" && ${words[*]} == $2 ]] || die "expected status $1 and $2, found status $status and: $output"
}
