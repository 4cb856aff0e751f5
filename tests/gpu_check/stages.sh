# shellcheck shell=bash
# shellcheck disable=SC2154 # The settings, the scratch folder and the deadline come from run.sh.
# The stages of the GPU check. Each prints its part of the report, and succeeds, fails, or returns $skipped with
# the reason as its last line. They use only what a minimal Linux has.

skipped=77

# Those of tests/conformance/suite.c, less "points", which are for the CPU only.
conformance_cases=(copy hash vector divide columns program lookups sparse ntt goldilocks msm sort resources misuse streams)
simulated_conformance_cases=(hash)
conformance_groups=(bls12-377-g1 bn254-g1 bn254-g2 bls12-381-g1 bls12-381-g2)
tensor_groups=(bls12-377-g1 bn254-g1)

# Of the table: a row for each way to call us, and the seconds after which one counts as hung.
simulated_rows='from C, 2.6|Goldilocks.*reversed|(prover|library, warm), dense 2.4|pool, warm, dense'
longest_row=120

# Any valid address will do for a practice pool.
miner_address=aleo15hgf77hfeda626ydw7s00zhdt0n4hd2mpgst428jsnhsyy98qspqx688ad

# become PROGRAM ARGUMENT...: replaces the shell, so that a background job's id is the program's.
become() {
    exec "${environment[@]}" "${loader[@]}" "$programs/bin/$1" "${@:2}"
}

ours() {
    (become "$@")
}

# compare_under TOOL OPTION... -- ARGUMENT...
compare_under() {
    local tool=()
    while [[ $1 != -- ]]; do tool+=("$1") && shift; done
    "${environment[@]}" "${tool[@]}" --target-processes all "${loader[@]}" "$programs/bin/gpu_compare" \
        --untimed "${@:2}"
}

# find_tool NAME: prints the path of one of the toolkit's programs, or why it cannot be used.
find_tool() {
    ! $simulated || { echo "$1 needs a real card" && return 1; }
    PATH=$PATH:${CUDA_HOME:-/usr/local/cuda}/bin:/opt/cuda/bin type -P "$1" && return
    echo "$1 is not installed"
    return 1
}

at_most() {
    echo $(($1 < $2 ? $1 : $2))
}

# Runs nothing on the cards, so one that hangs or computes wrongly is still listed, and goes on to be examined.
stage_devices() {
    local status=0 columns=index,name,driver_version,persistence_mode,power.limit,clocks.max.sm,memory.used
    echo "$(ours zkrig --version), $(<"$programs/revision"); libraries: $libraries"
    echo "$(uname -srm), $(nproc) CPUs, $(getconf GNU_LIBC_VERSION 2>/dev/null)"
    ours gpu_compare --cards 2>&1 | tee "$scratch/cards" || status=1
    if ! grep -q 'Simulated GPU' "$scratch/cards" && type -P nvidia-smi >/dev/null; then
        nvidia-smi --format=csv "--query-gpu=$columns,utilization.gpu,pcie.link.gen.max,pcie.link.width.current"
    fi
    return "$status"
}

card_count() {
    grep -c '^gpu.* multiprocessors' "$scratch/devices.log"
}

stage_selftest() {
    ours zkrig selftest 2>&1 | tee "$scratch/selftest.out" | grep --line-buffered -v 'using the CPU' &&
        grep -qE '^ok +gpu' "$scratch/selftest.out"
}

# conform CASE TAGS LABEL
conform() {
    ZKRIG_TEST_DEVICE=gpu CK_RUN_CASE=$1 CK_INCLUDE_TAGS=$2 ours test_conformance 2>&1 |
        sed -u "/^Running suite/d; s/^/$3: /"
}

# Every test starts the driver afresh, which takes longer than most tests, so the cases run side by side,
# and the longest in a part for each group. Sums run again on the tensor cores, if the card has them.
stage_conformance() {
    local name group groups jobs=() job status=0 cases=("${conformance_cases[@]}")
    if $simulated; then
        cases=("${simulated_conformance_cases[@]}")
        echo "On the simulator only these cases run here, and scripts/test runs the rest: ${cases[*]}"
    fi
    for name in "${cases[@]}"; do
        groups=("${conformance_groups[*]}")
        [[ $name != msm ]] || groups=("${conformance_groups[@]}")
        for group in "${groups[@]}"; do
            conform "$name" "$group" "$name" &
            jobs+=($!)
        done
        [[ $name == msm ]] || continue
        for group in "${tensor_groups[@]}"; do
            ZKRIG_TEST_TENSOR_CORES=1 conform msm "$group" "msm on tensor cores" &
            jobs+=($!)
        done
    done
    for job in "${jobs[@]}"; do wait "$job" || status=1; done
    return "$status"
}

