cmake_minimum_required(VERSION 3.16)
project(zkrig VERSION 0.1.0 DESCRIPTION "A mining-style zero-knowledge prover worker" LANGUAGES C)

include(cmake/Options.cmake)
include(cmake/Dependencies.cmake)

# One library a layer, lowest first.
foreach(layer core cpu_fallback proofs lib pool worker)
    if(EXISTS ${PROJECT_SOURCE_DIR}/${layer}/CMakeLists.txt)
        add_subdirectory(${layer})
    endif()
endforeach()

if(ZKRIG_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()
