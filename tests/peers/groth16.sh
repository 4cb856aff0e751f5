# shellcheck shell=bash
# shellcheck disable=SC2154,SC2034 # root and dev_cache come from scripts/lib/common.sh; the variables are for scripts.
# Groth16's peers, and circuits from elsewhere. Source scripts/lib/common.sh first.

# Each folder in it has circuit.zkey, witness.wtns, verification_key.json and public.json. It may be absent.
groth16_sets=${ZKRIG_DEV_GROTH16_SETS:-$root/../shared/data/groth16}
[[ -z ${ZKRIG_DEV_GROTH16_SETS:-} || -d $groth16_sets ]] ||
    die "ZKRIG_DEV_GROTH16_SETS is $groth16_sets, expected a folder of circuits"

# rapidsnark is the user's to supply, so this may be empty.
rapidsnark_folder=${ZKRIG_DEV_RAPIDSNARK:-}
[[ -z $rapidsnark_folder || -x $rapidsnark_folder/prover ]] ||
    die "ZKRIG_DEV_RAPIDSNARK is $rapidsnark_folder, expected a folder with rapidsnark's prover in it"

# Installs the packages that tests/interop/groth16 pins, and prints the folder that has their node_modules.
install_snarkjs() {
    local source=$root/tests/interop/groth16 folder=$dev_cache/snarkjs
    have_command npm || need_packages nodejs npm
    if ! cmp --silent "$source/package-lock.json" "$folder/installed.json"; then
        note "installing snarkjs, circom and Semaphore's keys into $folder (about 110 MB)"
        mkdir -p "$folder"
        cp "$source/package.json" "$source/package-lock.json" "$folder"
        (cd "$folder" && npm clean-install --ignore-scripts --no-audit --no-fund --loglevel error) >&2 ||
            die "npm could not install snarkjs; its errors are above"
        cp "$source/package-lock.json" "$folder/installed.json"
    fi
    echo "$folder"
}
