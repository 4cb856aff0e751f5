foreach(name recovery table)
    zk_add_test(rig_${name} SOURCES ${name}_test.c fixture.c LIBS zk_worker)
endforeach()

# These run the program as an operator would, against a pool on loopback.
find_program(ZK_PYTHON python3)
set(program ZKRIG_TEST_PROGRAM=$<TARGET_FILE:zkrig>)
foreach(name supervisor monitoring)
    zk_add_command_test(rig_${name} COMMAND ${ZK_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/test_${name}.py
                        LABELS threaded)
    set_property(TEST rig_${name} PROPERTY ENVIRONMENT ${program})
endforeach()
zk_add_command_test(rig_deployment COMMAND ${ZK_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/test_deployment.py)
set_property(TEST rig_deployment PROPERTY ENVIRONMENT ${program})
if(NOT ZKRIG_SANITIZE)
    zk_add_gpusim_test(rig_cards COMMAND ${ZK_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/test_cards.py
                       ENVIRONMENT ${program} LABELS gpu)
    zk_add_gpusim_test(rig_bench COMMAND ${ZK_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/test_bench.py
                       ENVIRONMENT ${program} LABELS gpu)
endif()
