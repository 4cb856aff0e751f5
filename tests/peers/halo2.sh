# shellcheck shell=bash
# shellcheck disable=SC2154 # root and dev_cache come from scripts/lib/common.sh.
# The two builds of tests/interop/halo2. Source tests/peers/toolchains.sh first.

halo2_version=0.5.3
halo2_peer_source=$root/tests/interop/halo2
halo2_patch=$root/lib/halo2/halo2-axiom-$halo2_version.patch

# cargo_halo2 FOLDER NAME PROFILE [CARGO_FLAG...]: builds the folder's program, and prints the path of a copy
# with that name. The two builds share their dependencies, and so also the place where cargo leaves them.
cargo_halo2() {
    local program=$dev_cache/peers/$2-$3
    note "building $2 (slow only the first time)"
    cargo build --quiet --manifest-path "$1/Cargo.toml" --target-dir "$dev_cache/cargo" --profile "${@:3}" >&2 ||
        die "cargo could not build $2; its errors are above"
    install -D "$dev_cache/cargo/$3/halo2-peer" "$program" && echo "$program"
}

# build_halo2 LIBRARY_FOLDER PROFILE [CARGO_FLAG...]: on halo2-axiom as it is published. Both builds need that folder
# in LD_LIBRARY_PATH when they run.
build_halo2() {
    rust_manifest=$halo2_peer_source/Cargo.toml need_rust
    ZKRIG_LIB_DIR=$1 cargo_halo2 "$halo2_peer_source" halo2-unpatched "${@:2}" --locked
}

# build_patched_halo2 LIBRARY_FOLDER PROFILE [CARGO_FLAG...]: does as docs/halo2.md tells users to, in the cache.
build_patched_halo2() {
    local folder=$dev_cache/halo2-patched
    rust_manifest=$halo2_peer_source/Cargo.toml need_rust
    mkdir -p "$folder/prover"
    patch_crate halo2-axiom "$halo2_peer_source" "$halo2_patch" "$folder/halo2-axiom" ||
        die "could not patch a copy of halo2-axiom $halo2_version"
    # The copies keep their times, which are what cargo goes by.
    rm -rf "$folder/zkrig" "$folder/prover/src"
    mkdir "$folder/zkrig"
    cp --archive "$root"/lib/rust/{Cargo.toml,axiom,build.rs,src} "$folder/zkrig"
    cp --archive "$halo2_peer_source"/{Cargo.toml,Cargo.lock,src} "$folder/prover"
    sed --in-place 's|\.\./\.\./\.\./lib/rust|../zkrig|' "$folder/prover/Cargo.toml"
    cat >>"$folder/prover/Cargo.toml" <<'END'

[patch.crates-io]
halo2-axiom = { path = "../halo2-axiom" }

[dependencies.zkrig]
path = "../zkrig"
END
    ZKRIG_LIB_DIR=$1 cargo_halo2 "$folder/prover" halo2-patched "${@:2}" --no-default-features --features patched \
        --offline
}
