#!/usr/bin/env bash
# A bundle runs from another folder, owns up to the simulator, and fails on a card that is wrong or missing.
#
# usage: gpu_check_test.sh BUILD, with the simulated driver on LD_LIBRARY_PATH
set -euo pipefail

# shellcheck source=scripts/lib/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../scripts/lib/common.sh"

scratch=$(mktemp --directory)
trap 'rm -rf "$scratch"' EXIT
"$root/scripts/gpu-check" --build "$1" --bundle "$scratch/packed"
mv "$scratch/packed" "$scratch/moved here"
cd "$scratch"
report=gpu-check-report.txt

# check STATUS ARGUMENT...
check() {
    local status=0
    rm -f "$report"
    "./moved here/gpu-check" --patience 20 "${@:2}" || status=$?
    ((status == $1)) || die "gpu-check ${*:2} exited with $status, expected $1"
}

expect() {
    grep -qE "$1" "$report" || die "no line of the report matches $1"
}

! tar --list --file "moved here/programs.tar.gz" | grep -E 'libcuda|libnvidia' || die "the bundle holds a driver"

check 0
head -n 1 "$report" | grep -q '^SIMULATED GPU' || die "the report does not start by naming the simulator"
expect ': passed on the simulator only$'
for stage in devices selftest conformance compare bench groth16 mining table; do expect "^$stage +[0-9]+ s  passed$"; done
expect '^sanitizer .* skipped: '
for workload in aleo groth16{,-bls12-381} halo2 msm-{bls12-377,{bls12-381,bn254}-g{1,2}} ntt-{bls12-377,bls12-381,bn254,goldilocks} \
    {halo2,boojum}-commit; do
    expect "^$workload .* gpu0 +[1-9][0-9]*$"
done
expect '^zkrig prove on gpu0: verified$'
for row in 'Groth16 '{prover,drop-in,pool} {MSM,NTT}' from C' 'NTT Goldilocks'; do expect "^$row.* checked$"; done
for row in {sparse,msm-wires}' +'{bn254,bls12-381} 'msm +'{bn254,bls12-381}-g2; do expect "^$row .* same$"; done
! grep -E '[0-9]/s|attempts/s|PER SECOND| ms\b' "$report" || die "the report shows a rate of the simulator's"

check 0 --own-glibc conformance
expect 'glibc included'

# The card computes wrongly. Each stage must see that for itself, and none may stop the next.
GPUSIM_FAULTS=wrong check 1 --log-n 4
expect '^zkrig gpu-check.*: FAILED$'
for stage in selftest bench groth16 mining compare conformance table; do expect "^$stage +[0-9]+ s  FAILED$"; done
expect '^msm-table .* WRONG '

GPUSIM_DEVICES=2 GPUSIM_CAPABILITY=8.6,5.2 check 1 devices
expect '^gpu1: .*sm_52'

GPUSIM_DEVICES=0 check 1
expect '^No GPU was found'
check 2 --log-n 99

# The check names the conformance cases and groups, so it must learn of a new one.
# shellcheck source=tests/gpu_check/stages.sh
source "$root/tests/gpu_check/stages.sh"
diff <(printf '%s\n' "${conformance_cases[@]}" points | sort) \
    <(grep -oE '\{"[a-z_]+", zk_add_' "$root/tests/conformance/suite.c" | cut -d '"' -f 2 | sort) ||
    die "the cases in tests/gpu_check/stages.sh are not those of the conformance suite"
diff <(printf '%s\n' "${conformance_groups[@]}") \
    <(grep -oE '\{"[a-z0-9-]+", choose_' "$root/tests/conformance/suite.c" | cut -d '"' -f 2) ||
    die "the groups in tests/gpu_check/stages.sh are not those of the conformance suite"
