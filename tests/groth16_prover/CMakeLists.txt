add_library(zk_test_proving STATIC circuit.c proving.c)
target_link_libraries(zk_test_proving PUBLIC zk_test_rig)

zk_add_test(groth16_prover SOURCES prover_test.c snapshot.c LIBS zk_test_proving LABELS threaded)
zk_add_test(groth16_blame SOURCES blame_test.c LIBS zk_test_proving LABELS threaded)
zk_add_test(groth16_practice SOURCES practice_test.c LIBS zk_test_proving)

if(ZK_NVCC)
    add_executable(test_groth16_cards cards_test.c snapshot.c)
    target_link_libraries(test_groth16_cards PRIVATE zk_test_proving)
    add_dependencies(test_groth16_cards gpusim)
    zk_add_gpusim_test(groth16_cards COMMAND test_groth16_cards LABELS gpu)
endif()
