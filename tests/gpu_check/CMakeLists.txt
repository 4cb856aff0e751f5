# The programs that scripts/gpu-check runs, and its own tests on the simulated driver.
add_executable(gpu_compare compare.c draw.c kinds.c trial.c)
target_link_libraries(gpu_compare PRIVATE zk_lib zk_test_tensor_cores)

add_custom_target(gpu_check_programs)
add_dependencies(gpu_check_programs zkrig zkrig_prover zkrig_rapidsnark test_conformance gpu_compare library_timer)

# A sanitizer's runtime does not belong in a bundle.
if(NOT ZKRIG_SANITIZE)
    zk_add_gpusim_test(gpu_check COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/gpu_check_test.sh ${PROJECT_BINARY_DIR})
    zk_add_gpusim_test(gpu_check_as_on_a_card COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/card_test.sh ${PROJECT_BINARY_DIR})
endif()
zk_add_gpusim_test(gpu_compare COMMAND gpu_compare 7)
