#!/usr/bin/env bash
# Runs nvcc, unless it has made the same file before, so that build folders share their kernels.
#
# usage: cached-nvcc.sh CACHE OUTPUT SOURCE NVCC OPTION...
#   SOURCE is PTX for a .cubin, or CUDA for a .ptx, whose headers are then listed in OUTPUT.d.
set -euo pipefail

cache=$1 output=$2 source=$3
shift 3
[[ $output != *.ptx ]] || "$@" -M -MF "$output.d" -MT "$output" "$source"

# Only a compilation without warnings is kept, so it does not matter whether they are errors.
describe() {
    "$1" --version || return
    printf '%s\n' "$@" | grep -v '^--Werror='
    if [[ $output == *.ptx ]]; then "$@" -E "$source"; else cat "$source"; fi
}

# Without the checkout's own path, so that checkouts share their kernels too.
checkout=$(cd "$(dirname "$0")/.." && pwd)
description=$(describe "$@")
key=$(awk -v path="$checkout" '{ while (i = index($0, path)) $0 = substr($0, 1, i - 1) substr($0, i + length(path)) } 1' \
    <<<"$description" | sha256sum)
entry=$cache/${key%% *}.${output##*.}
if [[ -f $entry ]]; then
    cp "$entry" "$output"
    exit
fi

status=0
messages=$("$@" "-${output##*.}" -o "$output" "$source" 2>&1) || status=$?
if [[ $status != 0 || -n $messages ]]; then
    echo "$messages" >&2
    exit "$status"
fi
# A cache that cannot be written only costs time.
{ mkdir -p "$cache" && cp "$output" "$entry.$$" && mv "$entry.$$" "$entry"; } 2>/dev/null || rm -f "$entry.$$"
