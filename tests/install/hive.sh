#!/usr/bin/env bash
# Plays HiveOS to the custom-miner archive: a flight sheet, a start and the agent's poll, with two simulated
# cards and the CPU. It runs in a view of the machine that has Hive's folders and a network of its own.
#
# usage: hive.sh ARCHIVE SIMULATED_DRIVER_FOLDER
# shellcheck disable=SC1091,SC2034,SC2154 # Hive's scripts talk through variables.
set -euo pipefail

# shellcheck source=scripts/lib/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../scripts/lib/common.sh"

if [[ $1 != --inside ]]; then
    view=(--unshare-net --unshare-pid --die-with-parent --tmpfs /hive --tmpfs /var/log)
    for entry in /*; do [[ $entry == /hive ]] || view=(--dev-bind-try "$entry" "$entry" "${view[@]}"); done
    exec bwrap "${view[@]}" "$0" --inside "$@"
fi
archive=$2 driver=$3

# Hive cuts the file's name at its last hyphen, and expects a folder of that name.
file=${archive##*/}
mkdir -p /hive/miners/custom
tar --extract --no-same-owner --file "$archive" --directory /hive/miners/custom
miner=/hive/miners/custom/${file%-*}
source "$miner/h-manifest.conf"
[[ $CUSTOM_NAME-$CUSTOM_VERSION.tar.gz == "$file" ]] || die "the manifest has $CUSTOM_NAME $CUSTOM_VERSION, in $file"

# Prints khs and stats as one object. The agent has no strict mode.
poll() (
    set +euo pipefail
    source "$miner/h-stats.sh"
    jq --null-input --argjson khs "$khs" --argjson stats "$stats" '{$khs, $stats}'
)

# holds JSON CONDITION
holds() {
    jq --exit-status --arg version "$CUSTOM_VERSION" "$2" <<<"$1" >/dev/null
}

holds "$(poll)" '. == {khs: 0, stats: null}' || die "with no worker, the agent got $(poll)"

# The first pool is down. The password has all that could break out of a YAML string or a shell word.
# shellcheck disable=SC2016
CUSTOM_URL=$'127.0.0.1:3399\r\nstratum+tcp://127.0.0.1:3333\n' CUSTOM_PASS=$'x" \\ # \'$(exit 9)\': [y'
CUSTOM_TEMPLATE=aleo15hgf77hfeda626ydw7s00zhdt0n4hd2mpgst428jsnhsyy98qspqx688ad CUSTOM_ALGO=blake2b WORKER_NAME='rig: 07'
CUSTOM_USER_CONFIG=$'--practice-setup --degree 15\r\n--devices "0, 3, cpu" --batch 2 --retries 1'
(set +euo pipefail && source "$miner/h-config.sh")

"$miner/bin/zkrig" pool --puzzle --practice-setup --degree 15 --target 64 >/dev/null 2>&1 &
GPUSIM_DEVICES=4 LD_LIBRARY_PATH=$driver "$miner/h-run.sh" </dev/null >/hive/console.txt 2>&1 &
worker=$!

until report=$(poll) && holds "$report" '.stats != null and .stats.ar[0] > 0 and all(.stats.hs[]; . > 0)'; do
    kill -0 "$worker" || die "the worker has ended: $(tail /hive/console.txt)"
    ((SECONDS < 150)) || die "the agent got $report from a worker that said: $(tail /hive/console.txt)"
    sleep 0.5
done
# shellcheck disable=SC2016 # $version is jq's.
holds "$report" '
    (.khs * 1000 - (.stats.hs | add) | fabs) < 0.001 and (.stats |
    keys == ["algo", "ar", "bus_numbers", "fan", "hs", "hs_units", "temp", "uptime", "ver"] and
    (.hs | length) == 3 and .hs_units == "hs" and .temp == [55, 58, null] and
    (.fan | map(type)) == ["number", "number", "null"] and .bus_numbers == [1, 10, null] and
    (.uptime | type) == "number" and .ar[1] == 0 and .algo == "zkrig" and .ver == $version)' ||
    die "the agent got $report"

kill -TERM "$worker"
wait "$worker" || die "the worker did not stop cleanly: $(tail /hive/console.txt)"
grep --quiet 127.0.0.1:3399 "$CUSTOM_LOG_BASENAME.log" || die "Hive's log says nothing of the pool that was down"
