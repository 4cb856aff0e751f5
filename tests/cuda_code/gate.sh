#!/usr/bin/env bash
# Holds machine code to the figures of sppark 17278d7, as nvcc 12.9 compiles it for sm_86 and sm_90.
#
# usage: gate.sh TOOLKIT_BIN VERSION frames CUBIN...
#        gate.sh TOOLKIT_BIN VERSION multiplies PROBES_CUBIN GROUP_CUBIN...
#   frames       no kernel or device function has a stack frame, which is also where spills go
#   multiplies   no operation has more IMAD-class instructions than sppark's; a mixed addition has 20% fewer
#                on BLS12-377, and 5% fewer on BN254. A Goldilocks multiply has no more instructions of any kind.
# Code from another VERSION of the toolkit is measured, but not refused.
set -euo pipefail
shopt -s inherit_errexit

# shellcheck source=scripts/lib/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../scripts/lib/common.sh"

binding_version=12.9
excesses=0

# Prints "FUNCTION BYTES". A device function is listed once for each kernel that calls it.
frame_sizes() {
    cuobjdump -elf "$1" | sed -nE 's/.*function: \$?([^(]+)\(.*frame size: (0x[0-9a-f]+).*/\1 \2/p'
}

# Prints "KERNEL REGISTERS".
register_counts() {
    cuobjdump -res-usage "$1" | awk '$1 == "Function" { sub(/:$/, "", $2); name = $2 }
        $1 ~ /^REG:/ { print name, substr($1, 5) }'
}

gate_frames() {
    local cubin kernels frames name figure verdict
    local -A registers
    for cubin in "$@"; do
        kernels=$(register_counts "$cubin") frames=$(frame_sizes "$cubin")
        [[ -n $kernels ]] || die "cuobjdump shows no kernel in $cubin"
        while read -r name figure; do
            grep -q "^$name " <<<"$frames" || die "cuobjdump shows no frame size for $name in $cubin"
            registers[$name]=$figure
        done <<<"$kernels"

        printf '%s\n%-6s %9s %11s  %s\n' "${cubin##*/}" '' REGISTERS 'FRAME BYTES' FUNCTION
        while read -r name figure; do
            verdict=ok
            ((figure == 0)) || verdict=EXCESS excesses=$((excesses + 1))
            printf '%-6s %9s %11d  %s\n' "$verdict" "${registers[$name]:--}" "$figure" "${name/\$/ calls }"
        done <<<"$frames"
    done
}

# For each kernel: its instructions other than NOP, those of the IMAD class, and of these the WIDE or HI.
declare -A instructions imads wide

# count_instructions CUBIN
count_instructions() {
    local counts name figures
    counts=$(cuobjdump -sass "$1" | awk '
        $1 == "Function" { name = $3 }
        $1 ~ /^\/\*[0-9a-f]+\*\/$/ {
            opcode = $2 ~ /^@/ ? $3 : $2
            all[name] += opcode !~ /^NOP/
            imads[name] += opcode ~ /^IMAD/
            wide[name] += opcode ~ /^IMAD\.(WIDE|HI)/
        }
        END { for (name in all) print name, all[name], imads[name], wide[name] }')
    [[ -n $counts ]] || die "cuobjdump shows no instruction in $1"
    while read -r name figures; do
        read -r "instructions[$name]" "imads[$name]" "wide[$name]" <<<"$figures"
    done <<<"$counts"
}

# judge NAME LIMIT. Far fewer multiplies than sppark's mean that the operation is not in what was counted.
judge() {
    local name=$1 limit=$2 verdict=ok
    local found=${imads[$name]:-0}
    ((found > limit / 2)) || die "$name has $found IMAD-class instructions, too few to be the whole operation"
    ((found <= limit)) || verdict=EXCESS excesses=$((excesses + 1))
    printf '%-6s %-24s %6d %6d %10d %12d\n' "$verdict" "$name" "$found" "$limit" "${wide[$name]}" \
        "${instructions[$name]}"
}

# count_link NAME: one link of the chains in chain.cuh, rounded up.
count_link() {
    local once=$1_x1 thrice=$1_x3
    [[ -v imads[$once] && -v imads[$thrice] ]] || die "the probes have no kernels $once and $thrice"
    instructions[$1]=$(((${instructions[$thrice]} - ${instructions[$once]} + 1) / 2))
    imads[$1]=$(((${imads[$thrice]} - ${imads[$once]} + 1) / 2))
    wide[$1]=$(((${wide[$thrice]} - ${wide[$once]} + 1) / 2))
}

# judge_chain NAME LIMIT
judge_chain() {
    count_link "$1"
    judge "$@"
}

# judge_short_chain NAME LIMIT: every instruction counts, the load of the link's operand among them.
judge_short_chain() {
    local name=$1 limit=$2 verdict=ok
    count_link "$name"
    local found=${instructions[$name]}
    ((found > limit / 2)) || die "$name has $found instructions, too few to be the whole operation"
    ((found <= limit)) || verdict=EXCESS excesses=$((excesses + 1))
    printf '%-6s %-24s %6d %6s %10d %12s\n' "$verdict" "$name" "${imads[$name]}" - "${wide[$name]}" \
        "$found of $limit"
}

# ptxas can pair the halves of a product in a probe and fail to in a kernel, so the kernel that does the
# work is held, whole, to sppark's addition with its special cases. There is no such figure for G2, whose
# limit is three times G1's. The tensor-core kernels are held to within 3% of those that were timed on an H100.
# BLS12-381's accumulations are held to less than they would have if one multiply's halves were not paired.
gate_multiplies() {
    local cubin
    for cubin in "$@"; do count_instructions "$cubin"; done
    printf '%-6s %-24s %6s %6s %10s %12s\n' '' "${1##*/}" IMAD LIMIT 'WIDE OR HI' INSTRUCTIONS
    judge_chain multiply_bls377_fr 136
    judge_chain multiply_bls377_fq 300
    judge_chain multiply_bls381_fr 136
    judge_chain multiply_bls381_fq 300
    judge_chain multiply_bn254_fr 136
    judge_chain multiply_bn254_fq 136
    judge_short_chain multiply_goldilocks 22
    judge_chain add_bls377_g1 $((2874 * 80 / 100))
    judge_chain add_bn254_g1 $((1310 * 95 / 100))
    judge zk_accumulate_bls377_g1 $((2874 * 80 / 100)) # its special cases are in another kernel
    judge zk_accumulate_bls381_g1 3200
    judge zk_accumulate_bls381_g2 1800 # it has one copy of each multiply
    judge zk_accumulate_bn254_g1 2190
    judge zk_accumulate_bn254_g2 6570
    judge zk_warp_accumulate_bls377_g1_tensor 1150
    judge zk_warp_accumulate_bn254_g1_tensor 1370 # with its special cases
}

[[ $# -ge 4 && $3 =~ ^(frames|multiplies)$ ]] || { usage >&2 && exit 2; }
version=$2
PATH=$1:$PATH:$dev_cache/cuda-$binding_version/bin
if ! have_command cuobjdump || ! have_command nvdisasm; then
    note "cuobjdump and nvdisasm are needed, in $1 or on PATH"
    exit 77
fi

"gate_$3" "${@:4}"
((excesses > 0)) || exit 0
[[ $version != "$binding_version" ]] || die "$excesses over the limit"
note "$excesses over the limit, which binds only CUDA $binding_version and not $version"
