# shellcheck shell=bash
# shellcheck disable=SC2154 # scripts/compare sets what ours.sh lists, and libraries.
# The timers of Groth16's peers, and the circuits.

# make_sha256_circuit sha256[-bls12-381]-BYTES FOLDER
make_sha256_circuit() {
    local prime=bn128
    [[ $1 != *-bls12-381-* ]] || prime=bls12381
    NODE_PATH=$node_modules node "$root/tests/interop/groth16/save_sha256.js" "${1##*-}" "$prime" "$2" &&
        "$test_programs/r1cs_setup" "$2/circuit.r1cs" >"$2/circuit.zkey" && rm "$2/circuit.r1cs"
}

# make_semaphore_circuit semaphore-DEPTH FOLDER
make_semaphore_circuit() {
    NODE_PATH=$node_modules node "$root/tests/interop/groth16/save_semaphore.js" "${1#*-}" "$2"
}

# need_circuit NAME
need_circuit() {
    local kind=${1%%-*}
    case $kind in
    dense | bits) kind=practice ;;
    *) [[ -d $circuits/$1 ]] || need node ;;
    esac
    keep_folder "$circuits/$1" "make_${kind}_circuit" "$1"
}

need_node() {
    node_modules=$(install_snarkjs)/node_modules
}

by_snarkjs() {
    time_processes with_peak node "$node_modules/snarkjs/build/cli.cjs" groth16 prove
}

need_by_snarkjs() {
    need node
    peers+=("snarkjs $(node --print "require('$node_modules/snarkjs/package.json').version") on Node $(node --version).")
}

# need_assembly FILE
need_assembly() {
    need_packages binutils
    [[ $(uname --machine) != x86_64 ]] || objdump --disassemble "$1" | grep -w adox >/dev/null ||
        die "$1 has no ADX instructions, so it is not rapidsnark's assembly build"
}

by_rapidsnark() {
    time_processes with_peak "$rapidsnark_folder/prover"
}

need_by_rapidsnark() {
    need_assembly "$rapidsnark_folder/prover"
    peers+=("rapidsnark's assembly build, which does not verify its proofs as we do.")
}

# by_librapidsnark CALLERS resident|once
by_librapidsnark() {
    by_library "$rapidsnark_folder/librapidsnark.so" "$@"
}

need_by_librapidsnark() {
    need by_rapidsnark
    need_assembly "$rapidsnark_folder/librapidsnark.so"
}

# A process proves one at a time, on all cores. Two of them fill the gaps in each other's work.
by_busy_librapidsnark() {
    local other status=0
    by_librapidsnark 1 resident >"$scratch/first" &
    other=$!
    by_librapidsnark 1 resident >"$scratch/second" || status=1
    wait "$other" && ((status == 0)) &&
        awk '{ rate += 1 / $2 } END { print "\"best_seconds\": " 1 / rate }' "$scratch"/{first,second}
}

need_by_busy_librapidsnark() {
    need by_librapidsnark
}

# gnark_proof CURVE SIZE ours|theirs|pool warm|cold. The first makes the keys.
gnark_proof() {
    "$gnark_prover" time "$circuits/gnark" "$1" "${2#2^}" "${@:3}" "$seconds"
}

need_gnark_proof() {
    gnark_prover=$(build_gnark gnark-prover "$libraries")
    peers+=("$(grep -o 'gnark v[^ ]*' "$gnark_source/go.mod"). Its proofs and ours include solving.")
}
