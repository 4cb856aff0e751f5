if(NOT ZK_NVCC)
    return()
endif()

foreach(name choice device every_call program)
    add_executable(test_gpu_${name} ${name}_test.c)
    target_link_libraries(test_gpu_${name} PRIVATE zk_lib zk_test_aleo zk_test_devices)
    add_dependencies(test_gpu_${name} gpusim)
endforeach()
target_include_directories(test_gpu_every_call SYSTEM PRIVATE ${ZK_CUDA_INCLUDE_DIR})
target_link_libraries(test_gpu_program PRIVATE zk_test_program)
if(NOT TARGET tests_threaded)
    add_custom_target(tests_threaded)
endif()
add_dependencies(tests_threaded test_gpu_choice test_gpu_device)

list(GET ZK_CUDA_ARCHITECTURES 0 architecture)
string(REGEX REPLACE "(.)$" ".\\1" capability ${architecture})
string(REGEX REPLACE "[0-9]+$" 0 first_driver ${ZK_NVCC_VERSION})
target_compile_definitions(test_gpu_choice PRIVATE
    TOOLKIT="${ZK_NVCC_VERSION}" FIRST_DRIVER="${first_driver}" BUILT_CAPABILITY="${capability}")

zk_add_gpusim_test(gpu_choice COMMAND test_gpu_choice ENVIRONMENT CK_EXCLUDE_TAGS=broken LABELS threaded)
zk_add_gpusim_test(gpu_device COMMAND test_gpu_device LABELS threaded)
zk_add_gpusim_test(gpu_every_call COMMAND test_gpu_every_call)
zk_add_gpusim_test(gpu_program COMMAND test_gpu_program)

add_executable(test_gpu_tensor_trial tensor_trial_test.c ../cuda_work/card.c)
target_include_directories(test_gpu_tensor_trial SYSTEM PRIVATE ${ZK_CUDA_INCLUDE_DIR})
target_link_libraries(test_gpu_tensor_trial PRIVATE zk_proofs zk_test_devices)
target_link_options(test_gpu_tensor_trial PRIVATE LINKER:--wrap=zk_launch)
add_dependencies(test_gpu_tensor_trial gpusim)
zk_add_gpusim_test(gpu_tensor_trial COMMAND test_gpu_tensor_trial)

set(ZK_CUDA_PTX_ARCHITECTURE 80)
set(ptx ${CMAKE_CURRENT_BINARY_DIR}/reduction.ptx)
zk_compile_ptx(${ptx} ${CMAKE_CURRENT_SOURCE_DIR}/reduction.cu)
add_executable(test_gpu_reduction reduction_test.c ${ptx})
target_compile_definitions(test_gpu_reduction PRIVATE REDUCTION_PTX="${ptx}")
target_link_libraries(test_gpu_reduction PRIVATE gpusim_rig zk_core)
zk_add_gpusim_test(gpu_reduction COMMAND test_gpu_reduction)

# The loader stops at the first libcuda.so.1, so these two hide a real driver too.
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/absent/libcuda.so.1 "")
add_library(partial_driver SHARED partial_driver.c)
set_target_properties(partial_driver PROPERTIES OUTPUT_NAME cuda SUFFIX .so.1 C_VISIBILITY_PRESET default
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/partial)
add_dependencies(test_gpu_choice partial_driver)
foreach(driver absent partial)
    zk_add_command_test(gpu_driver_${driver} COMMAND test_gpu_choice)
    set_property(TEST gpu_driver_${driver} PROPERTY ENVIRONMENT
        LD_LIBRARY_PATH=${CMAKE_CURRENT_BINARY_DIR}/${driver} CK_RUN_CASE=${driver})
endforeach()
