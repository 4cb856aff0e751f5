#!/usr/bin/env bash
# shellcheck disable=SC2034 # khs and stats are for HiveOS.
# HiveOS's agent sources this, so it must not exit. It sets khs, the total in thousands a second, and stats.

zkrig_summary() (
    # shellcheck disable=SC1091 # It only sets variables.
    source "$(dirname "${BASH_SOURCE[0]}")/h-manifest.conf"
    # shellcheck disable=SC2154
    curl --silent --fail --noproxy '*' --max-time 5 "http://127.0.0.1:$CUSTOM_API_PORT/2/summary"
)

# For jq 1.5. A bus is the "0a" of "0000:0a:00.0", which HiveOS wants in decimal; the CPU has none.
zkrig_stats() {
    jq --compact-output '
        def hexadecimal: ascii_downcase | explode | reduce .[] as $c (0; 16 * . + $c - (if $c >= 97 then 87 else 48 end));
        def bus: if (. // "") == "" then null else split(":")[-2] | hexadecimal end;
        {
            hs: [.devices[] | .hashrate[0] // 0],
            hs_units: "hs",
            temp: [.devices[].temperature],
            fan: [.devices[].fan_speed],
            uptime,
            ar: [.results.shares_good, .results.shares_total - .results.shares_good],
            algo: "zkrig",
            ver: .version,
            bus_numbers: [.devices[].bus_id | bus]
        }'
}

stats=$(zkrig_summary | zkrig_stats) || stats=
stats=${stats:-null}
khs=$(jq '(.hs // [] | add // 0) / 1000' <<<"$stats")
