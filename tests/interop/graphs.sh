# shellcheck shell=bash
# shellcheck disable=SC2154 # scripts/interop sets root, scratch and zkrig.
# The part of scripts/interop that holds our graph evaluator to circom-witnesscalc. Source libraries.sh first.

# shellcheck source=tests/peers/witnesscalc.sh
source "$root/tests/peers/witnesscalc.sh"

# same_witness STEM: for STEM.graph and STEM.json.
same_witness() {
    rm -f "$scratch/their.wtns" "$scratch/our.wtns"
    "$witnesscalc" witness "$1.graph" "$1.json" "$scratch/their.wtns" >/dev/null &&
        "$zkrig" witness "$1.graph" "$1.json" "$scratch/our.wtns" && cmp "$scratch/their.wtns" "$scratch/our.wtns" &&
        echo "$((($(stat --format %s "$scratch/our.wtns") - 76) / 32)) wires"
}

# both_refuse STEM: with 0 for the input that was 1, the graph takes a remainder by zero.
both_refuse() {
    local arguments=(witness "$1.graph" "$scratch/zero.json" "$scratch/zero.wtns")
    sed 's/"1"/"0"/' "$1.json" >"$scratch/zero.json" &&
        ! "$witnesscalc" "${arguments[@]}" &>"$scratch/refusals" && ! "$zkrig" "${arguments[@]}" 2>>"$scratch/refusals" &&
        grep --quiet panicked "$scratch/refusals" && grep --quiet 'takes a remainder by zero' "$scratch/refusals"
}

check_graphs() {
    local witnesscalc rln graph status=0
    witnesscalc=$(build_witnesscalc quick) && rln=$(rln_graphs) && mkdir "$scratch/graphs" &&
        "$witnesscalc" write "$scratch/graphs" || return
    for graph in "$rln"/*.graph "$scratch"/graphs/*.graph; do
        verdict "our witness of ${graph##*/} is circom-witnesscalc's" same_witness "${graph%.graph}" || status=1
    done
    verdict "we refuse the input on which circom-witnesscalc panics" both_refuse "$scratch/graphs/operators-002" ||
        status=1
    return "$status"
}
