# shellcheck shell=bash
# shellcheck disable=SC2154 # root and dev_cache come from scripts/lib/common.sh.
# Programs that start on old systems: built against an old C library, and carrying their other libraries, all
# from conda-forge. Source common.sh, cmake.sh and cuda.sh first.

# Ubuntu 20.04's, on which HiveOS is built. The sysroot is the newest that is not newer.
oldest_glibc=2.31
portable_tools=$dev_cache/portable/tools
portable_libraries=$dev_cache/portable/libraries
# shellcheck disable=SC2034 # For scripts/check-install.
portable_sysroot=$portable_tools/x86_64-conda-linux-gnu/sysroot

# fetch_environment FOLDER ARGUMENT...: again whenever the arguments change.
fetch_environment() {
    local folder=$1
    shift
    [[ $(cat "$folder/fetched.txt" 2>/dev/null) != "$*" ]] || return 0
    have_command micromamba || die "micromamba was not found, and the tarball's compiler and libraries come through it"
    note "fetching from conda-forge into $folder"
    rm -rf "$folder"
    mkdir -p "${folder%/*}"
    CONDA_OVERRIDE_GLIBC=$oldest_glibc micromamba create --yes --quiet --prefix "$folder" \
        --override-channels --channel conda-forge "$@" >&2 || die "micromamba could not fetch $*"
    echo "$*" >"$folder/fetched.txt"
}

# build_portable FOLDER
build_portable() {
    fetch_environment "$portable_tools" sysroot_linux-64=2.28 gcc_impl_linux-64=13 patchelf
    # These look for settings and plug-ins under their prefix, so it must be a place that only root can write to.
    fetch_environment "$portable_libraries" --relocate-prefix /opt/zkrig \
        openssl libcurl libevent json-c yaml libmicrohttpd gnutls libpq libsqlite
    # The build must find them where they are. Not all that they need in turn has a description.
    sed --in-place -e "s|/opt/zkrig|$portable_libraries|g" -e '/^Requires.private/d' "$portable_libraries"/lib/pkgconfig/*.pc
    offer_cuda "$1" -DZKRIG_CUDA=ON
    PKG_CONFIG_PATH='' configure "$1" -DZKRIG_CUDA=ON "-DZKRIG_CUDA_ARCHITECTURES=${ZKRIG_CUDA_ARCHITECTURES:-}" \
        "-DCMAKE_C_COMPILER=$portable_tools/bin/x86_64-conda-linux-gnu-gcc" "-DCMAKE_PREFIX_PATH=$portable_libraries" \
        -DCMAKE_INSTALL_LIBDIR=lib
    compile "$1" all
}

# elf_files FOLDER: its programs and shared libraries, one a line.
elf_files() {
    local file magic
    while IFS= read -r file; do
        LC_ALL=C read -r -n 4 magic <"$file" || true
        [[ $magic != $'\x7fELF' ]] || echo "$file"
    done < <(find "$1" -type f | sort)
}

# foreign_libraries FILE: those that it names, besides glibc's own.
foreign_libraries() {
    readelf --dynamic "$1" | sed -nE 's/.*\(NEEDED\).*\[(.*)\]/\1/p' |
        sed -E '/^(ld-linux-x86-64|lib(c|m|dl|rt|pthread|resolv|util))\.so/d'
}

# carry_libraries FILE FOLDER: copies what the file loads, and what those load in turn.
carry_libraries() {
    local name
    for name in $(foreign_libraries "$1"); do
        [[ ! -e $2/$name ]] || continue
        install -D --mode 644 "$portable_libraries/lib/$name" "$2/$name" || die "$1 needs $name, which was not fetched"
        carry_libraries "$2/$name" "$2"
    done
}

# carry_licences LIBRARY_FOLDER FOLDER: the notices of the packages that the carried libraries came from.
carry_licences() {
    local library record name unpacked
    mkdir -p "$2"
    for library in "$1"/*; do
        [[ $library != */libwasmtime.so ]] || continue # it is not from conda-forge, and is installed with its licence
        record=$(grep --files-with-matches --fixed-strings "\"lib/${library##*/}\"" "$portable_libraries"/conda-meta/*.json) ||
            die "no package of $portable_libraries has ${library##*/}"
        jq --raw-output --arg file "${library##*/}" '"\($file): \(.name) \(.version) of conda-forge, \(.license)"' "$record"
        name=$(jq --raw-output .name "$record") unpacked=$(jq --raw-output .extracted_package_dir "$record")
        [[ -d $unpacked/info ]] || die "the notices of $name were in $unpacked; delete $portable_libraries and run this again"
        [[ ! -d $unpacked/info/licenses ]] || cp --recursive --no-target-directory "$unpacked/info/licenses" "$2/$name"
    done >"$2/libraries.txt"
}

# make_self_contained TREE: an installed tree. Its RPATH beats LD_LIBRARY_PATH, which HiveOS sets to its own.
make_self_contained() {
    local carried=$1/lib/zkrig file
    while IFS= read -r file; do carry_libraries "$file" "$carried"; done <<<"$(elf_files "$1")"
    strip --strip-unneeded "$carried"/*
    while IFS= read -r file; do
        "$portable_tools/bin/patchelf" --force-rpath --set-rpath \
            "\$ORIGIN/$(realpath --relative-to "${file%/*}" "$carried")" "$file"
    done <<<"$(elf_files "$1")"
    carry_licences "$carried" "$1/share/doc/zkrig/carried"
}

# verify_portable TREE: every program and library in it would load on the oldest glibc, with nothing else there.
verify_portable() {
    local file name needed faults=()
    while IFS= read -r file; do
        # A version that is not a number, such as GLIBC_ABI_DT_RELR, sorts last. All those are newer than ours.
        needed=$(readelf --version-info --wide "$file" | sed -nE 's/.*Name: GLIBC_([^ ]+).*/\1/p' |
            sort --version-sort | tail --lines 1)
        printf '%s\n' "$needed" "$oldest_glibc" | sort --check=quiet --version-sort ||
            faults+=("${file#"$1"/} needs glibc $needed")
        for name in $(foreign_libraries "$file"); do
            [[ -f $1/lib/zkrig/$name ]] || faults+=("${file#"$1"/} needs $name, which is not carried")
        done
    done <<<"$(elf_files "$1")"
    ((${#faults[@]} == 0)) || die "this would not start on glibc $oldest_glibc:$(printf '\n  %s' "${faults[@]}")"
}
