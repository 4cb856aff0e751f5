# shellcheck shell=bash
# shellcheck disable=SC2154 # scripts/interop sets zkrig, scratch and simulator, and check_halo2 sets unpatched.
# Whole halo2 proofs of the circuits in src/whole/examples. Source tests/interop/libraries.sh first.

# whole CIRCUIT COMMAND...
whole() {
    "$unpatched" whole "$1" "$scratch/$1" "${@:2}"
}

# from_crate CIRCUIT CARDS: 0 is the CPU.
from_crate() {
    local cards=$2 backend=CPU
    ((cards == 0)) || backend='simulated GPU'
    run_on "$backend" "$unpatched" whole "$1" "$scratch/$1" check-prover || return
    ((cards > 0)) || return 0
    local launches=$scratch/$1/launches-$cards
    jq --slurp --compact-output 'map(select(.device and (.kernel | not)).launches)' "$scratch/counters" >"$launches"
    jq --exit-status "length == $cards and min > 0" "$launches" >/dev/null ||
        die "expected $cards cards to launch kernels, and their counts are $(<"$launches")"
    echo "$(<"$launches") launches"
}

# shares_work CIRCUIT: known-answer tests launch kernels too. Two more cards' tests are part of what three cards
# launch beyond one, so a card that launches over half of that has also worked on the proofs.
shares_work() {
    jq --exit-status --slurp '(.[1] | min) > ((.[1] | add) - .[0][0]) / 2' "$scratch/$1"/launches-{1,3} >/dev/null
}

# from_advice CIRCUIT
from_advice() {
    run_on CPU "$unpatched" whole "$1" "$scratch/$1" from-advice ours >/dev/null
}

# from_files CIRCUIT PROVER...: the prover is given a key and a witness, and where to put the proof and instances.
from_files() {
    local opening folder=$scratch/$1
    for opening in shplonk gwc; do
        rm -f "$folder"/ours.*
        "${@:2}" "$folder"/{"$opening.pk",witness,ours.proof,ours.json} &>"$scratch/log" || die "$(<"$scratch/log")"
        whole "$1" judge "$opening" "$folder/ours.proof" || return
        [[ $(jq --compact-output . "$folder/ours.json") == "$(jq --compact-output . "$folder/instances.json")" ]] ||
            die "the instances are not the circuit's: $(<"$folder/ours.json")"
    done
}

# refuses_witness PROVER...: the one that check-refusals has left.
refuses_witness() {
    local folder=$scratch/lookups
    rm -f "$folder"/ours.*
    ! "$@" "$folder"/{shplonk.pk,broken.witness,ours.proof,ours.json} &>"$scratch/log" || die "it was taken"
    [[ ! -e $folder/ours.proof ]] || die "it left a proof"
    grep 'step, constraint 1' "$scratch/log" | grep --quiet --word-regexp 'row 3' ||
        die "expected the gate and the row in: $(<"$scratch/log")"
}

# check_from_files WAY PROVER...
check_from_files() {
    local circuit status=0
    for circuit in ledger lookups bare; do
        verdict "halo2-axiom verifies our proofs of '$circuit' $1" from_files "$circuit" "${@:2}" || status=1
    done
    verdict "a broken witness is told by gate and row $1" refuses_witness "${@:2}" || status=1
    return "$status"
}

# In a shell of its own, which stops the pool and the rig as it ends.
check_through_pool() (
    local stratum api
    trap 'jobs -p | xargs --no-run-if-empty kill; wait' EXIT
    : >"$scratch/pool.log"
    "$zkrig" pool --data "$scratch/pool" --listen 0 &>"$scratch/pool.log" &
    stratum=$(invitation 'zkrig run -o') && api=$(invitation 'zkrig submit --pool') || exit
    "$zkrig" run -o "$stratum" -u rig --cpu-only --key-cache "$scratch/rig-keys" &>"$scratch/rig.log" &
    check_from_files 'through a pool' timeout 120 "$zkrig" submit --pool "$api" || die "$(tail "$scratch"/{pool,rig}.log)"
)

check_whole_proofs() {
    local circuit count status=0
    for circuit in ledger lookups phases bare; do
        whole "$circuit" export || return
        verdict "we judge halo2-axiom's true and tampered proofs of '$circuit'" \
            whole "$circuit" check-verifier "$zkrig" || status=1
        verdict "halo2-axiom verifies our proofs of '$circuit' from the CPU" from_crate "$circuit" 0 || status=1
        for count in ${simulator:+1 3}; do
            verdict "halo2-axiom verifies our proofs of '$circuit' from $count simulated card(s)" \
                from_crate "$circuit" "$count" || status=1
        done
    done
    [[ -z $simulator ]] || verdict "each of three cards works on 'ledger'" shares_work ledger || status=1
    verdict "halo2-axiom verifies our proof of 'ledger' from finished advice" from_advice ledger || status=1
    verdict "the crate refuses broken witnesses and wrong arguments" \
        run_on CPU "$unpatched" whole lookups "$scratch/lookups" check-refusals || status=1
    check_from_files 'by zkrig prove' "$zkrig" prove --cpu-only || status=1
    check_through_pool || status=1
    return "$status"
}
