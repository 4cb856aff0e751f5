#!/usr/bin/env bash
# Runs need_packages on a PATH where dpkg-query, apt-get, sudo and id are stand-ins. Nothing is installed.
set -euo pipefail

# shellcheck source=scripts/lib/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../scripts/lib/common.sh"

bin=$(mktemp --directory)
trap 'rm -rf "$bin"' EXIT
ln --symbolic "$(type -P env)" "$(type -P grep)" "$bin"

# stand_in NAME: its body comes from stdin.
stand_in() {
    { echo "#!$BASH" && cat; } >"$bin/$1"
    chmod +x "$bin/$1"
}

# expect STATUS PATTERN PACKAGE...
expect() {
    local output status=0
    output=$(PATH=$bin need_packages "${@:3}" 2>&1) || status=$?
    # shellcheck disable=SC2053 # The right side is a pattern.
    [[ $status == "$1" && $output == $2 ]] || die "expected status $1 and $2, found status $status and: $output"
}

expect 0 "*not Debian or Ubuntu*: present absent" present absent

stand_in dpkg-query <<'BODY'
case ${*: -1} in
present) echo installed ;;
removed) echo not-installed ;;
*) exit 1 ;;
esac
BODY
stand_in apt-get <<<'echo "apt-get $*"; [[ $* != *unknown ]]'
stand_in id <<<'echo 0'
expect 0 "" present
expect 0 "*apt-get * update*apt-get * install *-recommends absent removed" absent present removed
expect 1 "*could not be installed*apt-get install unknown" unknown

stand_in id <<<'echo 1000'
expect 1 "*there is no sudo*apt-get install absent" absent
stand_in sudo <<<'echo -n "through sudo: "; "$@"'
expect 0 "*through sudo: apt-get * install * absent" absent
