# shellcheck shell=bash
# shellcheck disable=SC2154 # scripts/compare sets what ours.sh lists, and libraries.
# The timers of MSM, NTT and Aleo's puzzle that need another language.

# from_rust msm|bases-msm|ntt SIZE
from_rust() {
    "$library_timer" inputs "${2#2^}" | "$rust_timer" "$1" "$seconds"
}

need_from_rust() {
    rust_manifest=$root/tests/compare/rust/Cargo.toml need_rust
    ZKRIG_LIB_DIR=$libraries cargo build --quiet --locked --release --manifest-path "$root/tests/compare/rust/Cargo.toml" \
        --target-dir "$dev_cache/cargo" || die "cargo could not build rust-timer; its errors are above"
    rust_timer=$dev_cache/cargo/release/rust-timer
}

# gnark WORKLOAD SIZE
gnark() {
    "$gnark_peer" "$1" "${2#2^}" "$seconds"
}

need_gnark() {
    gnark_peer=$(build_go gnark)
    peers+=("$(grep -o 'gnark-crypto v[^ ]*' "$root/tests/peers/gnark/go.mod").")
}

# blst SIZE
blst() {
    gnark msm-blst "$1"
}

need_blst() {
    need gnark
    peers+=("$(grep -o 'blst v[^ ]*' "$root/tests/peers/gnark/go.mod"), with its assembly.")
}

# plonky3 natural|bit-reversed SIZE COLUMNS
plonky3() {
    "$plonky3_peer" "$1" "${2#2^}" "$3" "$seconds"
}

need_plonky3() {
    plonky3_peer=$(build_plonky3)
    peers+=("Plonky3 $(pinned_version plonky3 p3-dft), built for this CPU: the fastest of three of its transforms.")
}

# snarkvm miss|share. A miss is an error there, which must not pay for a backtrace.
snarkvm() {
    RUST_BACKTRACE=0 RUST_LIB_BACKTRACE=0 "$snarkvm_peer" "$1" "$seconds"
}

need_snarkvm() {
    snarkvm_peer=$(RUSTFLAGS='-C target-cpu=native' build_rust snarkvm-peer release)
    peers+=("snarkVM $(sed -n 's/^snarkvm-ledger-coinbase = "=\(.*\)"$/\1/p' "$rust_manifest"), built with thin LTO for this CPU.")
}
