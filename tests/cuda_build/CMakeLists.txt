zk_add_command_test(cuda_configure COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/configure_test.sh)
zk_add_command_test(cuda_fetch COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/fetch_test.sh)
