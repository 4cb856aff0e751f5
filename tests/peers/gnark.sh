# shellcheck shell=bash
# shellcheck disable=SC2154 # root and dev_cache come from scripts/lib/common.sh.
# The builds of tests/interop/gnark, which has lib/go and gnark side by side. Source tests/peers/toolchains.sh first.

gnark_source=$root/tests/interop/gnark

# build_gnark NAME LIBRARY_FOLDER [GO_FLAG...]: prints the program, which needs that folder in LD_LIBRARY_PATH.
build_gnark() {
    need_packages pkg-config
    PKG_CONFIG_PATH=$gnark_source LIBRARY_PATH=$2 build_go_module "$gnark_source" "$1" "${@:3}"
}
