# Compiling CUDA kernels. Needs cmake/Cuda.cmake to have found a toolkit.
if(POLICY CMP0116)
    cmake_policy(SET CMP0116 NEW)
endif()

set(ZK_NVCC_WARNINGS -Xptxas=--warn-on-spills)
if(ZKRIG_WERROR)
    list(APPEND ZK_NVCC_WARNINGS --Werror=all-warnings)
endif()

# Sets `command` to make a .ptx, with its headers listed in OUTPUT.d, or a .cubin. Further arguments go to
# nvcc. What a toolkit in the development cache compiles is kept there, for the other build folders.
function(zk_nvcc_command command output source)
    set(nvcc ${ZK_NVCC_COMMAND} ${ZK_NVCC_WARNINGS} ${ARGN})
    zk_dev_cache(cache)
    string(FIND "${ZK_NVCC}" "${cache}/" place)
    if(place EQUAL 0)
        set(${command} ${PROJECT_SOURCE_DIR}/cmake/cached-nvcc.sh ${cache}/kernels ${output} ${source} ${nvcc}
            PARENT_SCOPE)
    elseif(output MATCHES "\\.ptx$")
        set(${command} ${nvcc} -ptx -MD -MF ${output}.d -MT ${output} -o ${output} ${source} PARENT_SCOPE)
    else()
        set(${command} ${nvcc} -cubin -o ${output} ${source} PARENT_SCOPE)
    endif()
endfunction()

# Makes the PTX that every card's machine code, and the simulated driver, start from. Further arguments go
# to nvcc.
function(zk_compile_ptx ptx source)
    if(CMAKE_VERSION VERSION_GREATER_EQUAL 3.20)
        set(headers DEPFILE ${ptx}.d)
    else()
        file(GLOB_RECURSE headers ${PROJECT_SOURCE_DIR}/cuda/*.h ${PROJECT_SOURCE_DIR}/cuda/*.cuh
            ${PROJECT_SOURCE_DIR}/core/*.h)
    endif()
    zk_nvcc_command(command ${ptx} ${source} -std=c++17 -I${PROJECT_SOURCE_DIR}
        -arch=compute_${ZK_CUDA_PTX_ARCHITECTURE} ${ARGN})
    add_custom_command(OUTPUT ${ptx} COMMAND ${command} DEPENDS ${source} ${ZK_NVCC} ${headers} VERBATIM)
endfunction()

function(zk_compile_cubin cubin ptx architecture)
    zk_nvcc_command(command ${cubin} ${ptx} -arch=sm_${architecture})
    add_custom_command(OUTPUT ${cubin} COMMAND ${command} DEPENDS ${ptx} VERBATIM)
endfunction()

# Makes STEM.fatbin from STEM.ptx and a STEM.sm_NN.cubin for each architecture, each in a step of its own.
# Nothing is compressed, so that the simulated driver can read the PTX.
function(zk_compile_fatbin stem source)
    zk_compile_ptx(${stem}.ptx ${source} ${ARGN})
    set(cubins "")
    set(images "")
    foreach(architecture IN LISTS ZK_CUDA_ARCHITECTURES)
        set(cubin ${stem}.sm_${architecture}.cubin)
        zk_compile_cubin(${cubin} ${stem}.ptx ${architecture})
        list(APPEND cubins ${cubin})
        list(APPEND images --image3=kind=elf,sm=${architecture},file=${cubin})
    endforeach()
    add_custom_command(OUTPUT ${stem}.fatbin
        COMMAND ${ZK_FATBINARY} -64 --compress=false --create=${stem}.fatbin ${images}
            --image3=kind=ptx,sm=${ZK_CUDA_PTX_ARCHITECTURE},file=${stem}.ptx
        DEPENDS ${cubins} ${stem}.ptx
        VERBATIM)
endfunction()

# The same for kernels that need a later architecture than the rest. Older ones get no machine code.
function(zk_compile_fatbin_from oldest stem source)
    set(ZK_CUDA_PTX_ARCHITECTURE ${oldest})
    foreach(architecture IN LISTS ZK_CUDA_ARCHITECTURES)
        if(architecture LESS oldest)
            list(REMOVE_ITEM ZK_CUDA_ARCHITECTURES ${architecture})
        endif()
    endforeach()
    zk_compile_fatbin(${stem} ${source} ${ARGN})
endfunction()
