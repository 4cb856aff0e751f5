# shellcheck shell=bash
# shellcheck disable=SC2154 # dev_cache comes from scripts/lib/common.sh.
# Prometheus's own checker of metrics. Source scripts/lib/common.sh first.

# Puts promtool on PATH. It is taken out of Debian's package, as installing that would start a server.
need_promtool() {
    local folder=$dev_cache/promtool
    have_command promtool && return
    if [[ ! -x $folder/usr/bin/promtool ]]; then
        have_command apt-get && mkdir -p "$folder" || return
        (
            cd "$folder" || exit
            apt-get download --quiet --quiet prometheus 2>/dev/null ||
                { run_apt_get update && apt-get download --quiet --quiet prometheus; } || exit
            dpkg-deb --fsys-tarfile prometheus_*.deb | tar --extract ./usr/bin/promtool && rm prometheus_*.deb
        ) || return
    fi
    export PATH=$PATH:$folder/usr/bin
}
