# shellcheck shell=bash
# shellcheck disable=SC2154 # root and dev_cache come from scripts/lib/common.sh.
# CUDA toolkits from conda-forge. Source scripts/lib/common.sh first.

have_nvidia_driver() {
    [[ -e /proc/driver/nvidia/version || -e /dev/nvidiactl || -e /dev/dxg ]]
}

# Prints the first of the programs that can install from conda-forge.
conda_program() {
    type -P micromamba || type -P mamba || type -P conda
}

# fetch_cuda VERSION [PACKAGE...]: puts that version's compiler, and the packages, in $dev_cache/cuda-VERSION.
fetch_cuda() {
    local version=$1 folder=$dev_cache/cuda-$1 conda
    shift
    conda=$(conda_program) && mkdir -p "$dev_cache" || return
    (
        flock 9
        [[ ! -x $folder/bin/nvcc || -e $folder.partial ]] || exit 0
        note "fetching the CUDA $version compiler from conda-forge into $folder (about 100 MB)"
        touch "$folder.partial"
        rm -rf "$folder"
        if ! "$conda" create --yes --quiet --prefix "$folder" --override-channels --channel conda-forge \
            "cuda-version=$version" cuda-nvcc-impl "$@" >&2; then
            rm -rf "$folder"
            exit 1
        fi
        rm "$folder.partial"
    ) 9>"$folder.lock"
}

# cached_setting FOLDER NAME: prints what an earlier configuration of the folder was given.
cached_setting() {
    [[ ! -f $1/CMakeCache.txt ]] || sed -n "s/^$2:[A-Z]*=//p" "$1/CMakeCache.txt"
}

# offer_cuda FOLDER [CMAKE_OPTION...]: fetches a toolkit if this configuration wants one and has none.
# It never fails: CMake says what follows from having no toolkit.
offer_cuda() {
    local mode compiler option nvcc search=()
    mode=$(cached_setting "$1" ZKRIG_CUDA) compiler=$(cached_setting "$1" CMAKE_CUDA_COMPILER)
    for option in "${@:2}"; do
        case ${option#-D} in
        ZKRIG_CUDA=* | ZKRIG_CUDA:*) mode=${option#*=} ;;
        CMAKE_SYSROOT=*) search=("-D${option#-D}") ;;
        CMAKE_CUDA_COMPILER=* | CMAKE_CUDA_COMPILER:*) compiler=${option#*=} ;;
        esac
    done
    [[ ! ${mode^^} =~ ^(OFF|NO|FALSE|0)$ && -z $compiler ]] && have_command cmake || return 0
    nvcc=$(cmake "${search[@]}" -P "$root/cmake/FindNvcc.cmake")
    [[ -z $nvcc || $nvcc == "$dev_cache/cuda-12.9/bin/nvcc" ]] || return 0

    if conda_program >/dev/null; then
        fetch_cuda 12.9 cuda-nvml-dev cuda-cuobjdump cuda-nvdisasm || note "the CUDA compiler could not be fetched"
    elif [[ -z $nvcc ]]; then
        note "no CUDA toolkit is installed; with micromamba, mamba or conda on PATH, this script would fetch one"
    fi
}
