#!/usr/bin/env bash
# Checks the systemd units and the Kubernetes manifests as far as can be done without running either.
#
# usage: configs.sh PREFIX
set -euo pipefail

# shellcheck source=scripts/lib/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../scripts/lib/common.sh"

prefix=$1 scratch=$(mktemp --directory)
trap 'rm -rf "$scratch"' EXIT
manifests=("$prefix"/share/zkrig/configs/kubernetes/{pool,worker}.yaml)

# systemd only warns of a key that it does not know, and finds programs only in the system's own folders.
for unit in "$prefix"/lib/systemd/system/zkrig-{pool,worker}.service; do
    sed "s|^ExecStart=zkrig |ExecStart=$prefix/bin/zkrig |" "$unit" >"$scratch/${unit##*/}"
    findings=$(systemd-analyze verify --man=no --recursive-errors=no "$scratch/${unit##*/}" 2>&1) || die "$findings"
    if grep zkrig <<<"$findings"; then die "systemd finds fault with $unit"; fi

    read -r -a command <<<"$(sed -n "s|^ExecStart=zkrig \(.*\)/etc/zkrig|\1$prefix/share/zkrig/configs|p" "$unit")"
    "$prefix/bin/zkrig" "${command[@]}" --dry-run >/dev/null || die "$unit does not start with its sample config"
done

tools=$dev_cache/kubernetes-validate release=1.37.0
if [[ ! -e $tools/$release ]]; then
    note "installing kubernetes-validate into $tools"
    python3 -c 'import ensurepip' 2>/dev/null || need_packages python3-venv
    python3 -m venv --clear "$tools"
    "$tools/bin/pip" install --quiet --disable-pip-version-check "kubernetes-validate==$release"
    touch "$tools/$release"
fi
"$tools/bin/kubernetes-validate" --strict --quiet "${manifests[@]}" || die "a manifest breaks Kubernetes's schemas"

# The containers' arguments, with stand-ins for the certificate and the node's name.
openssl req -x509 -newkey ed25519 -nodes -subj /CN=zkrig-pool -keyout "$scratch/tls.key" -out "$scratch/tls.crt" 2>/dev/null
for manifest in "${manifests[@]}"; do
    mapfile -t command < <(sed -n "/ args:/,/ env:/{s|/etc/zkrig/tls|$scratch|;s/^ *- //p}" "$manifest")
    ZKRIG_USER=node "$prefix/bin/zkrig" "${command[@]}" --dry-run >/dev/null ||
        die "zkrig refuses the arguments in $manifest"
done
