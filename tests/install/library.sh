#!/usr/bin/env bash
# Checks what an installed libzkrig exports and loads, and builds the examples on it in every documented way.
#
# usage: library.sh PREFIX
set -euo pipefail

# shellcheck source=scripts/lib/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../scripts/lib/common.sh"

prefix=$1 scratch=$(mktemp --directory)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
export PKG_CONFIG_PATH=$prefix/lib/pkgconfig ZKRIG_DEVICES=cpu CARGO_TARGET_DIR=$scratch/target
unset ZKRIG_LIB_DIR

# same_as_the_header NM_ARGUMENT...
same_as_the_header() {
    diff <(cc -E -P "$prefix/include/zkrig.h" | grep -oP '\bzkrig_\w+(?=\()' | sort) \
        <(nm --extern-only --defined-only "$@" | awk 'NF == 3 { print $3 }' | sort) ||
        die "${*: -1} does not export exactly what zkrig.h declares"
}
same_as_the_header --dynamic "$prefix/lib/libzkrig.so"
same_as_the_header "$prefix/lib/libzkrig.a"

if readelf --dynamic "$prefix/lib/libzkrig.so" | grep NEEDED | grep -vE '\[(ld-linux.*|lib(c|m|dl|pthread)\.so.*)\]'; then
    die "libzkrig.so loads more than the C library"
fi
if nm --undefined-only "$prefix/lib/libzkrig.a" | grep -wE 'stdout|stderr|printf|puts|perror|_?exit|abort|__assert_fail'; then
    die "libzkrig could print or end the process"
fi

# gives_the_answers COMMAND...: the commitment is 10 times the generator, and the value is 1 + 2 + 3 + 4.
gives_the_answers() {
    diff <("$@" 2>&1 | sed 's/^cpu: .*/cpu/') <(printf '%s\n' cpu 'commitment: x ends in efae235a7a6623a2' 'value at 1: 10') ||
        die "the example went wrong: $*"
}

mkdir lib
cp --recursive "$prefix/share/zkrig/examples" .
cp --recursive "$prefix"/share/zkrig/lib/{go,rust} lib
strict=(-Wall -Wextra -pedantic -Werror)
read -r -a flags <<<"$(pkg-config --cflags --libs zkrig)"
cc -std=c99 "${strict[@]}" examples/c/example.c "${flags[@]}" -o shared
LD_LIBRARY_PATH=$prefix/lib gives_the_answers ./shared
echo 'int main() { return !zkrig_version(); }' | c++ -std=c++11 "${strict[@]}" -include zkrig.h -x c++ - "${flags[@]}"

read -r -a flags <<<"$(pkg-config --static --cflags --libs zkrig)"
cc examples/c/example.c "${flags[@]/#-lzkrig/-l:libzkrig.a}" -o static
gives_the_answers ./static

cmake -S examples/c -B build "-DCMAKE_PREFIX_PATH=$prefix" >/dev/null
cmake --build build >/dev/null
gives_the_answers build/example
gives_the_answers build/example_static

LD_LIBRARY_PATH=$prefix/lib gives_the_answers cargo run --quiet --offline --manifest-path examples/rust/Cargo.toml
cargo test --quiet --offline --manifest-path lib/rust/Cargo.toml --features static >cargo.log 2>&1 ||
    die "the crate's tests failed: $(cat cargo.log)"

[[ $(LD_LIBRARY_PATH=$prefix/lib go run -C examples/go .) == 'gnark verified the proof' ]] || die "the Go example went wrong"
