# shellcheck shell=bash
# What every script shares. Source it; it runs nothing.

# The checkout, and the folder outside it for toolchains and the builds of peers.
# shellcheck disable=SC2034 # Both are for the scripts that source this file.
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
# shellcheck disable=SC2034
dev_cache=${ZKRIG_DEV_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/zkrig-dev}

# note MESSAGE: goes to stderr, so that stdout holds only results.
note() {
    echo "${0##*/}: $*" >&2
}

# die MESSAGE
die() {
    note "$@"
    exit 1
}

have_command() {
    command -v "$1" >/dev/null
}

package_is_installed() {
    # shellcheck disable=SC2016 # The format is dpkg's, not the shell's.
    dpkg-query --show --showformat '${db:Status-Status}\n' "$1" 2>/dev/null | grep -qx installed
}

# run_apt_get ARGUMENT...: as root, asking nothing, and waiting for an update that is already running.
run_apt_get() {
    local command=(env DEBIAN_FRONTEND=noninteractive apt-get --quiet --quiet -o DPkg::Lock::Timeout=300 "$@")
    [[ $(id -u) == 0 ]] || command=(sudo "${command[@]}")
    "${command[@]}" >&2
}

# need_packages DEB...: installs those that are missing. Where there is no apt it names them and goes on,
# since the same software may be there under other names.
need_packages() {
    local package missing=()
    if ! have_command dpkg-query || ! have_command apt-get; then
        note "this is not Debian or Ubuntu, so nothing is installed for you; you need your system's equivalents of: $*"
        return
    fi
    for package in "$@"; do
        package_is_installed "$package" || missing+=("$package")
    done
    ((${#missing[@]} > 0)) || return 0

    local by_hand="apt-get update && apt-get install ${missing[*]}"
    [[ $(id -u) == 0 ]] || have_command sudo || die "packages are missing and there is no sudo; as root, run: $by_hand"
    note "installing ${missing[*]}"
    # The package lists may be absent or stale. One unreachable source fails the update but seldom the install.
    run_apt_get update || note "apt-get update failed; trying the package lists as they are"
    run_apt_get install --yes --no-install-recommends "${missing[@]}" ||
        die "the packages could not be installed; as root, run: $by_hand"
}

# Prints the comment at the top of the running script.
usage() {
    sed -n '2,/^[^#]/s/^# \{0,1\}//p' "$0"
}

# need_venv FOLDER REQUIREMENTS: makes a Python environment with those packages, unless it has them already.
need_venv() {
    ! cmp --silent "$2" "$1/installed.txt" || return 0
    note "installing $2 into $1"
    python3 -c 'import ensurepip' 2>/dev/null || need_packages python3-venv
    python3 -m venv --clear "$1" &&
        "$1/bin/pip" install --quiet --disable-pip-version-check --requirement "$2" &&
        cp "$2" "$1/installed.txt"
}
