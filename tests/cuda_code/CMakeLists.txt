# Gates on the machine code that the build has made, for the architectures that it has made it for.
if(NOT ZK_NVCC)
    return()
endif()

get_filename_component(toolkit ${ZK_FATBINARY} DIRECTORY)
set(gate ${CMAKE_CURRENT_SOURCE_DIR}/gate.sh ${toolkit} ${ZK_NVCC_VERSION})
set(product ${PROJECT_BINARY_DIR}/cuda)
set(here ${CMAKE_CURRENT_BINARY_DIR})

set(cubins "")
zk_compile_ptx(${here}/probes.ptx ${CMAKE_CURRENT_SOURCE_DIR}/probes.cu)
foreach(architecture IN LISTS ZK_CUDA_ARCHITECTURES)
    set(suffix sm_${architecture}.cubin)
    set(modules ${ZK_CUDA_MODULES})
    if(architecture GREATER_EQUAL 80)
        list(APPEND modules ${ZK_CUDA_TENSOR_MODULES})
    endif()
    list(TRANSFORM modules REPLACE ".+" "${product}/\\0.${suffix}")
    zk_add_command_test(cuda_frames_sm_${architecture} COMMAND ${gate} frames ${modules} LABELS cuda_code)
    if(architecture MATCHES "^(86|90)$")
        zk_compile_cubin(${here}/probes.${suffix} ${here}/probes.ptx ${architecture})
        list(APPEND cubins ${here}/probes.${suffix})
        list(FILTER modules INCLUDE REGEX "_g[12](_tensor)?\\.${suffix}$")
        zk_add_command_test(cuda_multiplies_sm_${architecture}
            COMMAND ${gate} multiplies ${here}/probes.${suffix} ${modules} LABELS cuda_code)
    endif()
endforeach()

# These spill on purpose. The architecture is one whose multiprocessors hold 2048 threads.
set(ZK_NVCC_WARNINGS "")
zk_compile_ptx(${here}/faults.ptx ${CMAKE_CURRENT_SOURCE_DIR}/faults.cu)
zk_compile_cubin(${here}/faults.cubin ${here}/faults.ptx 90)
list(GET ZK_CUDA_ARCHITECTURES 0 architecture)
zk_add_command_test(cuda_gates_can_fail LABELS cuda_code COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/gate_test.sh
    ${toolkit} ${here}/faults.cubin ${product}/bn254_fr.sm_${architecture}.cubin)

add_custom_target(tests_cuda_code ALL DEPENDS ${cubins} ${here}/faults.cubin)
add_dependencies(tests_cuda_code zk_cuda)
