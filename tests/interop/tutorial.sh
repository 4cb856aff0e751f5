# shellcheck shell=bash
# shellcheck disable=SC2154 # scripts/interop sets root, scratch and zkrig.
# The part of scripts/interop that runs the commands of docs/tutorial.md. Source libraries.sh first.

# npm links the packages that the other parts use, if they are the versions that the page asks for.
tutorial_script() {
    cat <<'END'
ip link set lo up
npm() {
    for package in "${@:2}"; do
        grep --quiet --fixed-strings "\"${package%@*}\": \"${package##*@}\"" "$PACKAGES/package.json"
    done
    ln --symbolic "$PACKAGES/node_modules" .
}
END
    # shellcheck disable=SC2016 # The backticks are Markdown's.
    sed -n '/^```sh$/,/^```$/{/^```/!p}' "$root/docs/tutorial.md"
}

# In namespaces of its own, the default ports are free and no process outlives the script.
follow_tutorial() {
    local folder=$scratch/tutorial
    mkdir "$folder" && ln --symbolic "${zkrig%/*}" "$folder/build" && tutorial_script >"$folder/script" || return
    env --chdir "$folder" PACKAGES="$1" TMPDIR="$folder" XDG_CACHE_HOME="$folder" PATH="$PATH:/usr/sbin" \
        timeout --signal KILL 120 unshare --map-root-user --net --pid --kill-child \
        bash -euo pipefail script >"$folder/output" 2>"$folder/log" &&
        [[ $(grep -owE 'valid|invalid|OK' "$folder/output" | xargs) == 'valid OK invalid valid' ]] && return
    cat "$folder/output" "$folder/log" >&2
    return 1
}

check_tutorial() {
    local packages
    have_command ip || need_packages iproute2
    packages=$(install_snarkjs) && verdict "the tutorial's commands do what it says" follow_tutorial "$packages"
}
