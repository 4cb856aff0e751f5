#!/usr/bin/env bash
# Gives scripts/check-includes a tree with one include at a time.
set -euo pipefail

# shellcheck source=scripts/lib/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../scripts/lib/common.sh"

tree=$(mktemp --directory)
trap 'rm -rf "$tree"' EXIT
for layer in core cpu_fallback cuda runtime proofs lib pool worker tests proofs/aleo proofs/groth16; do
    install -D /dev/null "$tree/$layer/api.h"
done

# check LAYER LINE
check() {
    rm -f "$tree"/*/file.c
    printf '#include <stdio.h>\n%s\n' "$2" >"$tree/$1/file.c"
    "$root/scripts/check-includes" "$tree" 2>&1
}

accepts() {
    check "$@" || die "$1 was refused: $2"
}

# refuses LAYER LINE REASON
refuses() {
    local output
    ! output=$(check "$1" "$2") || die "$1 was allowed: $2"
    [[ $output == "$1/file.c:2: "*"$3"* ]] || die "expected the place and \"$3\", found: $output"
}

for edge in core:core cpu_fallback:core proofs:runtime lib:proofs runtime:cpu_fallback runtime:cuda pool:proofs \
    worker:pool worker:lib worker:core tests:worker; do
    accepts "${edge%:*}" "#include \"${edge#*:}/api.h\""
done
for edge in core:proofs core:cpu_fallback proofs:cpu_fallback proofs:cuda proofs:lib cpu_fallback:proofs \
    runtime:proofs lib:cuda cuda:cpu_fallback lib:pool lib:worker pool:lib pool:cpu_fallback worker:cpu_fallback \
    worker:tests; do
    refuses "${edge%:*}" "#include \"${edge#*:}/api.h\"" "may include only"
done

refuses core '  #  include <worker/api.h>' "may include only"
refuses core '#define ZK_BODY "worker/api.h"' "may include only"
refuses core '#include "core/../worker/api.h"' "named from the root"
refuses core '#include "api.h"' "named from the root"
refuses cpu_fallback '#include <sys/socket.h>' "the network"
refuses proofs '#include <curl/curl.h>' "the network"
refuses pool '#include "proofs/groth16/api.h"' "only through proofs/system.h"
accepts pool '#include "proofs/aleo/api.h"'
accepts worker '#include "proofs/groth16/api.h"'
accepts pool '#include <sys/socket.h>'
accepts core '#define ZK_EXAMPLE "main.c"'
