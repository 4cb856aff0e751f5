# shellcheck shell=bash
# shellcheck disable=SC2154 # root and dev_cache come from scripts/lib/common.sh.
# The peers over Goldilocks, each built for this CPU. Source tests/peers/toolchains.sh first.

# pinned_version PEER CRATE
pinned_version() {
    sed -n "s/^$2 = .*\"=\([^\"]*\)\".*/\1/p" "$root/tests/peers/$1/Cargo.toml"
}

# cargo_peer PEER: builds tests/peers/PEER with the cargo on PATH, and prints its program.
cargo_peer() {
    note "building $1-peer (slow only the first time)"
    RUSTFLAGS='-C target-cpu=native' cargo build --quiet --locked --release --target-dir "$dev_cache/cargo-$1" \
        --manifest-path "$root/tests/peers/$1/Cargo.toml" >&2 || die "cargo could not build $1-peer; its errors are above"
    echo "$dev_cache/cargo-$1/release/$1-peer"
}

build_plonky3() {
    rust_manifest=$root/tests/peers/plonky3/Cargo.toml need_rust
    cargo_peer plonky3
}

# The crate uses unstable features, and its AVX-512 code builds only with the Rust of its time.
build_boojum() {
    local version prefix
    version=$(sed -n 's/^rust-version = "\(.*\)"$/\1/p' "$root/tests/peers/boojum/Cargo.toml")
    prefix=$dev_cache/rust-$version
    if [[ ! -x $prefix/bin/cargo ]]; then
        have_command micromamba || die "the boojum crate needs Rust $version in $prefix; install micromamba to get it"
        note "installing Rust $version from conda-forge into $prefix"
        micromamba create --quiet --yes --prefix "$prefix" --channel conda-forge "rust=$version" >&2 ||
            die "micromamba could not install Rust $version"
    fi
    PATH=$prefix/bin:$PATH RUSTC_BOOTSTRAP=1 cargo_peer boojum
}
