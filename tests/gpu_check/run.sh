#!/usr/bin/env bash
# Checks zkrig on this machine's GPUs in under 9 minutes, and writes one report. Exits 1 if anything failed.
#
# usage: gpu-check [OPTION...] [STAGE...]
#   --report FILE    where the report goes [gpu-check-report.txt]
#   --log-n K        the largest size, 2^K [24, or 5 on the simulated driver]
#   --patience N     give each stage N times its usual time limit, for a slow host [1, or 10 on the simulated driver]
#   --rows PATTERN   only these rows of the table, as for scripts/compare
#   --own-glibc      in a bundle, use its glibc even where the machine's will do
#   --dry-run        only check these options
#   Stages: devices, selftest, bench, groth16, mining, compare, conformance, sanitizer, profile, table. By
#   default all run, even after one has failed. The first five use every card, and the rest the first that
#   CUDA_VISIBLE_DEVICES shows.
#
# This file and stages.sh are copied into bundles, so they need nothing else from the checkout.
set -uo pipefail
export LC_ALL=C

here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
# shellcheck source=tests/gpu_check/stages.sh
source "$here/stages.sh"

# In seconds, 530 in all. What a stage does not use goes to the next.
declare -A limits=([devices]=15 [selftest]=15 [bench]=65 [groth16]=25 [mining]=35 [compare]=125 [conformance]=105
    [sanitizer]=35 [profile]=20 [table]=90)
all_stages=(selftest bench groth16 mining compare conformance sanitizer profile table)

report=gpu-check-report.txt log_n='' patience='' rows='' own_glibc=false dry_run=false programs='' stages=()
simulated=false deadline=0 running='' failed=false summary=() finished=()

refuse() {
    echo "gpu-check: $*" >&2
    exit 2
}

