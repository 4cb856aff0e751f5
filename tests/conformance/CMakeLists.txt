add_executable(test_conformance
    columns.c copy.c divide.c goldilocks.c hash.c inputs.c lookups.c misuse.c msm.c ntt.c points.c program.c
    reference.c reference_points.c resources.c rig.c sparse.c streams.c suite.c vector.c)
target_link_libraries(test_conformance PRIVATE zk_test_devices zk_test_tensor_cores)
add_library(zk_test_tensor_cores INTERFACE)
if(ZK_NVCC)
    target_sources(zk_test_tensor_cores INTERFACE ${CMAKE_CURRENT_SOURCE_DIR}/tensor_cores.c)
    target_link_options(zk_test_tensor_cores INTERFACE LINKER:--wrap=zk_launch)
endif()
if(NOT TARGET tests_threaded)
    add_custom_target(tests_threaded)
endif()
add_dependencies(tests_threaded test_conformance)

# A device that this machine cannot run is reported as skipped.
foreach(device ifma adx portable deferred)
    zk_add_command_test(conformance_${device} COMMAND test_conformance)
    set_tests_properties(conformance_${device} PROPERTIES
        ENVIRONMENT "ZKRIG_TEST_DEVICE=${device};CK_EXCLUDE_TAGS=threaded")
    zk_add_command_test(conformance_${device}_threaded COMMAND test_conformance LABELS threaded)
    set_tests_properties(conformance_${device}_threaded PROPERTIES
        ENVIRONMENT "ZKRIG_TEST_DEVICE=${device};CK_INCLUDE_TAGS=threaded")
endforeach()

# A new process would translate the kernels again, which takes longer than most cases, so these do not fork.
#
# The number of multiprocessors sets the launch shapes. With one, runs are long, fans wide, and scans and tables
# take several turns; with many, runs are short and heads are merged in several launches.
zk_add_gpusim_test(conformance_gpu_narrow COMMAND test_conformance
    ENVIRONMENT CK_FORK=no GPUSIM_SEED=1 GPUSIM_SMS=1 CK_EXCLUDE_TAGS=threaded ZKRIG_TEST_TENSOR_CORES=5)
zk_add_gpusim_test(conformance_gpu_streams COMMAND test_conformance LABELS threaded
    ENVIRONMENT GPUSIM_SEED=2 CK_RUN_CASE=streams)
if(NOT ZKRIG_SANITIZE)
    foreach(part msm ntt goldilocks divide columns lookups sparse)
        zk_add_gpusim_test(conformance_gpu_wide_${part} COMMAND test_conformance
            ENVIRONMENT CK_FORK=no GPUSIM_SEED=3 GPUSIM_SMS=132 CK_RUN_CASE=${part}/2)
    endforeach()

    # These cases' launch shapes follow the card's shared memory. With far less of it than any card has, thousands
    # of scalars are sorted as millions are.
    zk_add_gpusim_test(conformance_gpu_architectures ENVIRONMENT CK_FORK=no GPUSIM_SEED=4 ZKRIG_TEST_TENSOR_CORES=2
        COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/architectures.sh $<TARGET_FILE:test_conformance>
            ${ZK_CUDA_PTX_ARCHITECTURE} sort)
    zk_add_gpusim_test(conformance_gpu_cut_tiles COMMAND test_conformance
        ENVIRONMENT CK_FORK=no GPUSIM_SEED=5 GPUSIM_SHARED=12K CK_RUN_CASE=sort)
endif()
