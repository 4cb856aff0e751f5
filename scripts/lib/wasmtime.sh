# shellcheck shell=bash
# shellcheck disable=SC2154 # dev_cache comes from scripts/lib/common.sh.
# wasmtime's C library, which runs circom's .wasm. Its makers publish their build in the Python package of the same
# name. Source scripts/lib/common.sh first.

wasmtime_version=51.0.0
wasmtime_folder=$dev_cache/wasmtime-$wasmtime_version
declare -A wasmtime_wheels=(
    [x86_64]=cb4a48bae3de3c0ca99a67e05debbe4bfe48bea7f25ac71ee42fb3fd681ef93c
    [aarch64]=4c1ea115c98b1b0fe6dca5f7feb72691ec570fd153a6f9402920233118cacadb
)

have_pip() {
    python3 -m pip --version &>/dev/null
}

# Unless wasmtime has been fetched already.
need_pip() {
    [[ -d $wasmtime_folder ]] || have_pip || need_packages python3-pip
}

# fetch_wasmtime FOLDER: leaves libwasmtime.so and LICENSE there, or else no folder.
fetch_wasmtime() (
    local machine draft
    machine=$(uname --machine)
    [[ -v wasmtime_wheels[$machine] ]] && have_pip && mkdir -p "${1%/*}" && draft=$(mktemp --directory "$1.XXXXXX") || exit
    trap 'rm -rf "$draft"' EXIT
    note "fetching wasmtime $wasmtime_version into $1"
    cd "$draft" &&
        echo "wasmtime==$wasmtime_version --hash=sha256:${wasmtime_wheels[$machine]}" >requirements.txt &&
        python3 -m pip download --quiet --disable-pip-version-check --retries 1 --no-deps --only-binary :all: \
            --ignore-requires-python --require-hashes --requirement requirements.txt >&2 &&
        python3 -m zipfile --extract wasmtime-*.whl wheel &&
        install -D --mode 644 "wheel/wasmtime/linux-$machine/_libwasmtime.so" kept/libwasmtime.so &&
        install --mode 644 wheel/wasmtime-*.dist-info/licenses/LICENSE kept || exit
    mv --no-target-directory kept "$1" 2>/dev/null || [[ -d $1 ]] # another script may have been quicker
)

# carry_wasmtime BUILD_FOLDER: puts it where the programs built there look, and where `cmake --install` takes it from.
carry_wasmtime() {
    [[ -d $wasmtime_folder ]] || fetch_wasmtime "$wasmtime_folder" || return
    install -D --compare --mode 644 "$wasmtime_folder/libwasmtime.so" "$1/lib/zkrig/libwasmtime.so" &&
        install --compare --mode 644 "$wasmtime_folder/LICENSE" "$1/wasmtime-LICENSE"
}

# offer_wasmtime BUILD_FOLDER: the same, unless the system has its own. Never fails, since all else works without it.
offer_wasmtime() {
    if PATH=$PATH:/sbin ldconfig --print-cache 2>/dev/null | grep '^\s*libwasmtime\.so ' >/dev/null; then return; fi
    carry_wasmtime "$1" ||
        note "wasmtime could not be fetched, so this build cannot run circom's .wasm; it needs pip (python3-pip), on x86-64 or aarch64"
}

# need_wasmtime BUILD_FOLDER: for tests and packages, which install what they need.
need_wasmtime() {
    need_pip
    carry_wasmtime "$1" || die "wasmtime $wasmtime_version could not be fetched with pip"
}