read_options() {
    while (($# > 0)); do
        case $1 in
        --help)
            sed -n '2,/^#$/s/^# \{0,1\}//p; /^# usage:/,/^#$/s/^# //p' "$0"
            exit
            ;;
        --report | --log-n | --patience | --programs | --rows)
            [[ -n ${2:-} ]] || refuse "$1 needs a value after it"
            local name=${1#--}
            printf -v "${name//-/_}" %s "$2"
            shift
            ;;
        --own-glibc) own_glibc=true ;;
        --dry-run) dry_run=true ;;
        *)
            [[ -n $1 && -v limits[$1] ]] || refuse "there is no option or stage \"$1\"; --help lists them"
            stages+=("$1")
            ;;
        esac
        shift
    done
    [[ $log_n =~ ^([4-9]|1[0-9]|2[0-7])?$ ]] || refuse "--log-n is \"$log_n\", expected 4 to 27"
    [[ $patience =~ ^([1-9][0-9]?)?$ ]] || refuse "--patience is \"$patience\", expected 1 to 99"
    ((${#stages[@]} > 0)) || stages=("${all_stages[@]}")
}

# Sets the words that go before a program of ours. Nothing is exported, so that the machine's own tools keep
# their libraries. The machine's glibc is preferred, as its driver and NVIDIA's tools are known to work with it.
choose_libraries() {
    local path=$programs/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH} program
    environment=(env) loader=(env) libraries="the machine's"
    [[ -d $programs/lib ]] || return 0
    environment=(env "LD_LIBRARY_PATH=$path") libraries="the bundle's, with the machine's glibc"
    for program in "$programs"/bin/*; do
        [[ $program != *.so ]] || continue
        "${environment[@]}" LD_TRACE_LOADED_OBJECTS=1 LD_BIND_NOW=1 LD_WARN=1 "$program" >"$scratch/needs" 2>&1 &&
            ! grep -qE 'not found|undefined symbol' "$scratch/needs" || own_glibc=true
    done
    $own_glibc || return 0
    environment=(env) libraries="the bundle's, glibc included"
    loader=("$programs/glibc/loader" --library-path "$programs/glibc:$path")
}

unpack_programs() {
    local name offset
    [[ -f $here/programs.tar.gz ]] || refuse "there is no $here/programs.tar.gz: copy the whole bundle"
    programs=$scratch/programs
    mkdir "$programs"
    tar -xzf "$here/programs.tar.gz" -C "$programs" || refuse "$here/programs.tar.gz could not be unpacked"
    while read -r name offset; do
        dd if="$programs/kernels" of="$programs/bin/$name" bs=1M oflag=seek_bytes seek="$offset" conv=notrunc status=none ||
            refuse "the kernels could not be written into $programs/bin/$name"
    done <"$programs/kernel-places"
    [[ -x $programs/bin/zkrig ]] || refuse "programs cannot be run from $scratch: set TMPDIR to another folder"
}

# Ends what is left of the running stage. Nothing is waited for: a hung card can make a process unkillable.
end_stage() {
    if [[ -n $running ]] && kill -TERM -- "-$running" 2>/dev/null; then
        disown "$running" 2>/dev/null
        sleep 1
        kill -KILL -- "-$running" 2>/dev/null
    fi
    running=''
}

# run_stage NAME: in a process group of its own. Sets `outcome`.
run_stage() {
    local name=$1 started=$SECONDS limit=$((${limits[$1]} * ${patience:-1})) log=$scratch/$1.log
    echo "=== $name"
    deadline=$((deadline + limit))
    set -m
    ("stage_$name") >"$log" 2>&1 </dev/null &
    running=$!
    set +m
    while kill -0 "$running" 2>/dev/null && ((SECONDS < deadline)); do sleep 0.1; done
    if kill -0 "$running" 2>/dev/null; then
        outcome='FAILED: out of time; on a slow host, raise --patience or lower --log-n'
    else
        wait "$running"
        case $? in
        0) outcome=passed ;;
        "$skipped") outcome="skipped: $(tail -n 1 "$log")" ;;
        *) outcome=FAILED ;;
        esac
    fi
    end_stage
    [[ $outcome != FAILED* ]] || failed=true
    finished+=("$name")
    summary+=("$(printf '%-12s %4d s  %s' "$name" $((SECONDS - started)) "$outcome")")
    printf '%s\n\n' "$(<"$log")"
}

# print_summary VERDICT
print_summary() {
    if $simulated; then
        echo "SIMULATED GPU: this ran on a stand-in for the driver, on the CPU and at small sizes."
        echo "It says nothing of a real card, and shows no rates."
        echo
    fi
    echo "zkrig gpu-check, $(date -u '+%Y-%m-%d %H:%M UTC'), sizes up to 2^$log_n: $1"
    echo
    printf '%s\n' "${summary[@]}"
}

# write_report VERDICT: after every stage, so that a run that is killed still leaves one.
write_report() {
    local name
    {
        print_summary "$1"
        for name in "${finished[@]}"; do printf '\n=== %s\n%s\n' "$name" "$(<"$scratch/$name.log")"; done
    } >"$report"
}

read_options "$@"
! $dry_run || exit 0
: >"$report" || refuse "the report cannot be written; name another file with --report"
scratch=$(mktemp -d) || exit
trap 'end_stage; rm -rf "$scratch"' EXIT
[[ -n $programs ]] || unpack_programs
choose_libraries

run_stage devices
if grep -q 'Simulated GPU' "$scratch/devices.log"; then
    simulated=true
    : "${log_n:=5}" "${patience:=10}"
fi
: "${log_n:=24}"

if (($(card_count) == 0)); then
    summary+=("No GPU was found, so nothing else was run.")
    stages=()
fi
for stage in "${stages[@]}"; do
    write_report "UNFINISHED, in the stage $stage"
    [[ $stage == devices ]] || run_stage "$stage"
done

verdict=passed
! $simulated || verdict='passed on the simulator only'
! $failed || verdict=FAILED
write_report "$verdict"
print_summary "$verdict"
printf '\nThe report is in %s\n' "$report"
! $failed
