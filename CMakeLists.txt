cmake_minimum_required(VERSION 3.16)
project(zkrig VERSION 0.1.0 DESCRIPTION "A mining-style zero-knowledge prover worker" LANGUAGES C)

include(GNUInstallDirs)
include(cmake/Options.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Cuda.cmake)
include(cmake/Kernels.cmake)

# One library a layer, lowest first.
foreach(layer core cpu_fallback cuda runtime proofs lib net pool worker)
    add_subdirectory(${layer})
endforeach()
include(cmake/Install.cmake)

# The simulated driver is also for trying the program without a card, so it does not wait for ZKRIG_TESTS.
if(ZK_NVCC AND NOT ZKRIG_TESTS AND EXISTS ${PROJECT_SOURCE_DIR}/tests/gpusim/CMakeLists.txt)
    add_subdirectory(tests/gpusim)
endif()

if(ZKRIG_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()
