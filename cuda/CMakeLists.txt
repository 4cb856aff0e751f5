if(NOT ZK_NVCC)
    add_library(zk_cuda STATIC absent.c)
    target_link_libraries(zk_cuda PUBLIC zk_core)
    return()
endif()

# Unused here, but every build should compile it.
add_library(zk_cuda_absent OBJECT absent.c)

set(fatbins "")
foreach(module scalars points)
    zk_compile_fatbin(${CMAKE_CURRENT_BINARY_DIR}/${module} ${CMAKE_CURRENT_SOURCE_DIR}/kernels/${module}.cu)
    list(APPEND fatbins ${CMAKE_CURRENT_BINARY_DIR}/${module}.fatbin)
endforeach()

file(GLOB sources CONFIGURE_DEPENDS *.c ops/*.c)
list(FILTER sources EXCLUDE REGEX "/absent\\.c$")
add_library(zk_cuda STATIC ${sources} ${fatbins})
target_include_directories(zk_cuda SYSTEM PRIVATE ${ZK_CUDA_INCLUDE_DIR})
target_link_libraries(zk_cuda PUBLIC zk_core ${CMAKE_DL_LIBS})

list(JOIN ZK_CUDA_ARCHITECTURES "," architectures)
set_property(SOURCE images.c PROPERTY OBJECT_DEPENDS ${fatbins})
set_property(SOURCE images.c PROPERTY COMPILE_DEFINITIONS
    ZK_FATBIN_FOLDER="${CMAKE_CURRENT_BINARY_DIR}"
    ZK_CUDA_ARCHITECTURES=${architectures}
    ZK_CUDA_PTX_ARCHITECTURE=${ZK_CUDA_PTX_ARCHITECTURE})
