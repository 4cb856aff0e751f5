# shellcheck shell=bash
# shellcheck disable=SC2154 # scripts/compare sets root, scratch, seconds and zkrig.
# The rows of scripts/compare for witness generators, and their timers. Source tests/peers/groth16.sh and
# toolchains.sh first.

# shellcheck source=scripts/lib/cmake.sh
source "$root/scripts/lib/cmake.sh"
# shellcheck source=scripts/lib/wasmtime.sh
source "$root/scripts/lib/wasmtime.sh"
# shellcheck source=tests/peers/witnesscalc.sh
source "$root/tests/peers/witnesscalc.sh"

# The crate's calc_witness reads the graph on every call.
witness_rows() {
    row 'fullprove, Semaphore of depth 20' 'our_fullprove' snarkjs 'snarkjs_fullprove' 10
    row 'Wasm witness, Semaphore of depth 20' 'our_wasm semaphore' "circom's calculator, warm" 'node_wasm semaphore' 1
    row 'Wasm witness, Sha256' 'our_wasm sha256' "circom's calculator, warm" 'node_wasm sha256' 1
    row 'Graph, RLN, one witness' 'our_graph single' "circom-witnesscalc's calc_witness" 'witnesscalc whole' 5
    row 'Graph, RLN, one witness' 'our_graph single' 'its evaluation alone' 'witnesscalc evaluation'
    row 'Graph, RLN, each of a batch' 'our_graph batch' "circom-witnesscalc's calc_witness" 'witnesscalc whole' 15
    row 'Graph, RLN, each of a batch' 'our_graph batch' 'its evaluation alone' 'witnesscalc evaluation'
    row 'Graph, RLN, read and run' 'our_graph cold' "circom-witnesscalc's calc_witness" 'witnesscalc whole'
}

# Whole processes. The first fills our cache.
our_fullprove() {
    XDG_CACHE_HOME=$scratch time_fullprove "$zkrig" fullprove --cpu-only
}

snarkjs_fullprove() {
    time_fullprove node "$node_modules/snarkjs/build/cli.cjs" groth16 fullprove
}

# time_fullprove COMMAND...
time_fullprove() {
    local files=("$scratch"/semaphore.{json,wasm,zkey} "$scratch"/{proof,public}.json)
    time_process "$scratch/semaphore.zkey" "$@" "${files[@]}"
}

# our_wasm NAME
our_wasm() {
    "$generator_timer" single "$scratch/$1.wasm" "$scratch/$1.json" "$seconds"
}

# node_wasm NAME
node_wasm() {
    NODE_PATH=$node_modules node "$root/tests/interop/groth16/time_witness.js" time "$scratch/$1" "$seconds"
}

# our_graph cold|single|batch
our_graph() {
    "$generator_timer" "$1" "$rln/rln.graph" "$rln/rln.json" "$seconds"
}

# witnesscalc whole|evaluation
witnesscalc() {
    "$witnesscalc_peer" time "$1" "$rln/rln.graph" "$rln/rln.json" "$seconds" | tail --lines 1
}

# It is one of the tests' programs.
need_generator_timer() {
    local build=$root/build-test
    if [[ ! -f $build/CMakeCache.txt ]]; then
        need_test_packages
        configure "$build" -DZKRIG_TESTS=ON
    fi
    need_wasmtime "$build"
    compile "$build" generator_timer
    generator_timer=$build/tests/load/generator_timer
}

# Builds what the chosen rows need, and adds to `peers`.
need_witness_peers() {
    if uses our_wasm || uses our_graph; then need_generator_timer >&2; fi
    if uses node_wasm || uses snarkjs_fullprove; then
        need_packages time
        node_modules=$(install_snarkjs)/node_modules
        NODE_PATH=$node_modules node "$root/tests/interop/groth16/time_witness.js" save "$scratch"
        peers+=("snarkjs $(jq --raw-output .version "$node_modules/snarkjs/package.json") on Node $(node --version).")
    fi
    uses witnesscalc || return 0
    rln=$(rln_graphs)
    witnesscalc_peer=$(RUSTFLAGS='-C target-cpu=native' build_witnesscalc release)
    peers+=("circom-witnesscalc 0.3.0, built with LTO for this CPU, on the graph of depth 20 from rln $rln_version.")
}
