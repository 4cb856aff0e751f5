# shellcheck shell=bash
# shellcheck disable=SC2154 # scripts/compare sets what ours.sh lists, and libraries.
# halo2's timers. The ledger is halo2-base's circuit in tests/interop/halo2.

declare -A halo2_peers

# build_timed_halo2 BUILDER
build_timed_halo2() {
    local flags=(release)
    [[ $(uname --machine) != x86_64 ]] || flags+=(--features asm)
    RUSTFLAGS='-C target-cpu=native' "$1" "$libraries" "${flags[@]}"
}

# halo2_stage SIZE dense|bits COLUMNS
halo2_stage() {
    "${halo2_peers[unpatched]}" time-stage "${1#2^}" "$3" "$2" "$seconds"
}

need_halo2_stage() {
    halo2_peers[unpatched]=$(build_timed_halo2 build_halo2)
    peers+=("halo2-axiom $halo2_version, built with thin LTO for this CPU, and on x86-64 with its assembly.")
}

# make_halo2_params K FOLDER
make_halo2_params() {
    "${halo2_peers[unpatched]}" setup "$@"
}

# halo2_proof patched|unpatched SIZE: one proof. The time leaves out making the keys, and the peak does not.
halo2_proof() {
    local folder=$circuits/halo2-${2#2^}
    keep_folder "$folder" make_halo2_params "${2#2^}" &&
        with_peak "${halo2_peers[$1]}" prove "$folder/raw.params" "$scratch/proof" &&
        "${halo2_peers[unpatched]}" verify "$folder/raw.params" "$scratch/proof"
}

need_halo2_proof() {
    need halo2_stage
    halo2_peers[patched]=$(build_timed_halo2 build_patched_halo2)
}

# make_ledger K FOLDER
make_ledger() {
    "${halo2_peers[unpatched]}" whole ledger "$2" export "$1"
}

# ledger_folder SIZE
ledger_folder() {
    keep_folder "$circuits/halo2-ledger-${1#2^}" make_ledger "${1#2^}" && echo "$circuits/halo2-ledger-${1#2^}"
}

# ledger SIZE WAY...
ledger() {
    local folder
    folder=$(ledger_folder "$1") && prove_files "$folder"/{shplonk.pk,witness} "${@:2}" &&
        "${halo2_peers[unpatched]}" whole ledger "$folder" judge shplonk "$scratch/proof"
}

need_ledger() {
    need halo2_stage
    peers+=("halo2-base's circuit has 8 gate and 2 lookup columns of range checks and Poseidon hashes.")
}

# ledger_from_advice SIZE ours|theirs: one proof, in a process that reads halo2's params, key and finished advice. The
# time leaves out that reading, and the peak does not.
ledger_from_advice() {
    local folder
    folder=$(ledger_folder "$1") && with_peak "${halo2_peers[unpatched]}" whole ledger "$folder" from-advice "$2"
}

need_ledger_from_advice() {
    need ledger
}
