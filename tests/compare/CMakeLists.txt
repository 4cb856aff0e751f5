# The programs that scripts/compare runs. They are built with the tests, so that they cannot go stale.
add_executable(generator_timer generator_timer.c)
target_link_libraries(generator_timer PRIVATE zk_proofs)

add_executable(library_timer library_timer.c arithmetic_calls.c proof_calls.c)
target_link_libraries(library_timer PRIVATE zk_api ${CMAKE_DL_LIBS})

add_executable(r1cs_setup r1cs_setup.c)
target_link_libraries(r1cs_setup PRIVATE zk_proofs)
