#!/usr/bin/env bash
# shellcheck disable=SC2154 # The variables come from h-manifest.conf.
# HiveOS runs this to start the worker. The flight sheet's extra arguments are its flags, which beat its file.
set -euo pipefail
cd "$(dirname "$0")"
# shellcheck disable=SC1091 # It only sets variables.
source ./h-manifest.conf

# xargs honours quotes, and expands nothing.
if ! words=$(tr -d '\r' <"$CUSTOM_CONFIG_FILENAME.flags" | xargs --no-run-if-empty printf '%s\n'); then
    echo "zkrig: the flight sheet's extra config arguments could not be read; expected flags, such as --tstop 85" >&2
    exit 2
fi
mapfile -t flags < <(printf '%s' "$words")

mkdir -p "${CUSTOM_LOG_BASENAME%/*}"
exec bin/zkrig run --config "$CUSTOM_CONFIG_FILENAME" "${flags[@]}"
