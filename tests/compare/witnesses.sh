# shellcheck shell=bash
# shellcheck disable=SC2154 # scripts/compare sets what ours.sh lists, and libraries.
# The timers of witness generators.

# time_fullprove COMMAND...
time_fullprove() {
    local files=("$scratch"/semaphore.{json,wasm,zkey} "$scratch"/{proof,public})
    rm -f "${files[@]:3}" && time_processes with_peak "$@" && verify_groth16 "$scratch/semaphore.zkey"
}

# The first process fills our cache.
our_fullprove() {
    XDG_CACHE_HOME=$scratch time_fullprove "$zkrig" fullprove
}

snarkjs_fullprove() {
    time_fullprove node "$node_modules/snarkjs/build/cli.cjs" groth16 fullprove
}

need_snarkjs_fullprove() {
    need node_wasm
}

# our_wasm NAME
our_wasm() {
    "$test_programs/generator_timer" single "$scratch/$1.wasm" "$scratch/$1.json" "$seconds"
}

need_our_wasm() {
    need_wasmtime "$test_build"
}

# node_wasm NAME
node_wasm() {
    NODE_PATH=$node_modules node "$root/tests/interop/groth16/time_witness.js" time "$scratch/$1" "$seconds"
}

need_node_wasm() {
    need by_snarkjs
    NODE_PATH=$node_modules node "$root/tests/interop/groth16/time_witness.js" save "$scratch"
}

# our_graph cold|single|batch
our_graph() {
    "$test_programs/generator_timer" "$1" "$rln/rln.graph" "$rln/rln.json" "$seconds"
}

# witnesscalc whole|evaluation
witnesscalc() {
    "$witnesscalc_peer" time "$1" "$rln/rln.graph" "$rln/rln.json" "$seconds"
}

need_witnesscalc() {
    rln=$(rln_graphs)
    witnesscalc_peer=$(RUSTFLAGS='-C target-cpu=native' build_witnesscalc release)
    peers+=("circom-witnesscalc 0.3.0, built with LTO for this CPU, on the graph of depth 20 from rln $rln_version.")
}
