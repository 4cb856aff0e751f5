# shellcheck shell=bash
# shellcheck disable=SC2154 # scripts/interop sets root, zkrig, scratch, libraries and simulator.
# The parts of scripts/interop in which other provers call our libraries. Every function says why it fails.

# The smallest size that holds the circuit's table of bytes.
halo2_k=9

# verdict NAME COMMAND...: prints one line for the check, with what the command prints after its name.
verdict() {
    local detail
    if detail=$("${@:2}"); then
        echo "ok    $1${detail:+: $detail}"
    else
        echo "FAIL  $1${detail:+: $detail}"
        return 1
    fi
}

# Prepares for run_on.
build_call_log() {
    need_packages jq
    "${CC:-cc}" -shared -fPIC -D_GNU_SOURCE -I "$root" -o "$scratch/call_log.so" "$root/tests/interop/call_log.c" -ldl
}

backends() {
    echo CPU
    [[ -z $simulator ]] || echo 'simulated GPU'
}

# run_on BACKEND PROGRAM...: with our libraries on the CPU or on $cards simulated cards (two), and its calls logged.
run_on() {
    local devices=cpu
    [[ $1 == CPU ]] || devices=$(seq --separator , 0 $((${cards:-2} - 1)))
    truncate --size 0 "$scratch/calls" "$scratch/counters"
    env --unset ZKRIG_CPU_ONLY ZKRIG_DEVICES="$devices" LD_LIBRARY_PATH="$libraries${simulator:+:$simulator}" \
        LD_PRELOAD="$scratch/call_log.so" CALL_LOG="$scratch/calls" GPUSIM_DEVICES="${cards:-2}" \
        GPUSIM_COUNTERS="$scratch/counters" "${@:2}" || return
    [[ $1 == CPU ]] || jq --exit-status --slurp '.[0] | .launches > 0 and .violations == 0' "$scratch/counters" \
        >/dev/null || die "the simulated cards ran no kernel, or were misused: $(head -n 1 "$scratch/counters")"
}

# count_calls FUNCTION=LEAST...: prints how often the last program called each, and fails if that is less than
# it must have, or if any call failed.
count_calls() {
    local wanted count counts=''
    ! grep --invert-match ' 0$' "$scratch/calls" >&2 || die "the calls above failed"
    for wanted in "$@"; do
        count=$(grep --count "^${wanted%=*} " "$scratch/calls")
        ((count >= ${wanted#*=})) || die "${wanted%=*} was called $count times, expected at least ${wanted#*=}"
        counts+="${counts:+, }$count ${wanted%=*}"
    done
    echo "$counts"
}

# invitation WORDS: prints the word after them in the pool's output, once that is there.
invitation() {
    local try
    for ((try = 0; try < 600; try++)); do
        grep --max-count 1 --only-matching --perl-regexp "$1 \\K\\S+(?= )" "$scratch/pool.log" && return
        sleep 0.1
    done
    die "the pool did not start: $(<"$scratch/pool.log")"
}

# The circuit has 9 advice columns. Each is committed to, interpolated and evaluated on at least 4 parts.
# halo2_proof BACKEND
halo2_proof() {
    run_on "$1" "$patched" prove "$scratch/raw.params" "$scratch/proof" >/dev/null &&
        "$unpatched" verify "$scratch/raw.params" "$scratch/proof" && count_calls zkrig_bases_msm=9 zkrig_ntt=45
}

# halo2_stage BACKEND LAYOUT: the program's second call is one that it stops, which is status 6.
halo2_stage() {
    run_on "$1" "$patched" stage "$scratch/$2.params" >"$scratch/our-stage" &&
        cmp "$scratch/their-stage" "$scratch/our-stage" && sed --in-place '/^zkrig_halo2_commit 6$/d' "$scratch/calls" &&
        count_calls zkrig_halo2_commit=1 zkrig_msm=5
}

check_halo2() {
    local unpatched patched backend status=0
    unpatched=$(build_halo2 "$libraries" quick) && patched=$(build_patched_halo2 "$libraries" quick) || return
    local -x LD_LIBRARY_PATH=$libraries
    build_call_log && "$unpatched" setup "$halo2_k" "$scratch" &&
        "$unpatched" stage "$scratch/raw.params" >"$scratch/their-stage" || return
    verdict "our commit stage on processed params gives halo2-axiom's results" halo2_stage CPU processed || status=1
    while read -r backend; do
        verdict "our commit stage on the $backend gives halo2-axiom's results" halo2_stage "$backend" raw || status=1
        verdict "halo2-axiom verifies its patched build's proof from the $backend" halo2_proof "$backend" || status=1
    done < <(backends)
    check_whole_proofs || status=1
    return "$status"
}

# snarkvm_results BACKEND
snarkvm_results() {
    run_on "$1" "$user" >"$scratch/our-results" && cmp "$scratch/their-results" "$scratch/our-results" &&
        count_calls snarkvm_msm=3 snarkvm_ntt=8 snarkvm_polymul=4
}

check_snarkvm() {
    local user backend status=0
    [[ $(uname --machine) == x86_64 ]] || { note "snarkVM has its cuda feature only on x86-64" && return; }
    user=$(ZKRIG_LIB_DIR=$libraries build_rust snarkvm-cuda-user quick) && build_call_log &&
        REFUSE_CALLS=1 run_on CPU "$user" >"$scratch/their-results" || return
    ! grep ' 0$' "$scratch/calls" >&2 || die "the calls above reached us, though snarkVM was to work alone"
    while read -r backend; do
        verdict "snarkVM's cuda feature on the $backend gives its own CPU code's results" snarkvm_results "$backend" ||
            status=1
    done < <(backends)
    return "$status"
}
