#!/usr/bin/env bash
# Each gate refuses the code in faults.cu.
#
# usage: gate_test.sh TOOLKIT_BIN FAULTS_CUBIN SCALARS_CUBIN
set -euo pipefail

here=$(dirname "${BASH_SOURCE[0]}")
toolkit=$1 faults=$2 scalars=$3

# gate STATUS ARGUMENT...
gate() {
    local status=0
    output=$("$here/gate.sh" "$toolkit" "${@:2}" 2>&1) || status=$?
    echo "$output"
    ((status != 77)) || exit 77
    ((status == $1)) || { echo "FAILED: the exit status is $status, expected $1" && exit 1; }
}

expect() {
    grep -qE "$1" <<<"$output" || { echo "FAILED: no line matches $1" && exit 1; }
}

gate 1 12.9 frames "$faults"
expect '^EXCESS .* spills$'
expect '^EXCESS .* calls_a_frame'
expect '^ok .* multiply_bn254_fq_x1$'

gate 1 12.9 multiplies "$faults"
for name in multiply_{bls377_fr,bls381_fr,bn254_fr,bn254_fq}; do expect "^EXCESS $name +137 "; done
for name in multiply_{bls377,bls381}_fq; do expect "^EXCESS $name +301 "; done
expect '^EXCESS multiply_goldilocks +22 .* 23 of 22$'
expect '^EXCESS add_bls377_g1 +2875 '
expect '^EXCESS add_bn254_g1 +1311 '
expect '^EXCESS zk_accumulate_bls377_g1 +47[89][0-9] '
expect '^EXCESS zk_accumulate_bls381_g1 +320[0-9] '
expect '^EXCESS zk_accumulate_bls381_g2 +180[0-9] '
expect '^EXCESS zk_accumulate_bn254_g1 +219[0-9] '
expect '^EXCESS zk_accumulate_bn254_g2 +657[0-9] '
expect '^EXCESS zk_warp_accumulate_bls377_g1_tensor +115[0-9] '
expect '^EXCESS zk_warp_accumulate_bn254_g1_tensor +137[0-9] '

gate 0 13.0 frames "$faults"
expect 'binds only CUDA 12.9'

# Finding nothing to measure is no pass, with any toolkit.
gate 1 13.0 multiplies "$scalars"
expect 'the probes have no kernels'
