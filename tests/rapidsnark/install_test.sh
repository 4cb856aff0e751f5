#!/usr/bin/env bash
# Installs a build into a scratch folder, and checks what the drop-in files load and export, and that a program
# can be built on them alone.
#
# usage: install_test.sh CMAKE BUILD_FOLDER COMPILER [SANITIZERS]
set -euo pipefail

# shellcheck source=scripts/lib/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../scripts/lib/common.sh"

prefix=$(mktemp --directory)
trap 'rm -rf "$prefix"' EXIT
DESTDIR=$prefix "$1" --install "$2" >/dev/null
cd "$prefix"

# installed END_OF_PATH
installed() {
    find "$prefix" -path "*/$1" | grep . || die "$1 was not installed"
}

zkrig=$(installed bin/zkrig)
prover=$(installed libexec/zkrig/prover)
verifier=$(installed libexec/zkrig/verifier)
library=$(installed libzkrig_rapidsnark.so)
headers=$(installed include/zkrig/rapidsnark)

# unwanted FILE: the libraries that it names, besides the C library, json-c and a sanitizer's.
unwanted() {
    readelf --dynamic "$1" | sed -nE 's/.*\(NEEDED\).*\[(.*)\]/\1/p' |
        sed -E '/^(ld-linux|lib(c|m|dl|rt|pthread|json-c|asan|ubsan|tsan)\.so)/d'
}

[[ $(unwanted "$zkrig") == *libcurl* ]] || die "this test cannot see that zkrig loads libcurl"
for file in "$prover" "$verifier" "$library"; do
    [[ -z $(unwanted "$file") ]] || die "$file loads $(unwanted "$file")"
done

diff <(nm --dynamic --defined-only "$library" | cut -d ' ' -f 3 | sort) \
    <(printf 'groth16_%s\n' proof_size public_size_for_zkey_{buf,file} verify \
        prover{,_create,_create_zkey_file,_destroy,_prove,_zkey_file} | sort) ||
    die "the library does not export exactly rapidsnark's functions"
if nm --dynamic --undefined-only "$library" | grep -wE 'stdout|stderr|printf|puts|perror|_?exit|abort'; then
    die "the library could print or end the process"
fi

# As C++, in which rapidsnark's users often write.
cat >user.cpp <<'EOF'
#include <prover.h>
#include <verifier.h>
int main()
{
    unsigned long long size = 0;
    groth16_proof_size(&size);
    return size != 810 || groth16_verify("", "", "", 0, 0) != VERIFIER_ERROR;
}
EOF
"$3" ${4:+"-fsanitize=$4"} -Wall -Werror -fno-exceptions user.cpp -I "$headers" -L "${library%/*}" -lzkrig_rapidsnark -o user
LD_LIBRARY_PATH=${library%/*} ./user || die "a program that was built on the installed library failed"

cubic=$root/tests/groth16_formats/fixtures/cubic
ZKRIG_CPU_ONLY=1 ZKRIG_DEVICES='' "$prover" "$cubic/circuit.zkey" "$cubic/witness.wtns" proof.json public.json
"$verifier" "$cubic/verification_key.json" public.json proof.json
