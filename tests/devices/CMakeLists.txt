add_library(zk_test_devices STATIC deferred.c deferred_compute.c devices.c gpu.c)
target_link_libraries(zk_test_devices PUBLIC zk_cpu zk_cuda zk_test_support ${CMAKE_DL_LIBS})
if(EXISTS ${PROJECT_SOURCE_DIR}/tests/ifma/CMakeLists.txt)
    target_compile_definitions(zk_test_devices PRIVATE ZK_TEST_EMULATED_IFMA)
    target_link_libraries(zk_test_devices PRIVATE zk_test_ifma)
endif()

zk_add_test(deferred SOURCES deferred_test.c LIBS zk_test_devices LABELS threaded)
