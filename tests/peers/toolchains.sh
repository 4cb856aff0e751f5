# shellcheck shell=bash
# shellcheck disable=SC2154 # root and dev_cache come from scripts/lib/common.sh.
# The toolchains that the peers are written for. Source scripts/lib/common.sh first.

rust_manifest=$root/tests/interop/Cargo.toml

# version_at_least FOUND WANTED
version_at_least() {
    printf '%s\n' "$2" "$1" | sort --check=quiet --version-sort
}

# cargo_at_least VERSION
cargo_at_least() {
    local found
    found=$(cargo --version 2>/dev/null) && version_at_least "${found#cargo }" "$1"
}

# Prints the name of a Debian package that offers cargo VERSION or newer, or fails.
cargo_package() {
    local package offered
    have_command apt-cache || return
    # A fresh machine has no package lists.
    [[ -n $(apt-cache policy cargo) ]] || run_apt_get update || return
    for package in cargo cargo-web; do
        offered=$(LC_ALL=C apt-cache policy "$package" 2>/dev/null | sed -n 's/^ *Candidate: \([0-9]\)/\1/p')
        if [[ -n $offered ]] && version_at_least "$offered" "$1"; then
            echo "$package"
            return
        fi
    done
    return 1
}

# Puts a cargo that can build tests/interop on PATH: the user's own if it is new enough, else
# conda-forge's (in the dev cache, which needs no root), else the distribution's.
need_rust() {
    local wanted package prefix=$dev_cache/rust
    wanted=$(sed -n 's/^rust-version = "\(.*\)"$/\1/p' "$rust_manifest")
    cargo_at_least "$wanted" && return

    if [[ ! -x $prefix/bin/cargo ]] && have_command micromamba; then
        note "installing Rust from conda-forge into $prefix"
        micromamba create --quiet --yes --prefix "$prefix" --channel conda-forge "rust>=$wanted" >&2 ||
            die "micromamba could not install Rust $wanted or newer; install it yourself and run this again"
    fi
    if [[ -x $prefix/bin/cargo ]]; then
        PATH=$prefix/bin:$PATH
    elif package=$(cargo_package "$wanted"); then
        need_packages "$package"
    fi
    hash -r
    cargo_at_least "$wanted" ||
        die "Rust $wanted or newer is needed, and PATH has $(cargo --version 2>/dev/null || echo "no cargo");" \
            "install it with rustup and run this again"
}

# Prints the zkrig to hold against the peers: ZKRIG_DEV_PROGRAM if that is set, else a fresh build.
build_zkrig() {
    [[ -n ${ZKRIG_DEV_PROGRAM:-} ]] || "$root/scripts/build" >&2 || return
    realpath --canonicalize-existing "${ZKRIG_DEV_PROGRAM:-$root/build/zkrig}"
}

# build_rust PACKAGE PROFILE: builds one package of the tests/interop workspace and prints its program.
build_rust() {
    need_rust
    # snarkvm-parameters links libcurl, for setup files larger than the puzzle needs.
    need_packages pkg-config libssl-dev zlib1g-dev libcurl4-openssl-dev
    note "building $1 (slow only the first time)"
    cargo build --quiet --locked --manifest-path "$rust_manifest" --target-dir "$dev_cache/cargo" \
        --package "$1" --profile "$2" >&2 || die "cargo could not build $1; its errors are above"
    echo "$dev_cache/cargo/$2/$1"
}

# patch_crate CRATE USER PATCH FOLDER: makes FOLDER a patched copy of the crate that the package in the folder
# USER depends on, unless it has this patch already.
patch_crate() {
    local manifest
    ! cmp --silent "$3" "$4/applied.patch" || return 0
    need_packages jq patch
    manifest=$(cargo metadata --quiet --locked --format-version 1 --manifest-path "$2/Cargo.toml" \
        --filter-platform "$(cargo --version --verbose | sed -n 's/^host: //p')" |
        jq --exit-status --raw-output --arg name "$1" '.packages[] | select(.name == $name) | .manifest_path') || return
    rm -rf "$4" && cp --recursive "${manifest%/*}" "$4" && patch --quiet --strip 1 --directory "$4" <"$3" || return
    # cargo shows the warnings of a crate in a folder, and these would be about the crate's own code.
    printf '\n[lints.rust]\nwarnings = "allow"\n' >>"$4/Cargo.toml" && cp "$3" "$4/applied.patch"
}

# need_go FOLDER: fails unless Go can build the module that is there.
need_go() {
    local wanted found
    wanted=$(sed -n 's/^go //p' "$1/go.mod")
    # Inside the module, Go 1.21 and later fetch the toolchain that go.mod names, if allowed to.
    found=$(cd "$1" && go env GOVERSION 2>/dev/null) || found=
    version_at_least "${found#go}" "$wanted" ||
        die "${1#"$root/"} needs Go $wanted or newer, and PATH has ${found:-none that works}; install it and run this again"
}

# For whatever is not timed. Go's cache serves only builds with the same settings, so all checks take these. They
# enforce cgo's pointer rules, compile quickly, and with netgo give the same packages whether cgo is on or off.
use_go_for_checks() {
    export GOEXPERIMENT=cgocheck2 GOGC=400
    export GOFLAGS="-buildvcs=false -tags=netgo,osusergo '-gcflags=all=-l -dwarf=false' -ldflags=-w"
}

# build_go_module FOLDER NAME [GO_FLAG...]: builds the folder's program under that name, and prints its path.
build_go_module() {
    local program=$dev_cache/peers/$2
    need_go "$1"
    note "building $2"
    go build -C "$1" -buildvcs=false "${@:3}" -o "$program" . >&2 || die "go could not build $2; its errors are above"
    echo "$program"
}

# build_go NAME: builds tests/peers/NAME and prints its program.
build_go() {
    build_go_module "$root/tests/peers/$1" "$1"
}
