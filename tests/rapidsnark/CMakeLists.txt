zk_add_test(rapidsnark_programs SOURCES programs_test.c LIBS zk_test_groth16_files zk_test_program)
target_compile_definitions(test_rapidsnark_programs PRIVATE PROVER="$<TARGET_FILE:zkrig_prover>"
                                                            VERIFIER="$<TARGET_FILE:zkrig_verifier>")
add_dependencies(test_rapidsnark_programs zkrig_prover zkrig_verifier)

zk_add_test(rapidsnark_library SOURCES library_test.c LIBS zkrig_rapidsnark zk_test_groth16_files LABELS threaded)

zk_add_command_test(rapidsnark_install COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/install_test.sh ${CMAKE_COMMAND}
    ${PROJECT_BINARY_DIR} ${CMAKE_C_COMPILER} ${ZKRIG_SANITIZE})