stage_compare() {
    ours gpu_compare "$log_n"
}

bench_heading() {
    printf '%-44s %-6s %8s' WORKLOAD DEVICE CHECKED
    $simulated || printf ' %12s %10s %10s' 'PER SECOND' 'BEST ms' 'COLD ms'
    echo
}

# bench_row WORKLOAD FLAG... Only proofs have a cold time. Under the row goes each card's choice of accumulation
# kernel, if it had enough work to try both.
bench_row() {
    local output seconds=2 row=$*
    ! $simulated || seconds=0.1
    if ! output=$(ours zkrig bench "$@" --seconds "$seconds" 2>&1) || [[ $output =~ leaving\ out|using\ the\ CPU|disagree ]] ||
        ! grep -qE '^gpu[0-9]+ ' <<<"$output"; then
        printf '%s: FAILED\n%s\n' "$*" "$output"
        return 1
    fi
    awk -v row="${row% --save*}" -v simulated="$simulated" '/^DEVICE .* COLD / { cold = 1 } /^(gpu[0-9]+|all) / {
        if (simulated == "true") { if ($1 != "all") printf "%-44s %-6s %8s\n", row, $1, $(5 + cold) }
        else if ($1 == "all") printf "%-44s %-6s %8s %12s\n", row, $1, "", $2
        else printf "%-44s %-6s %8s %12s %10s %10s\n", row, $1, $(5 + cold), $3, $4, cold ? $5 : "-"
    }' <<<"$output"
    sed -nE 's/.*(gpu[0-9]+: (not )?using its tensor cores)/  \1/p' <<<"$output"
}

stage_bench() {
    local workloads workload flags=() status=0
    workloads=$(ours zkrig bench --help | sed -nE '/^Workloads/,/^$/s/^  ([a-z][^ ]*).*/\1/p' | grep -vxE 'groth16.*|halo2')
    [[ -n $workloads ]] || { echo "zkrig bench --help lists no workloads" && return 1; }
    bench_heading
    for workload in $workloads; do
        ! $simulated || flags=(--log-n "$(at_most 7 "$log_n")" --batch 2)
        ! $simulated || [[ $workload != *-commit ]] || flags=(--log-n "$(at_most 4 "$log_n")" --columns 2)
        bench_row "$workload" "${flags[@]}" || status=1
    done
    # halo2's practice circuit has at least 2^5 rows.
    ((log_n < 5)) || bench_row halo2 --log-n "$($simulated && echo 5 || at_most 18 "$log_n")" || status=1
    return "$status"
}

# with_busy_share COMMAND...: also says how busy the cards were. Setting up leaves them idle and lone proofs partly
# so, which is why it takes the five highest samples.
with_busy_share() {
    local sampler='' samples=$scratch/busy.csv status=0
    if ! $simulated && type -P nvidia-smi >/dev/null; then
        nvidia-smi --format=csv,noheader,nounits --query-gpu=index,utilization.gpu --loop-ms=100 >"$samples" &
        sampler=$!
    fi
    "$@" </dev/null || status=1
    [[ -n $sampler ]] || return "$status"
    kill "$sampler" 2>/dev/null
    wait "$sampler"
    sort -t , -k 1,1n -k 2,2nr "$samples" | awk -F ', ' '$2 + 0 > 0 && n[$1]++ < 5 { sum[$1] += $2; taken[$1]++ } END {
        for (i in taken) printf "  nvidia-smi card %s: %.0f%% busy under load\n", i, sum[i] / taken[i]
    }' | sort -V
    return "$status"
}

