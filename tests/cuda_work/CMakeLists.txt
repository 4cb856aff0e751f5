# Limits on the work that kernels do, by the simulated driver's counters. Sanitizers would add nothing.
if(NOT ZK_NVCC OR ZKRIG_SANITIZE)
    return()
endif()

add_library(zk_test_card STATIC card.c)
target_link_libraries(zk_test_card PUBLIC zk_proofs zk_test_devices)
add_dependencies(zk_test_card gpusim)

add_executable(test_gpu_wires wires_test.c)
add_executable(test_gpu_model model_test.c model.c)
add_executable(test_gpu_timeline timeline_test.c timeline.c duration.c outline.c quiescence.c model.c)
target_link_libraries(test_gpu_timeline PRIVATE zk_api)
target_compile_definitions(test_gpu_timeline PRIVATE ZK_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_include_directories(test_gpu_timeline SYSTEM PRIVATE ${ZK_CUDA_INCLUDE_DIR})
foreach(symbol zk_launch zk_launch_zero zk_gpu_prepare)
    target_link_options(test_gpu_model PRIVATE LINKER:--wrap=${symbol})
    target_link_options(test_gpu_timeline PRIVATE LINKER:--wrap=${symbol})
endforeach()
foreach(symbol zk_zkey_header_of zk_wtns_check_count zk_groth16_read_witness zk_groth16_read_terms
        zk_groth16_read_points zk_groth16_verify)
    target_link_options(test_gpu_timeline PRIVATE LINKER:--wrap=${symbol})
endforeach()

foreach(name wires model timeline)
    target_link_libraries(test_gpu_${name} PRIVATE zk_test_card)
    zk_add_gpusim_test(gpu_${name} COMMAND test_gpu_${name} LABELS gpu)
endforeach()
