zk_add_command_test(constants COMMAND ${PROJECT_SOURCE_DIR}/scripts/gen-constants --check)
zk_add_command_test(check_includes COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check_includes_test.sh)
zk_add_command_test(need_packages COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/need_packages_test.sh)
