# Limits on the work that kernels do, by the simulated driver's counters. Sanitizers would add nothing.
if(NOT ZK_NVCC OR ZKRIG_SANITIZE)
    return()
endif()

add_executable(test_gpu_wires wires_test.c)
target_link_libraries(test_gpu_wires PRIVATE zk_proofs zk_test_devices)
add_dependencies(test_gpu_wires gpusim)
zk_add_gpusim_test(gpu_wires COMMAND test_gpu_wires LABELS gpu)
