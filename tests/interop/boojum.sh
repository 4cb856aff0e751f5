# shellcheck shell=bash
# shellcheck disable=SC2154 # scripts/interop sets scratch and libraries.
# The part of scripts/interop in which Boojum calls libzkrig. Source tests/interop/libraries.sh first.

# Two blocks of SHA-256. Its tables alone need 2^14 rows.
boojum_bytes=100

# boojum_judges VERDICT [PART]: of our proof, by the key that the published crate made.
boojum_judges() {
    local found
    found=$("$unpatched" verify "$scratch/their-key" "$scratch/our-proof" "${@:2}") || return
    [[ $found == "$1" ]] || die "Boojum $found the proof${2:+ with its $2 changed}, expected it to be $1"
}

boojum_refuses() {
    local part
    for part in input cap leaf path fri; do
        boojum_judges refused "$part" || return
    done
}

# boojum_proof BACKEND. The setup, the witness, the second stage and the quotient have a tree each, and so have
# FRI's first two layers. Their columns are extended in ten sets.
boojum_proof() {
    run_on "$1" "$patched" prove "$boojum_bytes" 2 "$scratch"/our-{key,proof} >/dev/null && boojum_judges accepted &&
        cmp "$scratch"/{their,our}-key && cmp "$scratch"/{their,our}-proof &&
        count_calls zkrig_boojum_commit=10 zkrig_boojum_tree=6
}

boojum_other_hashers() {
    run_on CPU "$patched" other-hashers >"$scratch/our-caps" && "$unpatched" other-hashers | cmp - "$scratch/our-caps" ||
        return
    [[ ! -s $scratch/calls ]] || die "these calls reached us: $(<"$scratch/calls")"
}

check_boojum() {
    local unpatched patched backend status=0
    unpatched=$(build_boojum_prover boojum-unpatched) && patched=$(build_patched_boojum "$libraries") &&
        build_call_log && "$unpatched" prove "$boojum_bytes" 2 "$scratch"/their-{key,proof} >/dev/null || return
    while read -r backend; do
        verdict "Boojum verifies its patched build's proof from the $backend" boojum_proof "$backend" || status=1
    done < <(backends)
    verdict "Boojum refuses that proof when it is tampered with" boojum_refuses || status=1
    verdict "the patch leaves other hashers to Boojum" boojum_other_hashers || status=1
    return "$status"
}
