# Mining on simulated GPUs. Sanitizer builds keep only the suite that runs in one process.
if(NOT ZK_NVCC)
    return()
endif()

add_library(zk_test_gpu_mining STATIC cards.c trace.c)
target_link_libraries(zk_test_gpu_mining PUBLIC zk_lib zk_test_aleo zk_test_devices PkgConfig::json)
add_dependencies(zk_test_gpu_mining gpusim)

add_executable(test_gpu_pipeline pipeline_test.c)
target_link_libraries(test_gpu_pipeline PRIVATE zk_test_gpu_mining)
zk_add_gpusim_test(gpu_pipeline COMMAND test_gpu_pipeline LABELS gpu)
if(ZKRIG_SANITIZE)
    return()
endif()

foreach(name full_size rig)
    add_executable(test_gpu_${name} ${name}_test.c)
    target_link_libraries(test_gpu_${name} PRIVATE zk_test_gpu_mining zk_test_program)
    zk_add_gpusim_test(gpu_${name} COMMAND test_gpu_${name} LABELS gpu)
endforeach()
zk_add_gpusim_test(gpu_vectors COMMAND test_aleo_vectors LABELS gpu)

# A measurement, which ctest does not run.
add_executable(gpu_host_time host_time.c)
target_link_libraries(gpu_host_time PRIVATE zk_test_gpu_mining)

add_library(planting_driver SHARED planting_driver.c)
target_include_directories(planting_driver SYSTEM PRIVATE ${ZK_CUDA_INCLUDE_DIR})
target_compile_definitions(planting_driver PRIVATE SIMULATOR="$<TARGET_FILE:gpusim_cuda>")
target_link_libraries(planting_driver PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(planting_driver PROPERTIES OUTPUT_NAME cuda SUFFIX .so.1 C_VISIBILITY_PRESET default
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/planting)
zk_add_gpusim_test(gpu_planted_bugs LABELS gpu COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/planted_bugs_test.sh
    $<TARGET_FILE_DIR:planting_driver> $<TARGET_FILE:zkrig> $<TARGET_FILE:test_conformance>)
