# Every folder here that has a CMakeLists.txt is part of the suite.

# Registers a command with ctest. Exit status 77 reports it as skipped.
#   zk_add_command_test(NAME COMMAND ... [LABELS ...])
function(zk_add_command_test name)
    cmake_parse_arguments(PARSE_ARGV 1 test "" "" "COMMAND;LABELS")
    add_test(NAME ${name} COMMAND ${test_COMMAND})
    set_tests_properties(${name} PROPERTIES LABELS "${test_LABELS}" SKIP_RETURN_CODE 77 TIMEOUT 1800)
endfunction()

# Makes the executable test_NAME from a Check suite, and the ctest NAME. Suites labelled `threaded` also
# run under ThreadSanitizer; the target tests_LABEL builds all that carry a label.
#   zk_add_test(NAME SOURCES ... [LIBS ...] [LABELS ...])
function(zk_add_test name)
    cmake_parse_arguments(PARSE_ARGV 1 test "" "" "SOURCES;LIBS;LABELS")
    add_executable(test_${name} ${test_SOURCES})
    target_link_libraries(test_${name} PRIVATE ${test_LIBS} zk_test_support)
    zk_add_command_test(${name} COMMAND test_${name} LABELS ${test_LABELS})
    foreach(label IN LISTS test_LABELS)
        if(NOT TARGET tests_${label})
            add_custom_target(tests_${label})
        endif()
        add_dependencies(tests_${label} test_${name})
    endforeach()
endfunction()

# Registers a command that runs on the simulated driver, in a build with GPU support. Suites that take their
# device from tests/devices get the GPU. Without ctest's LD_LIBRARY_PATH, the same command uses a real card.
#   zk_add_gpusim_test(NAME COMMAND ... [ENVIRONMENT NAME=VALUE...] [LABELS ...])
function(zk_add_gpusim_test name)
    cmake_parse_arguments(PARSE_ARGV 1 test "" "" "COMMAND;ENVIRONMENT;LABELS")
    if(NOT ZK_NVCC)
        return()
    endif()
    zk_dev_cache(cache)
    zk_add_command_test(${name} COMMAND ${test_COMMAND} LABELS gpusim ${test_LABELS})
    set_property(TEST ${name} PROPERTY ENVIRONMENT LD_LIBRARY_PATH=${PROJECT_BINARY_DIR}/gpusim
        GPUSIM_CACHE=${cache}/gpusim ZKRIG_TEST_DEVICE=gpu ${test_ENVIRONMENT})
endfunction()

# A program looks for wasmtime in ../lib/zkrig, so that is where the suites' executables get the build's copy.
file(CREATE_LINK ../lib ${CMAKE_CURRENT_BINARY_DIR}/lib SYMBOLIC)

add_subdirectory(support)

file(GLOB lists CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */CMakeLists.txt)
list(REMOVE_ITEM lists support/CMakeLists.txt)
foreach(list IN LISTS lists)
    get_filename_component(folder ${list} DIRECTORY)
    add_subdirectory(${folder})
endforeach()
