#!/usr/bin/env bash
# Runs cases of the conformance suite on the simulator, as a card of each generation whose limits differ.
#
# usage: architectures.sh TEST_CONFORMANCE OLDEST CASE...
#   OLDEST   the architecture of the build's PTX, such as 70; older ones are left out
# Where the build has no machine code for a generation, the simulator takes the PTX, as a driver would.
set -euo pipefail

suite=$1 oldest=$2
shift 2
for name in "$@"; do
    for capability in 7.0 7.5 8.6 9.0 12.0; do
        ((${capability/./} >= oldest)) || continue
        echo "$name, on a card of compute capability $capability"
        report=$(GPUSIM_CAPABILITY=$capability CK_RUN_CASE=$name "$suite") || { echo "$report" && exit 1; }
        [[ $report != *'Checks: 0,'* ]] || { echo "the suite has no case $name" && exit 1; }
    done
done
