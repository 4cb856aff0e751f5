# shellcheck shell=bash
# shellcheck disable=SC2154 # scripts/interop sets zkrig, scratch, libraries and simulator.
# The part gnark of scripts/interop. Source tests/interop/libraries.sh first.

# each_gnark_folder COMMAND...: gives it the curve and the folder of each circuit that `files` has written.
each_gnark_folder() {
    local folder name
    for folder in "$scratch"/files/*; do
        name=${folder##*/}
        "$@" "${name%-*}" "$folder" || die "that was for $name"
    done
}

# gnark_takes_ours PROVER... CURVE FOLDER: the prover is given the two files, and where to put the proof and inputs.
gnark_takes_ours() {
    local curve=${*: -2:1} folder=${*: -1}
    rm -f "$folder"/ours.*
    "${@:1:$#-2}" "$folder"/{key.zkrig,witness.zkrig,ours.proof,ours.json} &>"$scratch/log" || die "$(<"$scratch/log")"
    "$peer" verify "$curve" "$folder"/{vk.compressed,public.bin,ours.proof} || return
    [[ $(jq --compact-output . "$folder/ours.json") == '["11","15"]' ]] ||
        die "the public inputs are not the circuit's: $(<"$folder/ours.json")"
}

# flip_bits FILE OFFSET MASK: leaves the changed copy in $scratch/tampered.
flip_bits() {
    local byte
    cp "$1" "$scratch/tampered"
    byte=$(od --address-radix n --format u1 --skip-bytes "$2" --read-bytes 1 "$1")
    printf '%b' "\\x$(printf %x $((byte ^ $3)))" | dd of="$scratch/tampered" bs=1 seek="$2" conv=notrunc status=none
}

# is_refused VK PUBLIC PROOF
is_refused() {
    local status=0
    "$zkrig" verify "$@" &>"$scratch/log" || status=$?
    ((status == 1)) || die "zkrig verify gave the status $status: $(<"$scratch/log")"
}

# we_judge_theirs CURVE FOLDER: each point of the proof is negated in turn, which keeps it in its group.
we_judge_theirs() {
    local form offset size=48 vk=$2/vk.compressed public=$2/public.bin proof=$2/proof.compressed sign=32
    [[ $1 != bn254 ]] || size=32 sign=64
    for form in compressed raw; do
        "$zkrig" verify "$2/vk.$form" "$public" "$2/proof.$form" &>"$scratch/log" || die "$(<"$scratch/log")"
    done
    local offsets=(0 "$size" $((3 * size)))
    [[ $2 == *-0 ]] || mapfile -t -O 3 offsets < <(seq $((4 * size + 4)) "$size" $(($(wc --bytes <"$proof") - 1)))
    for offset in "${offsets[@]}"; do
        flip_bits "$proof" "$offset" "$sign" && is_refused "$vk" "$public" "$scratch/tampered" || return
    done
    flip_bits "$public" $(($(wc --bytes <"$public") - 1)) 1 && is_refused "$vk" "$scratch/tampered" "$proof"
}

# In a shell of its own, which stops the pool and the rig as it ends.
gnark_through_pool() (
    local stratum api pin status=0
    local -x ZKRIG_CLIENT_TOKEN=the-client-token ZKRIG_WORKER_TOKEN=the-worker-token
    local -x ZKRIG_TOKEN=$ZKRIG_CLIENT_TOKEN ZKRIG_PASS=$ZKRIG_WORKER_TOKEN
    trap 'jobs -p | xargs --no-run-if-empty kill; wait' EXIT
    openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=pool -keyout "$scratch/tls.key" \
        -out "$scratch/tls.crt" 2>/dev/null && pin=$(openssl x509 -in "$scratch/tls.crt" -noout -fingerprint -sha256) || exit
    pin=${pin#*=}
    : >"$scratch/pool.log"
    "$zkrig" pool --data "$scratch/pool" --listen 0 --tls-cert "$scratch/tls.crt" --tls-key "$scratch/tls.key" \
        &>"$scratch/pool.log" &
    stratum=$(invitation 'zkrig run -o') && api=$(invitation 'zkrig submit --pool') || exit
    verdict "a job of the Go package ends with its context" timeout 60 "$without_cgo" pool-without-rigs "$api" "$pin" ||
        status=1

    "$zkrig" run -o "$stratum" -u rig --tls-fingerprint "$pin" --cpu-only --key-cache "$scratch/rig-keys" \
        &>"$scratch/rig.log" &
    verdict "gnark 0.16 verifies our proofs through a pool, without cgo" timeout 120 "$without_cgo" pool "$api" "$pin" ||
        status=1
    verdict "gnark 0.14 verifies our proofs through a pool" timeout 120 "${peers[0.14]}" pool "$api" "$pin" || status=1
    verdict "gnark verifies the proofs of zkrig submit" \
        each_gnark_folder gnark_takes_ours timeout 120 "$zkrig" submit --pool "$api" --tls-fingerprint "$pin" || status=1
    ((status == 0)) || die "$(tail "$scratch"/{pool,rig}.log)"
)

test_pool_client() {
    go test -C "$gnark_source" -count 1 -vet off zkrig/internal/api >"$scratch/log" || die "$(<"$scratch/log")"
}

check_gnark() {
    local version peer without_cgo status=0 scratch=$scratch/gnark
    local -A peers
    local -x LD_LIBRARY_PATH=$libraries
    use_go_for_checks
    need_packages openssl
    peers[0.16]=$(build_gnark gnark-0.16 "$libraries") &&
        peers[0.14]=$(build_gnark gnark-0.14 "$libraries" -modfile gnark-0.14.mod) &&
        without_cgo=$(CGO_ENABLED=0 build_go_module "$gnark_source" gnark-without-cgo) &&
        mkdir "$scratch" && build_call_log || return

    for version in 0.14 0.16; do
        verdict "gnark $version verifies our proofs from the CPU" run_on CPU "${peers[$version]}" local "$scratch/keys" ||
            status=1
    done
    peer=${peers[0.16]}
    "$peer" files "$scratch/files" || return
    verdict "we judge gnark's true and tampered proofs" each_gnark_folder we_judge_theirs || status=1
    verdict "gnark verifies the proofs of zkrig prove" each_gnark_folder gnark_takes_ours "$zkrig" prove --cpu-only ||
        status=1
    [[ -z $simulator ]] || cards=1 verdict "gnark verifies our proofs from the simulated GPU" \
        run_on 'simulated GPU' "$peer" local-briefly || status=1
    verdict "a dump larger than the memory budget is streamed" run_on CPU "$peer" stream "$scratch/keys" || status=1
    verdict "the Go package withstands a pool's faults" test_pool_client || status=1
    gnark_through_pool || status=1
    return "$status"
}
