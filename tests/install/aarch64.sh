#!/usr/bin/env bash
# Builds the program and the arithmetic's tests for aarch64, and runs the tests and the self-test under qemu.
# Debian's arm64 libraries are unpacked in the development cache, so the system gains no architecture.
set -euo pipefail

# shellcheck source=scripts/lib/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../scripts/lib/common.sh"
# shellcheck source=scripts/lib/cmake.sh
source "$root/scripts/lib/cmake.sh"

sysroot=$dev_cache/aarch64 folder=$root/build-aarch64

fetch_sysroot() {
    local state=$sysroot/apt package
    local apt=(apt-get --quiet --quiet --yes -o APT::Architecture=arm64 -o APT::Architectures=arm64
        -o "Dir::State=$state" -o "Dir::State::status=$state/status" -o "Dir::Cache=$state"
        -o Debug::NoLocking=true -o "APT::Sandbox::User=$(id --user --name)" -o Acquire::Languages=none)
    note "fetching Debian's arm64 libraries into $sysroot"
    rm -rf "$sysroot"
    mkdir -p "$state"/{lists,archives}/partial
    touch "$state/status"
    "${apt[@]}" update >&2 || note "apt-get update failed; trying the lists that it did fetch"
    "${apt[@]}" install --download-only --no-install-recommends "${library_packages[@]}" check >&2
    for package in "$state"/archives/*.deb; do dpkg-deb --extract "$package" "$sysroot"; done
    rm -rf "$state"
    echo "${library_packages[*]}" >"$sysroot/fetched.txt"
}

need_packages gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user
[[ $(cat "$sysroot/fetched.txt" 2>/dev/null) == "${library_packages[*]}" ]] || fetch_sysroot

libraries=$sysroot/usr/lib/aarch64-linux-gnu
export PKG_CONFIG_PATH='' PKG_CONFIG_LIBDIR=$libraries/pkgconfig:$sysroot/usr/share/pkgconfig PKG_CONFIG_SYSROOT_DIR=$sysroot
configure "$folder" -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=aarch64 -DCMAKE_C_COMPILER=aarch64-linux-gnu-gcc \
    "-DCMAKE_SYSROOT=$sysroot" "-DCMAKE_C_FLAGS=-isystem $sysroot/usr/include/aarch64-linux-gnu" \
    -DZKRIG_CUDA=OFF -DZKRIG_TESTS=ON "-DZKRIG_WERROR=${CI:+ON}"
suites=({bls377,bn254}_{field,g1,tower,pairing})
compile "$folder" "${suites[@]/#/test_}" zkrig

export QEMU_LD_PREFIX=$sysroot CK_VERBOSITY=minimal
printf '%s\0' "${suites[@]/#/$folder/tests/algebra/test_}" | xargs --null --max-args 1 --max-procs "$(job_count)" qemu-aarch64
qemu-aarch64 "$folder/zkrig" selftest
