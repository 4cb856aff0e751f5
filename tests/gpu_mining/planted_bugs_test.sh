#!/usr/bin/env bash
# Plants bugs in the product's own kernels and calls, and checks that the unchanged tests catch each.
#   planted_bugs_test.sh FOLDER_OF_THE_PLANTING_DRIVER ZKRIG TEST_CONFORMANCE
set -euo pipefail

export LD_LIBRARY_PATH=$1
selftest=("$2" selftest --devices 0 --cpu-tier portable)
conformance=$3

# expect WHAT STATUS PATTERN [NAME=VALUE...] COMMAND...
expect() {
    local what=$1 expected=$2 pattern=$3 output status=0
    output=$(env "${@:4}" 2>&1) || status=$?
    if [[ $status != "$expected" ]] || ! grep -Eq "$pattern" <<<"$output"; then
        printf '%s: expected status %s and "%s", found status %s and:\n%s\n' \
            "$what" "$expected" "$pattern" "$status" "$output"
        exit 1
    fi
    printf '%s: %s\n' "$what" "$(grep -E -m 1 "$pattern" <<<"$output")"
}

ntt_pass=PLANT_KERNEL=zk_ntt_pass_bls377_fr
expect "an edit that changes nothing" 0 'ok +gpu0 .* NTT' \
    "$ntt_pass" PLANT_OLD=bar.sync PLANT_NEW=bar.sync "${selftest[@]}"

for barrier in 0 1; do
    expect "the NTT without barrier $barrier" 1 'FAILED +gpu0 .* not the known answer' \
        "$ntt_pass" "PLANT_OLD=bar.sync 0;" PLANT_SKIP=$barrier "${selftest[@]}"
done
expect "the NTT without its warps' barrier" 1 'FAILED +gpu0 .* not the known answer' \
    "$ntt_pass" "PLANT_OLD=bar.warp.sync -1;" "${selftest[@]}"

# The first such comparison is the one that keeps a thread's index within the batch.
for kernel in hash vector; do
    expect "an index of $kernel that runs one too far" 1 ":F:$kernel:" \
        "PLANT_KERNEL=zk_${kernel}_bls377_fr" PLANT_OLD=setp.ge.u64 PLANT_NEW=setp.gt.u64 \
        CK_RUN_CASE=$kernel "$conformance"
done

expect "no event wait" 1 ':F:streams:events_hand_work_from_stream_to_stream' \
    PLANT_NO_EVENT_WAIT=1 CK_RUN_CASE=streams "$conformance"
