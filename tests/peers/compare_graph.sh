# shellcheck shell=bash
# shellcheck disable=SC2154 # scripts/compare sets root and seconds.
# The rows of scripts/compare for witness graphs, and their timers. Source tests/peers/toolchains.sh first.

# shellcheck source=scripts/lib/cmake.sh
source "$root/scripts/lib/cmake.sh"
# shellcheck source=tests/peers/witnesscalc.sh
source "$root/tests/peers/witnesscalc.sh"

# The crate's calc_witness reads the graph on every call.
graph_rows() {
    row 'Graph, RLN, one witness' 'our_graph single' "circom-witnesscalc's calc_witness" 'witnesscalc whole' 5
    row 'Graph, RLN, one witness' 'our_graph single' 'its evaluation alone' 'witnesscalc evaluation'
    row 'Graph, RLN, each of a batch' 'our_graph batch' "circom-witnesscalc's calc_witness" 'witnesscalc whole' 15
    row 'Graph, RLN, each of a batch' 'our_graph batch' 'its evaluation alone' 'witnesscalc evaluation'
    row 'Graph, RLN, read and run' 'our_graph cold' "circom-witnesscalc's calc_witness" 'witnesscalc whole'
}

# our_graph cold|single|batch
our_graph() {
    "$graph_timer" "$1" "$rln/rln.graph" "$seconds"
}

# witnesscalc whole|evaluation
witnesscalc() {
    "$witnesscalc_peer" time "$1" "$rln/rln.graph" "$rln/rln.json" "$seconds" | tail --lines 1
}

# Builds both timers, and adds to `peers`. Ours is one of the tests' programs.
need_graph_peers() {
    local build=$root/build-test
    if [[ ! -f $build/CMakeCache.txt ]]; then
        need_test_packages
        configure "$build" -DZKRIG_TESTS=ON
    fi
    compile "$build" graph_timer
    graph_timer=$build/tests/circom_graph/graph_timer
    rln=$(rln_graphs)
    witnesscalc_peer=$(RUSTFLAGS='-C target-cpu=native' build_witnesscalc release)
    peers+=("circom-witnesscalc 0.3.0, built with LTO for this CPU, on the graph of depth 20 from rln $rln_version.")
}
