# shellcheck shell=bash
# shellcheck disable=SC2154 # The script that sources this sets the variables below.
# The timers that need only zkrig's own programs. They take their devices and threads from the environment.
#
#   zkrig, prover, drop_in_library, library_timer   the programs' paths
#   launcher    the words that go before a program, if any
#   circuits    a folder with a folder for each circuit
#   scratch, seconds

# with VARIABLE=VALUE TIMER...
with() {
    local -x "$1"
    "${@:2}"
}

# bench WORKLOAD SIZE FLAG...
bench() {
    "${launcher[@]}" "$zkrig" bench "$1" --log-n "${2#2^}" "${@:3}" --seconds "$seconds" --json
}

# bench_circuit CIRCUIT FLAG...
bench_circuit() {
    "${launcher[@]}" "$zkrig" bench groth16 --zkey "$circuits/$1/circuit.zkey" --wtns "$circuits/$1/witness.wtns" "${@:2}" \
        --seconds "$seconds" --json
}

# from_c msm|bases-msm|ntt SIZE
from_c() {
    "${launcher[@]}" "$library_timer" "$seconds" alone "$1" "${2#2^}"
}

# libzkrig_groth16 CIRCUIT CALLERS
libzkrig_groth16() {
    "${launcher[@]}" "$library_timer" "$seconds" "$2" groth16 "$circuits/$1"/{circuit.zkey,witness.wtns}
}

# make_practice_circuit dense|bits[-CURVE]-SIZE FOLDER
make_practice_circuit() {
    local witness=${1%%-*} stem=${1%-*}
    "${launcher[@]}" "$zkrig" bench "groth16${stem#"$witness"}" --log-n "${1#*^}" --witness "$witness" --save "$2" --seconds 0.1
}

# Proofs. A way to prove, by_NAME, takes the key, the witness and the two outputs from the array `files`.

# prove_files KEY WITNESS WAY...: with both in the page cache. Leaves $scratch/proof and $scratch/public.
prove_files() {
    local files=("$1" "$2" "$scratch"/{proof,public})
    rm -f "${files[@]:2}" && cat "$1" "$2" >/dev/null && "${@:3}"
}

# verify_groth16 KEY
verify_groth16() {
    "${launcher[@]}" "$zkrig" verify "$1" "$scratch"/{public,proof} >&2
}

# groth16 CIRCUIT WAY...
groth16() {
    prove_files "$circuits/$1"/{circuit.zkey,witness.wtns} "${@:2}" && verify_groth16 "$circuits/$1/circuit.zkey"
}

# with_peak COMMAND...: also prints its peak memory, where there is GNU time.
with_peak() {
    if [[ ! -x /usr/bin/time ]]; then
        "$@"
    else
        /usr/bin/time --format '"peak_kib": %M' --output "$scratch/peak" "$@" && echo "$(<"$scratch/peak")"
    fi
}

# time_processes METER COMMAND...: runs it on `files`, at least once. Only the first run is under the meter, whose own
# start would show in the quickest proofs.
time_processes() {
    local meter=$1 started elapsed left fastest=''
    printf -v left %.0f "${seconds}e6"
    while [[ -z $fastest ]] || ((left > 0)); do
        started=${EPOCHREALTIME//[^0-9]/}
        "$meter" "${@:2}" "${files[@]}" || return
        elapsed=$((${EPOCHREALTIME//[^0-9]/} - started))
        meter=command left=$((left - elapsed))
        [[ -n $fastest ]] && ((fastest <= elapsed)) || fastest=$elapsed
    done
    echo "\"best_seconds\": ${fastest}e-6"
}

by_prover() {
    time_processes with_peak "${launcher[@]}" "$prover"
}

by_prove() {
    time_processes with_peak "${launcher[@]}" "$zkrig" prove
}

# by_library LIBRARY CALLERS resident|once: one that has rapidsnark's interface.
by_library() {
    "${launcher[@]}" "$library_timer" "$seconds" "$2" "$3" "$1" "${files[@]}"
}

# by_drop_in CALLERS resident|once
by_drop_in() {
    by_library "$drop_in_library" "$@"
}

# logged LOG PATTERN: waits for a line of the last job that was started, and prints the pattern's group.
logged() {
    local try
    for ((try = 0; try < 1200; try++)); do
        [[ $(<"$1") =~ $2 ]] && echo "${BASH_REMATCH[1]}" && return
        kill -0 $! 2>/dev/null || break
        sleep 0.05
    done
    printf 'expected a line like "%s", found:\n%s\n' "$2" "$(<"$1")" >&2
    return 1
}

# with_pool TIMER...: with a new pool at ZKRIG_POOL and one rig, which share this machine with the client.
with_pool() (
    local folder=$scratch/pool stratum api
    trap 'kill $(jobs -p) 2>/dev/null; wait; rm -rf "$scratch/pool"' EXIT
    mkdir "$folder" && touch "$folder"/{pool,rig}.log || exit
    ZKRIG_DEVICES=cpu "${launcher[@]}" "$zkrig" pool --data "$folder/data" --listen 127.0.0.1:0 --http 127.0.0.1:0 \
        &>"$folder/pool.log" &
    stratum=$(logged "$folder/pool.log" 'zkrig run -o ([^ ]+) ') &&
        api=$(logged "$folder/pool.log" 'zkrig submit --pool ([^ ]+) ') || exit
    "${launcher[@]}" "$zkrig" run -o "$stratum" -u rig --key-cache "$folder/keys" &>"$folder/rig.log" &
    logged "$folder/rig.log" '(logged in)' >/dev/null || exit
    ZKRIG_POOL=$api "$@" || { tail "$folder"/{pool,rig}.log >&2 && exit 1; }
)

# submit_jobs cold|warm
submit_jobs() {
    local submit=("${launcher[@]}" "$zkrig" submit --deadline 600)
    if [[ $1 == cold ]]; then
        seconds=0 time_processes command "${submit[@]}"
    else
        "${submit[@]}" "${files[@]}" && time_processes command "${submit[@]}"
    fi
}

# by_pool cold|warm
by_pool() {
    with_pool submit_jobs "$1"
}
