# These drive the program itself over loopback, with Python's own HTTP client and with curl.
find_program(ZK_PYTHON python3)
set(threaded circuits jobs access faults submit exposed docs stores blame integrity operating batches generators
             tenants many halo2 curves)
foreach(name ${threaded} roles credit backup token_command)
    set(labels "")
    if(name IN_LIST threaded)
        set(labels LABELS threaded)
    endif()
    zk_add_command_test(api_${name} COMMAND ${ZK_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/test_${name}.py ${labels})
    set_property(TEST api_${name} PROPERTY ENVIRONMENT ZKRIG_TEST_PROGRAM=$<TARGET_FILE:zkrig>)
endforeach()
