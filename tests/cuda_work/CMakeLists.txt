# Limits on the work that kernels do, by the simulated driver's counters. Sanitizers would add nothing.
if(NOT ZK_NVCC OR ZKRIG_SANITIZE)
    return()
endif()

add_library(zk_test_card STATIC card.c)
target_link_libraries(zk_test_card PUBLIC zk_proofs zk_test_devices)
add_dependencies(zk_test_card gpusim)

add_executable(test_gpu_wires wires_test.c)
add_executable(test_gpu_model model_test.c model.c)
target_link_options(test_gpu_model PRIVATE -Wl,--wrap=zk_launch,--wrap=zk_launch_zero)
foreach(name wires model)
    target_link_libraries(test_gpu_${name} PRIVATE zk_test_card)
    zk_add_gpusim_test(gpu_${name} COMMAND test_gpu_${name} LABELS gpu)
endforeach()
