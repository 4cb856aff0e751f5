# shellcheck shell=bash
# shellcheck disable=SC2154 # scripts/compare sets what ours.sh lists, and libraries.
# Boojum's timers.

declare -A boojum_provers

# boojum SIZE COLUMNS
boojum() {
    "$boojum_peer" time "${1#2^}" "$2" "$seconds"
}

need_boojum() {
    boojum_peer=$(build_boojum)
    peers+=("boojum $(pinned_version boojum boojum), built with thin LTO for this CPU.")
}

# boojum_proof patched|unpatched: one proof, of 2^17 rows. The time leaves out the setup and the witness, and the peak
# does not.
boojum_proof() {
    with_peak "${boojum_provers[$1]}" prove 16384 "$ZKRIG_THREADS" "$scratch"/{key,proof} || return
    [[ $("${boojum_provers[unpatched]}" verify "$scratch"/{key,proof}) == accepted ]] || die "Boojum refused the $1 proof"
}

need_boojum_proof() {
    boojum_provers[unpatched]=$(build_boojum_prover boojum-unpatched)
    boojum_provers[patched]=$(build_patched_boojum "$libraries")
}
