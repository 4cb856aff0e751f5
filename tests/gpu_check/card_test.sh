#!/usr/bin/env bash
# The parts of the GPU check that only a real card reaches, on a renamed simulator and stand-ins for NVIDIA's
# tools. The stand-ins print what those tools are documented to; they cannot show that the real ones do.
#
# usage: card_test.sh BUILD
set -euo pipefail

# shellcheck source=scripts/lib/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../scripts/lib/common.sh"

build=$1
scratch=$(mktemp --directory)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
mkdir driver tools bin
LC_ALL=C sed 's/Simulated GPU/Pretended GPU/g' "$build/gpusim/libcuda.so.1" >driver/libcuda.so.1
ln -s "$build/tests/gpu_check/gpu_compare" "$build/libexec/zkrig/prover" "$build/tests/compare/library_timer" bin
ln -s "$root/tests/compare" table
echo "revision none" >revision

# stand_in FILE: takes its body from stdin.
stand_in() {
    { echo '#!/usr/bin/env bash' && cat; } >"$1"
    chmod +x "$1"
}

# The last of a repeated flag counts, so these cut a card's work down to the simulator's. The benchmarks of BN254
# and BLS12-381 would take the same turns as the others.
stand_in bin/zkrig <<END
[[ "\$1 \$2" != "bench msm-bls12-377" ]] || echo "[12:00:00] gpu0: \$TRIAL_OUTCOME" >&2
case "\$1 \$2" in
"bench --help") "$build/zkrig" "\$@" | grep -v -e -bn254 -e -bls12-381; exit ;;
"bench groth16"*) set -- "\$@" --seconds 0.1 ;;
"bench "*-commit) set -- "\$@" --log-n 4 --columns 2 --seconds 0.1 ;;
bench*) set -- "\$@" --log-n 4 --batch 2 --seconds 0.1 ;;
pool*) set -- "\$@" --degree 15 --target 2 ;;
run*) set -- "\$@" --degree 15 --batch 2 ;;
esac
exec "$build/zkrig" "\$@"
END
stand_in tools/nvidia-smi <<'END'
echo "0, 97, 301.50, 1980, 61, 2048"
END
stand_in tools/compute-sanitizer <<'END'
[[ $2 != "${FAULTY_TOOL:-}" ]] || { echo "========= ERROR SUMMARY: 1 error" && exit 1; }
echo "========= ERROR SUMMARY: 0 errors"
END
stand_in tools/ncu <<'END'
echo '"ID","Process ID","Kernel Name","Block Size","Metric Name","Metric Unit","Metric Value"'
echo '"0","7","zk_first","(128, 1, 1)","gpu__time_duration.sum","ns","1,500,000"'
echo '"1","7","zk_first","(128, 1, 1)","gpu__time_duration.sum","ns","250,000"'
END

# check STATUS ARGUMENT...
check() {
    local status=0
    LD_LIBRARY_PATH=$scratch/driver PATH=$scratch/tools:$PATH "$root/tests/gpu_check/run.sh" --programs "$scratch" \
        --log-n 4 --patience 20 --report report "${@:2}" || status=$?
    ((status == $1)) || die "gpu-check ${*:2} exited with $status, expected $1"
}

expect() {
    grep -qE "$1" report || die "no line of the report matches $1"
}

export TRIAL_OUTCOME='not using its tensor cores for BLS12-377 G1'
check 0 bench groth16 mining compare sanitizer profile table --rows '4 streams|prover, dense 2.4|NTT from C, 2.6|bench, bits'
expect '^zkrig gpu-check.*: passed$'
expect '^aleo +gpu0( +[0-9.]+){3} +-$'
expect '^  gpu0: not using its tensor cores for BLS12-377 G1$'
expect '^groth16 --log-n 4 --witness bits +gpu0( +[0-9.]+){4}$'
expect '^nvidia-smi card 0: 97.0% busy'
expect '^  nvidia-smi card 0: 97% busy under load$'
expect '^Aleo attempt, 4 streams( +[0-9.]+){2} +-$'
expect '^Groth16 prover, dense 2\^4 +[0-9.]+ +- +-$'
expect '^Groth16 bench, bits 2\^5( +[0-9.]+){3}$'
expect '^NTT from C, 2\^5 +[0-9.]+ +- +-$'
expect 'the worker took [0-9]+% of one CPU'
expect '^msm-table +bls12-377 +2\^4 +1 same( +[0-9.]+){6} '
expect '^  zk_first +2 +1.750$'

FAULTY_TOOL=racecheck check 1 sanitizer
expect '^sanitizer .* FAILED$'
