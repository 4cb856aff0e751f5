# shellcheck shell=bash
# shellcheck disable=SC2154 # root and dev_cache come from scripts/lib/common.sh.
# Aleo's real setup for tests, from the snarkvm-parameters crate. Source scripts/lib/common.sh first.

# shellcheck source=tests/peers/toolchains.sh
source "$root/tests/peers/toolchains.sh"

# aleo_setup_is_intact DIR
aleo_setup_is_intact() {
    (cd "$1" && sha256sum --check --status) 2>/dev/null <<'SUMS'
eb7040c25ce1a19a5a9a1d12046c5820ba9c2768c606290f8a80fa2bd0e1e5ed  powers-of-beta-15.usrs
fd0a8538d4ad4f60694b5e81dec6687d8672480ea6b878205eef0c1bd51dc3bc  beta-h.usrs
SUMS
}

# Has cargo unpack the crate, which compiles nothing, and prints the folder that holds the files.
aleo_setup_in_crate() {
    local metadata manifest
    need_rust
    metadata=$(cargo metadata --quiet --locked --format-version 1 --manifest-path "$rust_manifest") ||
        die "cargo could not fetch the snarkvm-parameters crate, which holds Aleo's setup; check the network"
    manifest=$(grep -o '"manifest_path":"[^"]*/snarkvm-parameters[^/"]*/Cargo.toml"' <<<"$metadata") ||
        die "$rust_manifest no longer depends on snarkvm-parameters, which holds Aleo's setup"
    echo "$(dirname "$(cut -d '"' -f 4 <<<"$manifest")")/src/testnet3/resources"
}

# Prints a folder fit for --srs. Both files are checked on every call, and replaced if damaged.
aleo_setup_dir() {
    local dir=$dev_cache/aleo-setup crate
    if ! aleo_setup_is_intact "$dir"; then
        note "taking Aleo's setup from the snarkvm-parameters crate"
        crate=$(aleo_setup_in_crate) || return
        aleo_setup_is_intact "$crate" ||
            die "the setup files in $crate do not have the expected SHA-256; delete that crate's folder and run this again"
        install -D --mode 644 --target-directory "$dir" "$crate/powers-of-beta-15.usrs" "$crate/beta-h.usrs" ||
            die "could not copy Aleo's setup to $dir; set ZKRIG_DEV_CACHE to a folder that you can write to"
    fi
    echo "$dir"
}