# Every proof is verified on the CPU. BEST is a lone proof's time, and PER SECOND the rate under load.
stage_groth16() {
    local folder=$scratch/circuit size card status=0
    size=$(at_most 16 "$log_n")
    bench_heading
    with_busy_share bench_row groth16 --log-n "$size" --save "$folder" || return
    with_busy_share bench_row groth16 --log-n "$size" --witness bits || status=1
    bench_row groth16-bls12-381 --log-n "$size" </dev/null || status=1

    # A proof that a card gets wrong is made again on the CPU, so the exit status is not enough.
    for ((card = 0; card < $(card_count); card++)); do
        rm -f "$folder"/{proof,public}.json
        if ours zkrig prove "$folder"/{circuit.zkey,witness.wtns,proof.json,public.json} -d "$card" >"$folder/log" 2>&1 &&
            grep -q "proved on gpu$card " "$folder/log" &&
            ours zkrig verify "$folder"/{verification_key,public,proof}.json >>"$folder/log" 2>&1; then
            echo "zkrig prove on gpu$card: verified"
        else
            printf 'zkrig prove on gpu%s: FAILED\n%s\n' "$card" "$(<"$folder/log")"
            status=1
        fi
    done
    return "$status"
}

# Making one also proves it a few times, which only a large one needs the card for.
make_circuit() {
    local device=cpu
    ((${1#*^} <= 16)) || device=0
    ZKRIG_DEVICES=$device make_practice_circuit "$1" "$circuits/$1"
}

# table_row TASK TIMER: makes its practice circuit if need be, and prints its figures.
table_row() {
    local call circuit result name figures=() log=$scratch/row.log
    read -ra call <<<"$2"
    [[ $2 != bench_circuit* ]] || call=(with_busy_share "${call[@]}")
    circuit=$(circuits_in "$2")
    if ! result=$({ [[ -d $circuits/$circuit ]] || make_circuit "$circuit" >&2 && "${call[@]}"; } 2>"$log") ||
        ! figure best_seconds "$result" >/dev/null; then
        printf '%s: FAILED\n%s\n' "$1" "$(<"$log")"
        return 1
    fi
    for name in best_seconds rate cold_seconds; do figures+=("$(figure "$name" "$result" || echo 0)"); done
    $simulated && printf '%-56s checked\n' "$1" && return
    echo "${figures[*]}" | awk -v task="$1" '{
        printf "%-56s %10.3f %12s %10s\n", task, 1000 * $1, $2 ? $2 : "-", $3 ? sprintf("%.1f", 1000 * $3) : "-"
    }'
    grep nvidia-smi <<<"$result" || :
}

# Prints TASK|TIMER for the rows that this machine can run, with the largest sizes last. A card's own rows take the
# host up to 4 GiB.
table_rows() {
    local task form timer name circuit size memory
    local -A seen=()
    memory=$(awk '/^MemAvailable:/ { print $2 }' /proc/meminfo)
    # halo2's practice circuit has at least 2^5 rows.
    read_rows "$programs/table/rows.txt" "$rows" $((log_n < 5 ? 5 : log_n)) | while IFS='|' read -r task form _ timer name _; do
        circuit=$(circuits_in "$timer") size=0
        [[ $timer =~ \^([0-9]+) ]] && size=${BASH_REMATCH[1]}
        [[ -z ${seen[$timer]:-} && $name != zkrig* && $timer != *gnark* && $(type -t "${timer%% *}") == function ]] || continue
        [[ $circuit == *^* || -d $circuits/$circuit ]] || continue
        [[ $form != card ]] || ((size < 20 || memory >= 5 << 20)) || continue
        seen[$timer]=yes
        echo "$((size < 18 ? 18 : size))|$task|$timer"
    done | sort -s -n -t '|' -k 1,1 | cut -d '|' -f 2-
}

# Our side of scripts/compare's table, on one card and all cores. It stops at a failure, and takes what time is left.
# shellcheck disable=SC2034 # The variables are for ours.sh.
stage_table() {
    local zkrig=$programs/bin/zkrig prover=$programs/bin/prover library_timer=$programs/bin/library_timer
    local drop_in_library=$programs/bin/libzkrig_rapidsnark.so launcher=("${environment[@]}" "${loader[@]}")
    local circuits=$scratch/circuits seconds=1 chosen task timer started
    local -x ZKRIG_DEVICES=0
    # shellcheck source=tests/compare/table.sh
    source "$programs/table/table.sh"
    # shellcheck source=tests/compare/ours.sh
    source "$programs/table/ours.sh"
    mkdir "$circuits"
    [[ ! -d $programs/circuits ]] || find "$programs/circuits" -mindepth 1 -maxdepth 1 -exec ln -s {} "$circuits" \;
    ! $simulated || seconds=0.01 rows=${rows:-$simulated_rows}
    chosen=$(table_rows)
    [[ -n $chosen ]] || { echo "no row that a card can run matches \"$rows\"" && return 1; }

    $simulated || printf '%-56s %10s %12s %10s\n' TASK 'BEST ms' 'PER SECOND' 'COLD ms'
    while IFS='|' read -r task timer; do
        ((SECONDS + 5 < deadline)) || { echo "$task: left out for lack of time" && continue; }
        started=$SECONDS
        table_row "$task" "$timer" </dev/null &
        while kill -0 $! 2>/dev/null && ((SECONDS + 2 < deadline)); do sleep 0.05; done
        if ! kill -0 $! 2>/dev/null; then
            wait $! || return
        elif ((SECONDS - started > longest_row * ${patience:-1})); then
            echo "$task: FAILED: it has not ended after $((SECONDS - started)) s" && return 1
        else
            echo "$task: left out for lack of time"
        fi
    done <<<"$chosen"
}

# await PROCESS LOG PATTERN: fails if the process ends, or the stage is about to, before a line matches.
await() {
    until grep -qsE "$3" "$2"; do
        kill -0 "$1" 2>/dev/null && ((SECONDS + 5 < deadline)) || return 1
        sleep 0.1
    done
}

# cpu_ticks LOG: of the worker, which is a child of the process that was started.
cpu_ticks() {
    sed 's/.*) //' "/proc/$(sed -n 's/.*the worker is process //p' "$1" | tail -n 1)/stat" | awk '{ print $12 + $13 }'
}

# Prints the load on the host and the cards, over what time there is.
watch_miner() {
    local miner=$1 log=$2 started=$SECONDS ticks samples=$scratch/samples.csv
    ticks=$(cpu_ticks "$log")
    : >"$samples"
    while ((SECONDS < started + $(at_most 15 "$log_n") && SECONDS + 6 < deadline)) && kill -0 "$miner" 2>/dev/null; do
        ! type -P nvidia-smi >/dev/null || nvidia-smi --format=csv,noheader,nounits \
            --query-gpu=index,utilization.gpu,power.draw,clocks.sm,temperature.gpu,memory.used >>"$samples"
        sleep 0.5
    done
    ((SECONDS > started)) && kill -0 "$miner" 2>/dev/null || return 0
    # The kernel's ticks are hundredths of a second.
    echo "Over $((SECONDS - started)) s of mining, the worker took" \
        "$((($(cpu_ticks "$log") - ticks) / (SECONDS - started)))% of one CPU."
    [[ -s $samples ]] || echo "nvidia-smi is missing or gave nothing, so utilisation was not sampled."
    awk -F ', ' 'NF == 6 {
        if (!n[$1]++ || $2 < least[$1]) least[$1] = $2
        busy[$1] += $2; watts[$1] += $3; clock[$1] += $4; heat[$1] = $5; memory[$1] = $6
    } END {
        for (i in n) printf "nvidia-smi card %s: %.1f%% busy (least %d%%, %d samples), %d W, %d MHz, %s C, %s MiB\n",
            i, busy[i] / n[i], least[i], n[i], watts[i] / n[i], clock[i] / n[i], heat[i], memory[i]
    }' "$samples" | sort -V
}

without_rates() {
    sed -E '/^\[/!d; s/[^ ]+ attempts\/s \([^)]*\) \| //; s/ \| credited [^ ]+//'
}

stage_mining() {
    local pool miner endpoint status=0 pool_log=$scratch/pool.out miner_log=$scratch/miner.out
    local shared=(--practice-setup --print-time 2) batch=auto show=cat target
    # Some shares a second from each card, which a small host can verify.
    target=$((2000 * $(card_count)))
    if $simulated; then
        shared=(--practice-setup --print-time 0.5 --degree $(((1 << $(at_most 7 "$log_n")) - 1)))
        target=2 batch=2 show=without_rates
    fi
    trap : TERM # out of time, it still shows the logs
    become zkrig pool --puzzle --listen 127.0.0.1:0 --target "$target" "${shared[@]}" >"$pool_log" 2>&1 &
    pool=$!
    await "$pool" "$pool_log" 'listening on ' || { cat "$pool_log" && return 1; }
    endpoint=$(sed -n 's/.*listening on //p' "$pool_log")
    become zkrig run -o "$endpoint" -u "$miner_address" --batch "$batch" "${shared[@]}" >"$miner_log" 2>&1 &
    miner=$!

    # A status line that ends so is past its warm-up.
    await "$miner" "$miner_log" 'shares: [1-9][0-9]* accepted.*practice setup$|using the CPU' &&
        grep -q ' using gpu' "$miner_log" || status=1
    $simulated || ((status != 0)) || watch_miner "$miner" "$miner_log"
    kill -TERM "$miner" 2>/dev/null
    wait "$miner" || status=1
    kill -TERM "$pool" 2>/dev/null
    wait "$pool" || status=1

    echo "The worker's log ends:"
    grep -v ' so far)$' "$miner_log" | tail -n 24 | $show
    echo "The pool's:"
    tail -n 2 "$pool_log" | $show
    ((status == 0)) &&
        ! grep -qE ' [1-9][0-9]* (rejected|failed our check)| is taken out|leaving out| disagree ' "$miner_log" &&
        grep 'shares: ' "$pool_log" | tail -n 1 | grep -qE ' [1-9][0-9]* accepted.* 0 duplicate, 0 weak, 0 invalid'
}

# sanitize SANITIZER TOOL LOG_N. The two accumulation kernels take turns.
sanitize() {
    local log=$scratch/$2.out size status=0
    size=$(at_most "$3" "$log_n")
    trap : TERM # out of time, it still shows what was found
    ZKRIG_TEST_TENSOR_CORES=2 compare_under "$1" --tool "$2" --error-exitcode 1 --print-limit 10 -- "$size" >"$log" 2>&1 || status=1
    printf '%s up to 2^%s:\n%s\n' "$2" "$size" "$(grep -vE ' same$|^$|^OPERATION' "$log" | tail -n 40)"
    return "$status"
}

stage_sanitizer() {
    local sanitizer jobs=() job status=0 tool
    sanitizer=$(find_tool compute-sanitizer) || { echo "$sanitizer" && return "$skipped"; }
    for tool in memcheck:13 initcheck:10 synccheck:12 racecheck:12; do
        sanitize "$sanitizer" "${tool%:*}" "${tool#*:}" &
        jobs+=($!)
    done
    for job in "${jobs[@]}"; do wait "$job" || status=1; done
    if grep -qi 'device not supported' "$scratch/memcheck.out"; then
        echo "compute-sanitizer does not support this device"
        return "$skipped"
    fi
    return "$status"
}

# Sums Nsight Compute's CSV, which has a row for each launch, by kernel.
kernel_times() {
    awk -F '","' '/^"ID"/ { for (i = 1; i <= NF; i++) { gsub(/"/, "", $i); column[$i] = i } }
        /^"[0-9]+"/ {
            name = $column["Kernel Name"]; time = $column["Metric Value"]; gsub(/[",]/, "", time)
            if (!launches[name]++) order[++kernels] = name
            nanoseconds[name] += time
        } END {
            for (i = 1; i <= kernels; i++)
                printf "  %-32s %8d %10.3f\n", order[i], launches[order[i]], nanoseconds[order[i]] / 1e6
            exit !kernels
        }' "$1"
}

# The profiler needs rights that many machines withhold, so its failure is not the card's.
stage_profile() {
    local profiler trial operation curve size batch log=$scratch/profile.out
    profiler=$(find_tool ncu) || { echo "$profiler" && return "$skipped"; }
    printf '%-34s %8s %10s\n' 'KERNELS OF ONE OPERATION' LAUNCHES 'TOTAL ms'
    for trial in 'msm-table bls12-377 13 512' 'msm-wires bn254 20 1' 'msm bls12-377 22 1' 'ntt bn254 24 1' \
        'sparse bn254 20 1' 'hash bls12-377 13 512' 'msm bls12-381 20 1' 'msm bls12-381-g2 20 1'; do
        read -r operation curve size batch <<<"$trial"
        size=$(at_most "$size" "$log_n")
        echo "$operation over $curve, 2^$size, batch of $batch"
        ((SECONDS + 3 < deadline)) || { echo "  left out for lack of time" && continue; }
        compare_under timeout --foreground $((deadline - SECONDS - 2)) "$profiler" --csv --print-units base \
            --metrics gpu__time_duration.sum --clock-control none --cache-control none \
            -- "$size" "$operation" "$curve" "$batch" >"$log" 2>&1
        (($? != 124)) || { echo "  left out for lack of time" && continue; }
        kernel_times "$log" && continue
        tail -n 10 "$log"
        echo "ncu could not time the kernels"
        return "$skipped"
    done
}
