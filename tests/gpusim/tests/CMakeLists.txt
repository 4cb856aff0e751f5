# Machine code for one generation and PTX for later ones, so that tests can tell which a card is given.
set(fatbin ${CMAKE_CURRENT_BINARY_DIR}/kernels.fatbin)
add_custom_command(
    OUTPUT ${fatbin}
    COMMAND ${ZK_NVCC_COMMAND} -fatbin -Xfatbin=-compress=false "-gencode=arch=compute_80,code=[sm_80,compute_80]"
            -I${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR}/kernels.cu -o ${fatbin}
    DEPENDS kernels.cu kernels.h
    VERBATIM)

add_library(gpusim_rig STATIC rig.c ${fatbin})
target_include_directories(gpusim_rig SYSTEM PUBLIC ${ZK_CUDA_INCLUDE_DIR})
target_compile_definitions(gpusim_rig PRIVATE ZK_RIG_FATBIN="${fatbin}" ZK_RIG_NVCC="${ZK_NVCC}")
target_link_libraries(gpusim_rig PUBLIC gpusim_cuda zk_test_support)

zk_add_test(gpusim_opcodes SOURCES test_opcodes.c LIBS gpusim_rig LABELS gpusim)
zk_add_test(gpusim_threads SOURCES test_threads.c LIBS gpusim_rig LABELS gpusim)
zk_add_test(gpusim_kernels SOURCES test_kernels.c LIBS gpusim_rig PkgConfig::crypto LABELS gpusim)
zk_add_test(gpusim_checks SOURCES test_checks.c LIBS gpusim_rig LABELS gpusim)
zk_add_test(gpusim_driver SOURCES test_driver.c LIBS gpusim_rig LABELS gpusim threaded)
zk_add_test(gpusim_faults SOURCES test_faults.c LIBS gpusim_rig LABELS gpusim threaded)
if(TARGET gpusim_nvml)
    zk_add_test(gpusim_sensors SOURCES test_sensors.c LIBS gpusim_rig gpusim_nvml LABELS gpusim)
endif()
