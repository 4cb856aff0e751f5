zk_add_test(library SOURCES abi.c cards.c fixture.c fork.c halo2_prover.c misuse.c msm.c ntt.c threads.c
    wrong_kernels.c ../conformance/reference.c ../conformance/reference_points.c
    LIBS zkrig_shared ${CMAKE_DL_LIBS} LABELS threaded)
target_compile_definitions(test_library PRIVATE FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures")
zk_add_gpusim_test(library_gpu COMMAND test_library ENVIRONMENT GPUSIM_DEVICES=3)
if(TARGET planting_driver)
    zk_add_gpusim_test(library_wrong_kernels COMMAND test_library
        ENVIRONMENT LD_LIBRARY_PATH=$<TARGET_FILE_DIR:planting_driver> GPUSIM_DEVICES=2 ZKRIG_TEST_PLANTING=1)
endif()

if(ZK_NVCC)
    add_executable(test_library_bus bus_test.c)
    target_link_libraries(test_library_bus PRIVATE zk_api zk_test_support ${CMAKE_DL_LIBS})
    target_link_options(test_library_bus PRIVATE LINKER:--wrap=zk_pcie_bandwidth)
    add_dependencies(test_library_bus gpusim)
    zk_add_gpusim_test(library_bus COMMAND test_library_bus)
endif()

# scripts/check-install builds it as a user would. Here it meets the compiler's warnings and the linters.
add_library(zk_example OBJECT ${PROJECT_SOURCE_DIR}/examples/c/example.c)
target_include_directories(zk_example PRIVATE ${PROJECT_SOURCE_DIR}/lib)
