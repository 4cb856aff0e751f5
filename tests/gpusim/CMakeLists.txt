# The simulated driver: BUILD/gpusim/libcuda.so.1 and libnvidia-ml.so.1, built by the target `gpusim`.
# It needs the toolkit's headers, and Check only for its own tests.
if(NOT ZK_CUDA_INCLUDE_DIR)
    return()
endif()

function(zk_add_gpusim_library target name)
    add_library(${target} SHARED ${ARGN} base/faults.c base/settings.c base/util.c)
    target_include_directories(${target} SYSTEM PRIVATE ${ZK_CUDA_INCLUDE_DIR})
    target_link_libraries(${target} PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
    # Its threads outlive a dlclose, and its own calls must not land in a real driver.
    target_link_options(${target} PRIVATE -Wl,-z,nodelete -Wl,-Bsymbolic)
    set_target_properties(${target} PROPERTIES PREFIX "" OUTPUT_NAME ${name} SUFFIX .so.1
                                               LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/gpusim)
    add_dependencies(gpusim ${target})
endfunction()

add_custom_target(gpusim)
file(GLOB sources CONFIGURE_DEPENDS driver/*.c machine/*.c ptx/*.c)
zk_add_gpusim_library(gpusim_cuda libcuda ${sources})
set_source_files_properties(ptx/compile.c PROPERTIES
    COMPILE_DEFINITIONS ZK_SIM_SOURCE_DIR="${CMAKE_CURRENT_SOURCE_DIR}"
    OBJECT_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/ptx/thread.h;${CMAKE_CURRENT_SOURCE_DIR}/ptx/semantics.h")
# Only the driver touches the product's memory, and these take most of a sanitized test's time.
if(ZKRIG_SANITIZE MATCHES address)
    file(GLOB unchecked CONFIGURE_DEPENDS machine/*.c ptx/*.c)
    set_property(SOURCE ${unchecked} APPEND PROPERTY COMPILE_OPTIONS -fno-sanitize=all -O2)
endif()
if(EXISTS ${ZK_CUDA_INCLUDE_DIR}/nvml.h)
    zk_add_gpusim_library(gpusim_nvml libnvidia-ml nvml/nvml.c)
endif()

if(ZKRIG_TESTS AND ZK_NVCC)
    add_subdirectory(tests)
endif()
