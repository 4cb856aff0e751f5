# shellcheck shell=bash
# shellcheck disable=SC2154 # root and dev_cache come from scripts/lib/common.sh.
# The peers over Goldilocks, each built for this CPU. Source tests/peers/toolchains.sh first.

# pinned_version PEER CRATE
pinned_version() {
    sed -n "s/^$2 = .*\"=\([^\"]*\)\".*/\1/p" "$root/tests/peers/$1/Cargo.toml"
}

# cargo_peer PEER PROGRAM [FOLDER CARGO_FLAG]: builds a program of tests/peers/PEER, or of a changed copy of that
# in FOLDER, with the cargo on PATH, and prints its path.
cargo_peer() {
    note "building $2${3:+ in $3} (slow only the first time)"
    RUSTFLAGS='-C target-cpu=native' cargo build --quiet "${4:---locked}" --release --bin "$2" \
        --target-dir "$dev_cache/cargo-$1" --manifest-path "${3:-$root/tests/peers/$1}/Cargo.toml" >&2 ||
        die "cargo could not build $2; its errors are above"
    echo "$dev_cache/cargo-$1/release/$2"
}

build_plonky3() {
    rust_manifest=$root/tests/peers/plonky3/Cargo.toml need_rust
    cargo_peer plonky3 plonky3-peer
}

# with_boojums_rust COMMAND...: the crate uses unstable features, and builds only with the Rust of its time.
with_boojums_rust() {
    local version prefix
    version=$(sed -n 's/^rust-version = "\(.*\)"$/\1/p' "$root/tests/peers/boojum/Cargo.toml")
    prefix=$dev_cache/rust-$version
    if [[ ! -x $prefix/bin/cargo ]]; then
        have_command micromamba || die "the boojum crate needs Rust $version in $prefix; install micromamba to get it"
        note "installing Rust $version from conda-forge into $prefix"
        micromamba create --quiet --yes --prefix "$prefix" --channel conda-forge "rust=$version" >&2 ||
            die "micromamba could not install Rust $version"
    fi
    PATH=$prefix/bin:$PATH RUSTC_BOOTSTRAP=1 "$@"
}

build_boojum() {
    with_boojums_rust cargo_peer boojum boojum-peer
}

# build_boojum_prover NAME [FOLDER CARGO_FLAG]: prints the path of a copy with that name. The builds with and
# without our patch share their dependencies, and so also the place where cargo leaves them.
build_boojum_prover() {
    local built
    built=$(with_boojums_rust cargo_peer boojum boojum-prover "${@:2}") &&
        install -D "$built" "$dev_cache/peers/$1" && echo "$dev_cache/peers/$1"
}

# build_patched_boojum LIBRARY_FOLDER: does as docs/boojum.md tells users to, in the cache.
build_patched_boojum() {
    local folder=$dev_cache/boojum-patched source=$root/tests/peers/boojum version
    version=$(pinned_version boojum boojum)
    # The copies keep their times, which are what cargo goes by.
    rm -rf "$folder/zkrig" "$folder/prover"
    mkdir -p "$folder/zkrig" "$folder/prover"
    cp --archive "$root"/lib/rust/{Cargo.toml,build.rs,src} "$folder/zkrig"
    cp --archive "$source"/{Cargo.toml,Cargo.lock,src} "$folder/prover"
    printf '\n[patch.crates-io]\nboojum = { path = "../boojum" }\n' >>"$folder/prover/Cargo.toml"
    with_boojums_rust patch_crate boojum "$source" "$root/lib/boojum/boojum-$version.patch" "$folder/boojum" ||
        die "could not patch a copy of boojum $version"
    ZKRIG_LIB_DIR=$1 build_boojum_prover boojum-patched "$folder/prover" --offline
}
