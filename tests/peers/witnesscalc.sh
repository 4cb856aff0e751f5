# shellcheck shell=bash
# shellcheck disable=SC2154 # root and dev_cache come from scripts/lib/common.sh.
# circom-witnesscalc, and the real graphs of the rln crate. Source tests/peers/toolchains.sh first.

witnesscalc_manifest=$root/tests/peers/witnesscalc/Cargo.toml
rln_version=3.0.0
rln_sha256=fb2b2ee8950bafc4cb25dcf45cf14e3ab8bc0530c697cfb5c40c6257a0e1476d

# build_witnesscalc quick|release: prints the program.
build_witnesscalc() {
    rust_manifest=$witnesscalc_manifest need_rust
    need_packages protobuf-compiler
    note "building witnesscalc-peer (slow only the first time)"
    cargo build --quiet --locked --manifest-path "$witnesscalc_manifest" --profile "$1" \
        --target-dir "$dev_cache/cargo-witnesscalc" >&2 || die "cargo could not build witnesscalc-peer; its errors are above"
    echo "$dev_cache/cargo-witnesscalc/$1/witnesscalc-peer"
}

# rln_input MESSAGE_ID [FIELD]: a graph has no assertions, so the values need not be a real member's.
rln_input() {
    local level path=() sides=()
    for level in {10..29}; do
        path+=("\"$level$(printf '%074d' 0 | tr 0 7)\"")
        sides+=($((level % 3 % 2)))
    done
    local IFS=,
    echo "{\"identitySecret\": ${path[0]}, \"x\": ${path[1]}, \"externalNullifier\": ${path[2]},
        \"userMessageLimit\": 100, \"messageId\": $1, ${2:+$2,}
        \"pathElements\": [${path[*]}], \"identityPathIndex\": [${sides[*]}]}"
}

# Prints a folder that has rln.graph and rln-multi.graph, and an input for each in NAME.json. `cargo info`
# downloads the crate without its dependencies, and nothing of it is built.
rln_graphs() {
    local folder=$dev_cache/rln-$rln_version archives resources=rln-$rln_version/resources/tree_depth_20
    if [[ ! -d $folder ]]; then
        rust_manifest=$witnesscalc_manifest need_rust
        (cd / && cargo info --quiet "rln@$rln_version" >/dev/null) || die "cargo could not download the rln crate"
        archives=("${CARGO_HOME:-$HOME/.cargo}"/registry/cache/*/"rln-$rln_version.crate")
        sha256sum --check --quiet <<<"$rln_sha256  ${archives[0]}" >&2 || die "${archives[0]} is not the pinned crate"
        mkdir -p "$folder.partial" &&
            tar -xzOf "${archives[0]}" "$resources/graph.bin" >"$folder.partial/rln.graph" &&
            tar -xzOf "${archives[0]}" "$resources/multi_message_id/max_out_4/graph.bin" >"$folder.partial/rln-multi.graph" &&
            mv "$folder.partial" "$folder" || return
    fi
    rln_input 3 >"$folder/rln.json" && rln_input '[3, 99, 0, 41]' '"selectorUsed": [1, 1, 0, 1]' >"$folder/rln-multi.json" &&
        echo "$folder"
}
