if(NOT ZK_NVCC)
    add_library(zk_cuda STATIC absent.c sensors.c)
    target_link_libraries(zk_cuda PUBLIC zk_core ${CMAKE_DL_LIBS})
    return()
endif()

# Unused here, but every build should compile it.
add_library(zk_cuda_absent OBJECT absent.c)

# A module for each of the instances in kernels/list.h. The slowest to compile come first.
set(points_instances bls381_g2 bn254_g2 bls381_g1 bls377_g1 bn254_g1)
set(scalars_instances bls381_fr bn254_fr bls377_fr)
set(goldilocks_instances goldilocks)
set(fatbins "")
foreach(source points scalars goldilocks)
    foreach(instance IN LISTS ${source}_instances)
        set(stem ${CMAKE_CURRENT_BINARY_DIR}/${instance})
        zk_compile_fatbin(${stem} ${CMAKE_CURRENT_SOURCE_DIR}/kernels/${source}.cu -DZK_INSTANCE=${instance})
        list(APPEND fatbins ${stem}.fatbin)
    endforeach()
endforeach()
set(tensor_instances bls377_g1_tensor bn254_g1_tensor)
foreach(instance IN LISTS tensor_instances)
    set(stem ${CMAKE_CURRENT_BINARY_DIR}/${instance})
    zk_compile_fatbin_from(80 ${stem} ${CMAKE_CURRENT_SOURCE_DIR}/kernels/tensor.cu -DZK_INSTANCE=${instance})
    list(APPEND fatbins ${stem}.fatbin)
endforeach()
set(ZK_CUDA_TENSOR_MODULES ${tensor_instances} CACHE INTERNAL "")
set(ZK_CUDA_MODULES ${points_instances} ${scalars_instances} ${goldilocks_instances} CACHE INTERNAL "")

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
